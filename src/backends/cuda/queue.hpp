#pragma once

#include <atomic>
#include <string>

#include "backends/cuda/driver.hpp"
#include "base/process.hpp"
#include "device/fault_log.hpp"

namespace kernlink::cuda {

/// A device's primary context, which it shares with other libraries, and one stream in it.
class Queue {
 public:
  /// While it lives, the context is open and is this thread's. An application's own context is then put back.
  class Scope {
   public:
    explicit Scope(Queue& queue);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (previous_ != nullptr) driver_.cuCtxSetCurrent(previous_);
    }

   private:
    const Driver& driver_;
    CUcontext previous_ = nullptr;
  };

  Queue(const Driver& driver, CUdevice device, std::string name)
      : driver(driver), device_(device), name_(std::move(name)) {}

  const Driver& driver;
  FaultLog faults;

  CUstream stream() const { return stream_; }
  /// Throws DeviceError unless `result` is success.
  void check(CUresult result, const char* action) {
    if (result != CUDA_SUCCESS) raise(result, action);
  }
  void wait();
  /// Runs `release` once the queue is idle, unless the driver can no longer be called. It never throws.
  template <class Release>
  void when_idle(const Release& release) noexcept {
    if (process_exiting() || generation_ != fork_generation() || faults.faulted()) return;
    try {
      const Scope scope(*this);
      if (driver.cuStreamSynchronize(stream_) == CUDA_SUCCESS) release();
    } catch (const std::exception&) {
      // What cannot be released now goes with the process.
    }
  }

 private:
  void open();
  [[noreturn]] void raise(CUresult result, const char* action);

  const CUdevice device_;
  const std::string name_;
  const unsigned generation_ = fork_generation();
  Mutex opening_;
  std::atomic<bool> open_ = false;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
};

}  // namespace kernlink::cuda
