// Gives Thrust's containers on the device the runtime's memory, so that copies and checked launches know it.
#pragma once

#include <cuda_runtime.h>
#include <thrust/mr/new.h>

#include <new>

THRUST_NAMESPACE_BEGIN
namespace mr {

struct __kl_resource final : memory_resource<> {
  void* do_allocate(std::size_t __bytes, std::size_t) override {
    void* __block = nullptr;
    if (__bytes > 0 && cudaMallocManaged(&__block, __bytes) != cudaSuccess) throw std::bad_alloc();
    return __block;
  }
  void do_deallocate(void* __block, std::size_t, std::size_t) override { cudaFree(__block); }
};

// Its algorithms run as host code, whose writes a checked run does not see.
static const bool __kl_writes = (__kl_note_written(nullptr), true);

}  // namespace mr
THRUST_NAMESPACE_END

#define new_delete_resource __kl_resource
#include <installed/thrust/system/cpp/memory_resource.h>
#undef new_delete_resource
