#pragma once

#include "schedule/kernel.hpp"
#include "schedule/liveness.hpp"

namespace kernlink::ir {

/// A task: the kernel that stores one node, and computes on the way the `inlined` values that it reads.
Kernel task_for(const Graph& graph, const Liveness& liveness, const std::vector<char>& inlined, int node);

}  // namespace kernlink::ir
