#pragma once

#include <atomic>
#include <mutex>

// What the library must know of its process: whether it was forked, and whether it is exiting.
namespace kernlink {

inline constinit std::atomic<unsigned> forks_so_far = 0;
/// How many forks lie between this process and the one that loaded the library.
inline unsigned fork_generation() { return forks_so_far.load(std::memory_order_relaxed); }

inline constinit std::atomic<bool> exit_has_begun = false;
/// Whether `exit` has begun, after which no driver may be touched.
inline bool process_exiting() { return exit_has_begun.load(std::memory_order_relaxed); }
/// Called just after a driver starts, so that `process_exiting` turns true before the driver's own teardown.
void watch_for_exit();

/// A mutex that throws DeviceError, rather than hanging, where a fork left it held by a thread that is gone.
///
/// A small statement takes several locks, so each costs one atomic instruction where `std::mutex` has two and
/// two calls. The price is that `unlock` may miss a thread that is just falling asleep, which then wakes by a
/// timer.
class Mutex {
 public:
  bool try_lock() {
    unsigned free = 0;
    return holder_.compare_exchange_strong(free, fork_generation() + 1, std::memory_order_acquire,
                                           std::memory_order_relaxed);
  }
  void lock() {
    if (!try_lock()) wait();
  }
  void unlock() {
    const bool has_sleepers = sleepers_.load(std::memory_order_relaxed) > 0;
    holder_.store(0, std::memory_order_release);
    if (has_sleepers) wake();
  }

 private:
  void wait();
  void wake();

  /// 0, or one more than the fork generation in which it was taken.
  std::atomic<unsigned> holder_ = 0;
  std::atomic<int> sleepers_ = 0;
};

using Lock = std::unique_lock<Mutex>;

/// The one `T`, which is never destroyed, so that global arrays and other threads can outlive `main`.
template <class T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace kernlink
