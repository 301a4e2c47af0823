#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "backends/cuda/driver.hpp"
#include "base/process.hpp"
#include "device/backend.hpp"
#include "device/fault_log.hpp"

namespace kernlink::cuda {

/// A device's primary context, which it shares with other libraries, and a stream of our own in it.
class Queue {
 public:
  /// While it lives, the context is open and is this thread's. An application's own context is then put back.
  class Scope {
   public:
    explicit Scope(Queue& queue);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (restores_) driver_.cuCtxSetCurrent(previous_);
    }

   private:
    const Driver& driver_;
    CUcontext previous_ = nullptr;
    bool restores_ = false;
  };

  Queue(const Driver& driver, CUdevice device, std::string name)
      : driver(driver), device_(device), name_(std::move(name)) {}

  const Driver& driver;
  FaultLog faults;

  /// Once a `Scope` has opened it.
  CUcontext context() const { return context_; }
  CUstream handle(Stream stream) const {
    return stream == own_stream ? own_ : reinterpret_cast<CUstream>(stream);
  }
  /// The stream of transfers and launches.
  Stream selected() const { return selected_; }
  CUstream stream() const { return handle(selected_); }
  void select(Stream stream) {
    selected_ = stream;
    has_selected_ = true;
  }
  /// Throws DeviceError unless `result` is success.
  void check(CUresult result, const char* action) {
    if (result != CUDA_SUCCESS) raise(result, action);
  }
  void wait(Stream stream, bool interruptible = false);
  std::shared_ptr<Marker> record(Stream stream, bool timed);

  /// Runs `release` in the context, unless the driver can no longer be called. It never throws.
  template <class Release>
  void quietly(const Release& release) noexcept {
    if (process_exiting() || generation_ != fork_generation() || faults.faulted()) return;
    try {
      const Scope scope(*this);
      release();
    } catch (const std::exception&) {
      // What cannot be released now goes with the process.
    }
  }
  /// Unloading waits for the whole device, where a kernel may never end. So it is left to `unload_discarded`.
  void discard(CUmodule module);
  /// Does nothing until there are many.
  void unload_discarded();

 private:
  void open();
  [[noreturn]] void raise(CUresult result, const char* action);

  const CUdevice device_;
  const std::string name_;
  const unsigned generation_ = fork_generation();
  Mutex opening_;
  std::atomic<bool> open_ = false;
  CUcontext context_ = nullptr;
  CUstream own_ = nullptr;
  Stream selected_ = own_stream;
  /// Once there are several streams, a wait for one acquits no kernel.
  std::atomic<bool> has_selected_ = false;
  Mutex discarding_;
  std::vector<CUmodule> discarded_;
};

}  // namespace kernlink::cuda
