#pragma once

#include <atomic>
#include <mutex>

// What the library must know of its process: whether it was forked, and whether it is exiting.
namespace kernlink {

/// How many forks lie between this process and the one that loaded the library.
unsigned fork_generation();

/// Whether `exit` has begun, after which no driver may be touched.
bool process_exiting();
/// Called just after a driver starts, so that `process_exiting` turns true before the driver's own teardown.
void watch_for_exit();

/// A mutex that throws DeviceError, rather than hanging, where a fork left it held by a thread that is gone.
class Mutex {
 public:
  void lock() {
    if (!mutex_.try_lock()) wait();
    holder_generation_.store(fork_generation(), std::memory_order_relaxed);
  }
  void unlock() { mutex_.unlock(); }

 private:
  void wait();

  std::mutex mutex_;
  std::atomic<unsigned> holder_generation_ = 0;
};

using Lock = std::unique_lock<Mutex>;

/// The one `T`, which is never destroyed, so that global arrays and other threads can outlive `main`.
template <class T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace kernlink
