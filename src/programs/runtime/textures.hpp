#pragma once

#include "kernlink/dtype.hpp"
#include "programs/runtime/api.hpp"

/// Its texels lie in an allocation, with no gaps.
struct cudaArray {
  cudaChannelFormatDesc format;
  kernlink::DType texel;
  /// An axis that it lacks has the extent 0.
  cudaExtent extent;
  unsigned flags;
  void* texels = nullptr;

  cudaPitchedPtr memory() const {
    return {texels, extent.width * texel.size(), extent.width, extent.height > 0 ? extent.height : 1};
  }
};

namespace kernlink::runtime {

/// Throws Refusal.
const cudaArray& array_of(cudaArray_const_t handle);

}  // namespace kernlink::runtime
