#include "programs/runtime/devices.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>

#include "backends/cpu/assembly.hpp"
#include "backends/cpu/processor.hpp"
#include "base/memory_cap.hpp"
#include "base/thread_pool.hpp"
#include "programs/runtime/allocations.hpp"

namespace kernlink::runtime {

const cudaDeviceProp& device_properties() {
  static const cudaDeviceProp properties = [] {
    cudaDeviceProp it{.totalGlobalMem = static_cast<size_t>(usable_memory_bytes()),
                      .totalConstMem = 64 << 10,
                      .sharedMemPerBlock = 48 << 10,
                      .sharedMemPerBlockOptin = cpu::shared_memory_bytes,
                      .sharedMemPerMultiprocessor = cpu::shared_memory_bytes,
                      .memPitch = INT32_MAX,
                      .textureAlignment = 512,
                      .texturePitchAlignment = 32,
                      .surfaceAlignment = 512,
                      .major = 7,
                      .minor = 5,
                      .multiProcessorCount = core_count(),
                      .warpSize = 32,
                      .regsPerBlock = 65536,
                      .regsPerMultiprocessor = 65536,
                      .maxThreadsPerBlock = 1024,
                      .maxThreadsPerMultiProcessor = 1024,
                      .maxBlocksPerMultiProcessor = 16,
                      .maxThreadsDim = {1024, 1024, 64},
                      .maxGridSize = {INT32_MAX, 65535, 65535},
                      // `clock64` counts nanoseconds. The memory's figures are nominal.
                      .clockRate = 1000000,
                      .memoryClockRate = 1000000,
                      .memoryBusWidth = 64,
                      .l2CacheSize = 1 << 20,
                      .maxTexture1D = 131072,
                      .maxTexture1DLinear = 1 << 28,
                      .maxTexture2D = {131072, 65536},
                      .maxTexture3D = {16384, 16384, 16384},
                      .maxTexture1DLayered = {32768, 2048},
                      .maxTexture2DLayered = {32768, 32768, 2048},
                      .canMapHostMemory = 1,
                      .unifiedAddressing = 1,
                      .managedMemory = 1,
                      .concurrentManagedAccess = 1,
                      .hostRegisterSupported = 1,
                      .cooperativeLaunch = 1,
                      .memoryPoolsSupported = 1};
    fmt::format_to_n(it.name, sizeof it.name - 1, "Kernlink cpu ({})", cpu::this_processor().model);
    return it;
  }();
  return properties;
}

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

namespace {

void require_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

/// They are kept for the asking. Here a thread's stack, `printf` and `malloc` have more room anyway.
std::atomic<size_t>& limit_of(cudaLimit limit) {
  static std::array<std::atomic<size_t>, 7> limits{1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};
  require(static_cast<size_t>(limit) < limits.size(), cudaErrorUnsupportedLimit);
  return limits.at(limit);
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return answered_anyway([&] { result(count) = 1; });
}
cudaError_t cudaGetDevice(int* device) {
  return answered_anyway([&] { result(device) = 0; });
}
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) { return cudaGetDevice(device); }
cudaError_t cudaSetDevice(int device) {
  return answered_anyway([&] { require_device(device); });
}
cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return answered([&] { require(flags < 256); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return answered_anyway([&] {
    require_device(device);
    result(properties) = device_properties();
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return answered_anyway([&] {
    require_device(device);
    const cudaDeviceProp& it = device_properties();
#define KERNLINK_ATTRIBUTE(name, drivers_name, code, found) \
  case cudaDevAttr##name: result(value) = static_cast<int>(found); return;
    switch (attribute) { __KL_ATTRIBUTES(KERNLINK_ATTRIBUTE) }
    throw Refusal{cudaErrorInvalidValue};
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answered_anyway([&] {
    require_device(device | peer);
    result(can) = 0;
  });
}
cudaError_t cudaDeviceGetP2PAttribute(int* /*value*/, cudaDeviceP2PAttr /*attribute*/, int /*from*/,
                                      int /*to*/) {
  // It takes two devices.
  return answered([] { throw Refusal{cudaErrorInvalidDevice}; });
}
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return answered([] { throw Refusal{cudaErrorInvalidDevice}; });
}
cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return answered([&] { throw Refusal{peer == 0 ? cudaErrorPeerAccessNotEnabled : cudaErrorInvalidDevice}; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return answered([&] { limit_of(limit) = value; });
}
cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return answered([&] { result(value) = limit_of(limit); });
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return answered([&] { require(preference <= cudaFuncCachePreferEqual); });
}
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig preference) {
  return answered([&] { require(preference <= cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaDeviceSynchronize() {
  return answered([] {});
}

cudaError_t cudaDeviceReset() {
  forget_sticky_error();
  return answered([] { release_all(nullptr); });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return answered_anyway([&] { result(version) = 13000; });
}
cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
