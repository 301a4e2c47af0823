#pragma once

#include "programs/runtime/streams.hpp"

namespace kernlink::runtime {

/// A node that runs other graphs as a kernel decides. It gives those, empty, in `node`. Throws Refusal.
Work conditional(cudaConditionalNodeParams& node);

}  // namespace kernlink::runtime
