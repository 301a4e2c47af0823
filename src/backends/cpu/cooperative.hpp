#pragma once

#include "backends/cpu/fibers.hpp"

namespace kernlink::cpu {

/// Runs all blocks at once, so that they can wait for each other. Each has a thread of the host's, since
/// shared memory is that thread's. Throws Fault, also for more than `Stacks::limit` threads in all.
void run_cooperatively(const Entry& entry, Launch launch, Stacks& stacks, KnownPolls* known_polls);

}  // namespace kernlink::cpu
