#pragma once

#include "backends/cuda/queue.hpp"

// Their headers come only with libraries of hundreds of megabytes, which a build does not need, so the files
// that call them declare what they use.
namespace kernlink::cuda {

/// These throw DeviceError with what to install.
std::unique_ptr<DenseLibrary> open_cublas(Queue& queue);
std::unique_ptr<DenseLibrary> open_cusolver(Queue& queue);

/// Its `cudaDataType`.
inline int data_type(DType type) {
  return (type.is_complex() ? 4 : 0) + (type == float64 || type == complex128 ? 1 : 0);
}

}  // namespace kernlink::cuda
