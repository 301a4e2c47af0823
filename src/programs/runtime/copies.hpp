#pragma once

#include "programs/runtime/streams.hpp"

namespace kernlink::runtime {

// These check a call that returns to `caller`, and throw Refusal.
Work copying(const cudaMemcpy3DParms& copy, const void* caller);
/// `value` has `size` bytes, and `extent.width` counts those.
Work filling(cudaPitchedPtr to, unsigned value, unsigned size, cudaExtent extent, const void* caller);

}  // namespace kernlink::runtime
