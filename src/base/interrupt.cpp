#include "base/interrupt.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "kernlink/detail/operations.hpp"
#include "kernlink/device.hpp"

namespace kernlink {
namespace {

std::atomic<void (*)()> interrupt_check = nullptr;
std::atomic<detail::Waiter> waiter = nullptr;

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void detail::set_waiter(Waiter function) { waiter = function; }

void run_in_waiter(const std::function<void()>& work) {
  if (const detail::Waiter function = waiter.load(std::memory_order_relaxed)) return function(work);
  work();
}

bool waits_are_interruptible() { return interrupt_check.load(std::memory_order_relaxed) != nullptr; }

void poll_until(const std::function<bool()>& done, bool spare_core) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  for (auto checked = start; !done();) {
    const auto now = Clock::now();
    // A sleep overshoots by some 60 microseconds, so a short wait is spent awake.
    if (now - start > (spare_core ? 20ms : 100us)) {
      std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 200, 5ms));
    }
    if (const auto check = interrupt_check.load(); check != nullptr && now - checked > 20ms) {
      check();
      checked = now;
    }
  }
}

}  // namespace kernlink
