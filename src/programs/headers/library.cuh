// What the headers of cuBLAS, cuFFT and cuRAND share.
#pragma once

#ifndef __cplusplus
#error "kernlink cc has cuBLAS, cuSOLVER, cuFFT and cuRAND for C++ only"
#endif
#include <cuda_runtime.h>
#include <math.h>

extern "C++" {
#include <cuComplex.h>

#include <vector>

namespace __kl {

/// Runs `__work` in a stream's order, so that a graph can capture it. It writes the allocation of `__output`.
template <class _Work>
bool enqueue(cudaStream_t __stream, const void* __output, _Work __work) {
  if (__output != nullptr) __kl_note_written(__output);
  return __kl_enqueue(
             __stream, [](void* __it) { (*static_cast<_Work*>(__it))(); },
             [](void* __it) { delete static_cast<_Work*>(__it); }, new _Work(__work)) == cudaSuccess;
}

}  // namespace __kl
}
