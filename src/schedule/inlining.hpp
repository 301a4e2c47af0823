#pragma once

#include "schedule/liveness.hpp"
#include "schedule/machine.hpp"

namespace kernlink::ir {

/// Whether `function` of a `type` takes an exponential, a sine or the like.
bool calls_math_library(const Operator& function, DType type);

/// The time of one `function` of a `type`, as the bytes of memory traffic that take as long.
double cost_of(const Operator& function, DType type);

/// For each node, whether its readers compute it themselves. Any other wanted node is a task of its own.
std::vector<char> choose_inlining(const Graph& graph, const Liveness& liveness, const Machine& machine);

}  // namespace kernlink::ir
