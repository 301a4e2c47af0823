#pragma once

#include <functional>

namespace kernlink {

/// Whether `set_interrupt_check` has been given a function.
bool waits_are_interruptible();

/// Returns once `done()`, calling the interrupt check meanwhile, which may throw. No lock may be held.
/// `spare_core` says that the awaited work does not need this thread's core.
void poll_until(const std::function<bool()>& done, bool spare_core);

}  // namespace kernlink
