// The calls that allocate, free and ask about memory.
#include "base/memory_cap.hpp"
#include "programs/runtime/allocations.hpp"

using namespace kernlink::runtime;

namespace {

using Memories = Allocation::Kind;

cudaError_t allocated(void** pointer, size_t bytes, Memories kind, const void* caller) {
  return answered([&] {
    result(pointer) = nullptr;
    *pointer = allocate(bytes, kind, caller);
  });
}

/// Gives the pitch.
size_t allocate_rows(void*& pointer, size_t width, size_t height, size_t depth, const void* caller) {
  const size_t pitch = (width + 511) / 512 * 512;
  size_t bytes = 0;
  require(pitch >= width && !__builtin_mul_overflow(pitch, height, &bytes) &&
              !__builtin_mul_overflow(bytes, depth, &bytes),
          cudaErrorMemoryAllocation);
  pointer = allocate(bytes, Memories::device, caller);
  return pitch;
}

/// All memory is in one place, so a hint about where it should be is only checked.
cudaError_t hinted(const void* pointer, size_t bytes, int device) {
  return answered([&] {
    require(device == 0 || device == cudaCpuDeviceId, cudaErrorInvalidDevice);
    const auto allocation = allocation_at(pointer);
    require(allocation && allocation->holds(pointer, bytes) &&
            (allocation->kind == Memories::managed || allocation->kind == Memories::variable));
  });
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocated(pointer, bytes, Memories::device, __builtin_return_address(0));
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocated(pointer, bytes, Memories::managed, __builtin_return_address(0));
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocated(pointer, bytes, Memories::pinned, __builtin_return_address(0));
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocated(pointer, bytes, Memories::pinned, __builtin_return_address(0));
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  const void* caller = __builtin_return_address(0);
  return answered([&] {
    require(pitch != nullptr);
    *pitch = allocate_rows(result(pointer), width, height, 1, caller);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  const void* caller = __builtin_return_address(0);
  return answered([&] {
    result(pointer) = {nullptr, 0, extent.width, extent.height};
    pointer->pitch = allocate_rows(pointer->ptr, extent.width, extent.height, extent.depth, caller);
  });
}

cudaError_t cudaFree(void* pointer) {
  const void* caller = __builtin_return_address(0);
  return answered([&] { release(pointer, {Memories::device, Memories::managed}, "cudaFree", caller); });
}

cudaError_t cudaFreeHost(void* pointer) {
  const void* caller = __builtin_return_address(0);
  return answered([&] { release(pointer, {Memories::pinned}, "cudaFreeHost", caller); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned /*flags*/) {
  return answered([&] {
    require(pointer != nullptr && bytes > 0);
    const auto start = reinterpret_cast<kernlink::Address>(pointer);
    for (const Allocation& other : all_allocations())
      require(other.start >= start + bytes || other.start + other.bytes <= start,
              cudaErrorHostMemoryAlreadyRegistered);
    add_allocation({start, bytes, Memories::registered});
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  const void* caller = __builtin_return_address(0);
  return answered([&] {
    require(allocation_at(pointer).has_value(), cudaErrorHostMemoryNotRegistered);
    release(pointer, {Memories::registered}, "cudaHostUnregister", caller);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return answered([&] {
    const auto allocation = allocation_at(on_host);
    require(allocation && (allocation->kind == Memories::pinned || allocation->kind == Memories::registered));
    result(on_device) = on_host;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return answered([&] {
    void* const address = const_cast<void*>(pointer);
    result(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address};
    const auto allocation = allocation_at(pointer);
    if (!allocation || !allocation->holds(pointer, 1)) return;
    *attributes = {allocation->kind == Memories::managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, 0,
                   address, address};
    if (allocation->kind == Memories::device || allocation->kind == Memories::variable ||
        allocation->kind == Memories::reserved)
      *attributes = {cudaMemoryTypeDevice, 0, address, nullptr};
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return answered([&] {
    const size_t all = kernlink::usable_memory_bytes();
    if (total != nullptr) *total = all;
    if (free != nullptr) *free = all - allocated_bytes();
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device, cudaStream_t /*stream*/) {
  return hinted(pointer, bytes, device);
}
cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise /*advice*/, int device) {
  return hinted(pointer, bytes, device);
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t /*stream*/, void* pointer, size_t bytes,
                                     unsigned /*flags*/) {
  return hinted(pointer, bytes, 0);
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return answered([&] { result(bytes) = variable_at(symbol).bytes; });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return answered([&] { result(pointer) = reinterpret_cast<void*>(variable_at(symbol).start); });
}
