// Allocations in a stream's order or in a graph, and their pools. A pool keeps no memory that has been freed.
#include "programs/runtime/pools.hpp"

#include <array>
#include <atomic>
#include <cstring>

#include "programs/runtime/allocations.hpp"

struct CUmemPoolHandle_st {
  /// The three flags of reuse and the release threshold, by their attributes' codes. They are only kept.
  std::array<std::uint64_t, 5> settings{0, 1, 1, 1, 0};
};

namespace kernlink::runtime {
namespace {

using Pools = Handles<CUmemPoolHandle_st, cudaErrorInvalidValue>;

/// What stands for the pool of every graph's allocations.
constexpr char graphs_pool = 0;

cudaMemPool_t default_pool() {
  static CUmemPoolHandle_st* const pool = Pools::add(std::make_unique<CUmemPoolHandle_st>());
  return pool;
}

std::uint64_t bytes_of(const void* pool) {
  std::uint64_t bytes = 0;
  for (const Allocation& allocation : all_allocations())
    bytes += allocation.pool == pool ? allocation.bytes : 0;
  return bytes;
}

size_t size_of(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold ? 4 : 8; }

/// A graph's allocation keeps its address from one launch to the next. It is known from the start too, so
/// that the copies which are added after it can be checked.
struct GraphAllocation {
  explicit GraphAllocation(Allocation own) : allocation(std::move(own)) { add_allocation(allocation); }
  GraphAllocation(const GraphAllocation&) = delete;
  GraphAllocation& operator=(const GraphAllocation&) = delete;
  ~GraphAllocation() {
    if (!has_run) forget_allocation(reinterpret_cast<void*>(allocation.start));
  }

  const Allocation allocation;
  std::atomic<bool> has_run = false;
};

void allocate_in_order(void*& pointer, size_t bytes, const void* pool, cudaStream_t stream,
                       const void* caller) {
  pointer = nullptr;
  if (is_capturing(stream)) return enqueue(stream, allocating(pointer, bytes, caller));
  pointer = allocate(bytes, Allocation::Kind::device, caller, pool);
}

}  // namespace

Work allocating(void*& pointer, size_t bytes, const void* caller) {
  require(bytes > 0);
  const auto own =
      std::make_shared<GraphAllocation>(mapped(bytes, Allocation::Kind::device, caller, &graphs_pool));
  pointer = reinterpret_cast<void*>(own->allocation.start);
  return [own] {
    own->has_run = true;
    add_allocation(own->allocation);
  };
}

Work freeing(void* pointer, const void* caller) {
  return [=] { release(pointer, {Allocation::Kind::device}, "cudaFreeAsync", caller); };
}

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  KERNLINK_ANSWER(allocate_in_order(result(pointer), bytes, default_pool(), stream, caller));
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  KERNLINK_ANSWER(allocate_in_order(result(pointer), bytes, &Pools::at(pool), stream, caller));
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  KERNLINK_ANSWER(enqueue(stream, freeing(pointer, caller)));
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return answered([&] {
    require(device == 0, cudaErrorInvalidDevice);
    result(pool) = default_pool();
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* kind) {
  return answered([&] {
    require(pool != nullptr && result(kind).location.id == 0);
    require(kind->handleTypes == cudaMemHandleTypeNone, cudaErrorNotSupported);
    *pool = Pools::add(std::make_unique<CUmemPoolHandle_st>());
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return answered([&] {
    require(pool != default_pool());
    Pools::erase(pool);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes*/) {
  return answered([&] { Pools::at(pool); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return answered([&] {
    require(value != nullptr && attribute > 0 && attribute <= cudaMemPoolAttrReleaseThreshold);
    std::memcpy(&Pools::at(pool).settings.at(attribute), value, size_of(attribute));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return answered([&] {
    const auto& settings = Pools::at(pool).settings;
    require(value != nullptr && attribute > 0);
    const std::uint64_t found = attribute < settings.size() ? settings.at(attribute) : bytes_of(pool);
    std::memcpy(value, &found, size_of(attribute));
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType /*attribute*/, void* value) {
  return answered([&] {
    require(device == 0, cudaErrorInvalidDevice);
    result(static_cast<std::uint64_t*>(value)) = bytes_of(&graphs_pool);
  });
}
