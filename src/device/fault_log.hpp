#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.hpp"

namespace kernlink {

/// A queue reports a fault some time after the launch that caused it, and is useless from then on. This
/// remembers which kernels could be to blame, and gives every later call the same error.
class FaultLog {
 public:
  /// Called after each launch. `seen` is the kernel's own, and starts at 0.
  void note_launch(const std::string& kernel, std::uint64_t& seen) {
    if (seen != round_.load(std::memory_order_relaxed)) add_suspect(kernel, seen);
  }
  /// Called before a wait. If the wait succeeds, `acquit` takes what this returns.
  std::uint64_t begin_wait() { return round_++; }
  void acquit(std::uint64_t round);

  bool faulted() const { return faulted_.load(std::memory_order_relaxed); }
  /// Throws the error of an earlier fault.
  void require_healthy() {
    if (faulted()) raise({}, {});
  }
  /// Throws DeviceError.
  [[noreturn]] void raise(std::string_view device, std::string_view cause);

 private:
  struct Suspect {
    std::string kernel;
    std::uint64_t round;
  };
  void add_suspect(const std::string& kernel, std::uint64_t& seen);

  Mutex mutex_;
  std::atomic<std::uint64_t> round_ = 1;
  std::atomic<bool> faulted_ = false;
  std::vector<Suspect> suspects_;
  std::string message_;
};

}  // namespace kernlink
