// Gives `thrust::device_malloc` the runtime's memory.
#pragma once

#include <cuda_runtime.h>
#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/system/cpp/detail/execution_policy.h>
#include <thrust/system/detail/sequential/malloc_and_free.h>

THRUST_NAMESPACE_BEGIN
namespace system::cpp::detail {

template <class _Policy>
void* malloc(execution_policy<_Policy>&, std::size_t __bytes) {
  void* __block = nullptr;
  cudaMallocManaged(&__block, __bytes + (__bytes == 0));
  return __block;
}

template <class _Policy, class _Pointer>
void free(execution_policy<_Policy>&, _Pointer __block) {
  cudaFree(thrust::raw_pointer_cast(__block));
}

static const bool __kl_writes = (__kl_note_written(nullptr), true);

}  // namespace system::cpp::detail
THRUST_NAMESPACE_END
