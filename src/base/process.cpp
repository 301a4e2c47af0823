#include "base/process.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"

namespace kernlink {
namespace {

[[maybe_unused]] const int watching_forks = pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });

}  // namespace

void watch_for_exit() {
  std::atexit([] { exit_has_begun = true; });
}

void Mutex::wait() {
  // Most holders let go within a few hundred nanoseconds.
  constexpr int spins = 200;
  constexpr long longest_sleep_nanoseconds = 10'000'000;
  timespec sleep{.tv_nsec = 20'000};
  for (int attempt = 0;; ++attempt) {
    const unsigned holder = holder_.load(std::memory_order_relaxed);
    if (holder == 0) {
      if (try_lock()) return;
    } else if (holder != fork_generation() + 1) {
      fail<DeviceError>(
          "this process was made by fork while another thread was inside Kernlink; fork before the first "
          "use, or start a new program");
    } else if (attempt >= spins) {
      ++sleepers_;
      syscall(SYS_futex, &holder_, FUTEX_WAIT_PRIVATE, holder, &sleep);
      --sleepers_;
      sleep.tv_nsec = std::min(2 * sleep.tv_nsec, longest_sleep_nanoseconds);
    }
  }
}

void Mutex::wake() { syscall(SYS_futex, &holder_, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace kernlink
