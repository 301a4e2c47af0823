#pragma once

#include "array/launching.hpp"

namespace kernlink {

/// The graph, the steps, their instructions and their source, which KERNLINK_STAGES prints.
std::string stages_of(Context& context, const ir::Graph& graph, const Runnable& runnable);

}  // namespace kernlink
