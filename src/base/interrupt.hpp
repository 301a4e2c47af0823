#pragma once

#include <functional>

namespace kernlink {

/// Whether `set_interrupt_check` has been given a function.
bool waits_are_interruptible();

/// Runs `work`, which may compile or wait, inside the function that `set_waiter` was given.
void run_in_waiter(const std::function<void()>& work);
template <class Work>
void may_wait(const Work& work) {
  run_in_waiter(std::cref(work));
}

/// Returns once `done()`, calling the interrupt check meanwhile, which may throw. No lock may be held.
/// `spare_core` says that the awaited work does not need this thread's core.
void poll_until(const std::function<bool()>& done, bool spare_core);

}  // namespace kernlink
