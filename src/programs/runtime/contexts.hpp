#pragma once

#include "programs/runtime/api.hpp"

// All contexts share the one device. A context only says which allocations go when it is destroyed.
namespace kernlink::runtime {

/// The calling thread's, or null.
CUcontext current_context();

}  // namespace kernlink::runtime
