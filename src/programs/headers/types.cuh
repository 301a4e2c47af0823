// The types and constants of CUDA's runtime, with their documented values. C can read it too. What includes
// it has declared `size_t`, `dim3` and the textures' types, and names the file of errors in __KL_ERRORS.
#pragma once

#define __KL_ENUM(name, ...) typedef enum name { __VA_ARGS__ } name
#define __KL_STRUCT(name, ...) \
  typedef struct name {        \
    __VA_ARGS__                \
  } name

typedef enum cudaError {
#define __KL_ERROR(name, code, text) cuda##name = code,
#include __KL_ERRORS
#undef __KL_ERROR
} cudaError_t;

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct cudaArray* cudaArray_t;
typedef const struct cudaArray* cudaArray_const_t;
typedef struct CUgraph_st *cudaGraph_t, *cudaGraphExec_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef unsigned long long CUdeviceptr;
// Programs compare the runtime's errors with it.
enum { CUDA_SUCCESS };
typedef void (*cudaHostFn_t)(void* data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void* data);
#define CUDART_CB
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

// clang-format off
enum {
  cudaStreamDefault = 0, cudaStreamNonBlocking = 1,
  cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2, cudaEventInterprocess = 4,
  cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2, cudaHostAllocWriteCombined = 4,
  cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1, cudaHostRegisterMapped = 2,
  cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaMemAttachSingle = 4,
  cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1, cudaDeviceScheduleYield = 2,
  cudaDeviceScheduleBlockingSync = 4, cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8, cudaDeviceLmemResizeToMax = 16,
  cudaArrayDefault = 0, cudaArrayLayered = 1, cudaArraySurfaceLoadStore = 2, cudaArrayCubemap = 4,
  cudaArrayTextureGather = 8,
  cudaCpuDeviceId = -1, cudaInvalidDeviceId = -2,
  cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1 = 0, cudaSharedmemCarveoutMaxShared = 100
};

__KL_ENUM(cudaMemcpyKind, cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost,
          cudaMemcpyDeviceToDevice, cudaMemcpyDefault);
__KL_ENUM(cudaMemoryType, cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged);
__KL_ENUM(cudaMemoryAdvise, cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly,
          cudaMemAdviseSetPreferredLocation, cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy,
          cudaMemAdviseUnsetAccessedBy);
__KL_ENUM(cudaMemLocationType, cudaMemLocationTypeInvalid, cudaMemLocationTypeDevice, cudaMemLocationTypeHost);
__KL_ENUM(cudaComputeMode, cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited,
          cudaComputeModeExclusiveProcess);
__KL_ENUM(cudaLimit, cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize, cudaLimitDevRuntimeSyncDepth,
          cudaLimitDevRuntimePendingLaunchCount, cudaLimitMaxL2FetchGranularity, cudaLimitPersistingL2CacheSize);
__KL_ENUM(cudaFuncCache, cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1,
          cudaFuncCachePreferEqual);
__KL_ENUM(cudaSharedMemConfig, cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte,
          cudaSharedMemBankSizeEightByte);
__KL_ENUM(cudaFuncAttribute, cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
          cudaFuncAttributePreferredSharedMemoryCarveout);
__KL_ENUM(cudaStreamCaptureMode, cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
          cudaStreamCaptureModeRelaxed);
__KL_ENUM(cudaStreamCaptureStatus, cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive,
          cudaStreamCaptureStatusInvalidated);
__KL_ENUM(cudaChannelFormatKind, cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat,
          cudaChannelFormatKindNone);
__KL_ENUM(cudaTextureAddressMode, cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror,
          cudaAddressModeBorder);
__KL_ENUM(cudaTextureFilterMode, cudaFilterModePoint, cudaFilterModeLinear);
__KL_ENUM(cudaResourceType, cudaResourceTypeArray, cudaResourceTypeLinear = 2, cudaResourceTypePitch2D);
__KL_ENUM(cudaDataType, CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_8I, CUDA_C_32F, CUDA_C_64F, CUDA_R_32I = 10,
          CUDA_R_16BF = 14);
typedef cudaDataType cudaDataType_t;

// Each attribute's name after "cudaDevAttr", its code, and the member of cudaDeviceProp that has its value.
#define __KL_ATTRIBUTES(X) \
  X(MaxThreadsPerBlock, 1, maxThreadsPerBlock) X(MaxBlockDimX, 2, maxThreadsDim[0]) \
  X(MaxBlockDimY, 3, maxThreadsDim[1]) X(MaxBlockDimZ, 4, maxThreadsDim[2]) X(MaxGridDimX, 5, maxGridSize[0]) \
  X(MaxGridDimY, 6, maxGridSize[1]) X(MaxGridDimZ, 7, maxGridSize[2]) X(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock) \
  X(TotalConstantMemory, 9, totalConstMem) X(WarpSize, 10, warpSize) X(MaxPitch, 11, memPitch) \
  X(MaxRegistersPerBlock, 12, regsPerBlock) X(ClockRate, 13, clockRate) X(TextureAlignment, 14, textureAlignment) \
  X(GpuOverlap, 15, deviceOverlap) X(MultiProcessorCount, 16, multiProcessorCount) \
  X(KernelExecTimeout, 17, kernelExecTimeoutEnabled) X(Integrated, 18, integrated) \
  X(CanMapHostMemory, 19, canMapHostMemory) X(ComputeMode, 20, computeMode) X(ConcurrentKernels, 31, concurrentKernels) \
  X(EccEnabled, 32, ECCEnabled) X(PciBusId, 33, pciBusID) X(PciDeviceId, 34, pciDeviceID) \
  X(MemoryClockRate, 36, memoryClockRate) X(GlobalMemoryBusWidth, 37, memoryBusWidth) X(L2CacheSize, 38, l2CacheSize) \
  X(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor) X(AsyncEngineCount, 40, asyncEngineCount) \
  X(UnifiedAddressing, 41, unifiedAddressing) X(PciDomainId, 50, pciDomainID) X(ComputeCapabilityMajor, 75, major) \
  X(ComputeCapabilityMinor, 76, minor) X(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
  X(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor) X(ManagedMemory, 83, managedMemory) \
  X(HostNativeAtomicSupported, 86, hostNativeAtomicSupported) X(PageableMemoryAccess, 88, pageableMemoryAccess) \
  X(ConcurrentManagedAccess, 89, concurrentManagedAccess) X(CooperativeLaunch, 95, cooperativeLaunch) \
  X(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin) \
  X(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor) X(MemoryPoolsSupported, 115, memoryPoolsSupported)
#define __KL_ATTRIBUTE(name, code, member) cudaDevAttr##name = code,
__KL_ENUM(cudaDeviceAttr, __KL_ATTRIBUTES(__KL_ATTRIBUTE));

__KL_STRUCT(cudaUUID_t, char bytes[16];);
// It keeps the members that CUDA 13 has dropped, which older programs read.
__KL_STRUCT(cudaDeviceProp,
  char name[256];
  cudaUUID_t uuid;
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor,
      reservedSharedMemPerBlock, memPitch, textureAlignment, texturePitchAlignment, surfaceAlignment;
  int major, minor, multiProcessorCount, warpSize, regsPerBlock, regsPerMultiprocessor, maxThreadsPerBlock,
      maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
  int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, accessPolicyMaxWindowSize;
  int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture3D[3], maxTexture1DLayered[2], maxTexture2DLayered[3];
  int deviceOverlap, asyncEngineCount, concurrentKernels, kernelExecTimeoutEnabled, integrated, canMapHostMemory,
      computeMode, ECCEnabled, tccDriver, unifiedAddressing, managedMemory, concurrentManagedAccess,
      pageableMemoryAccess, hostNativeAtomicSupported, hostRegisterSupported, computePreemptionSupported,
      cooperativeLaunch, cooperativeMultiDeviceLaunch, memoryPoolsSupported, streamPrioritiesSupported,
      isMultiGpuBoard, pciBusID, pciDeviceID, pciDomainID;);
__KL_STRUCT(cudaFuncAttributes,
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA, maxDynamicSharedSizeBytes,
      preferredShmemCarveout;);
__KL_STRUCT(cudaPointerAttributes, cudaMemoryType type; int device; void *devicePointer, *hostPointer;);
__KL_STRUCT(cudaMemLocation, cudaMemLocationType type; int id;);

__KL_STRUCT(cudaExtent, size_t width, height, depth;);
__KL_STRUCT(cudaPos, size_t x, y, z;);
__KL_STRUCT(cudaPitchedPtr, void* ptr; size_t pitch, xsize, ysize;);
__KL_STRUCT(cudaMemcpy3DParms,
  cudaArray_t srcArray; cudaPos srcPos; cudaPitchedPtr srcPtr;
  cudaArray_t dstArray; cudaPos dstPos; cudaPitchedPtr dstPtr;
  cudaExtent extent; cudaMemcpyKind kind;);

__KL_STRUCT(cudaChannelFormatDesc, int x, y, z, w; cudaChannelFormatKind f;);
__KL_STRUCT(cudaResourceDesc,
  cudaResourceType resType;
  union {
    struct { cudaArray_t array; } array;
    struct { void* devPtr; cudaChannelFormatDesc desc; size_t sizeInBytes; } linear;
    struct { void* devPtr; cudaChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
  } res;);
__KL_STRUCT(cudaTextureDesc,
  cudaTextureAddressMode addressMode[3]; cudaTextureFilterMode filterMode; enum cudaTextureReadMode readMode;
  int sRGB; float borderColor[4]; int normalizedCoords; unsigned maxAnisotropy;);

__KL_STRUCT(cudaKernelNodeParams,
  void* func; dim3 gridDim, blockDim; unsigned sharedMemBytes; void **kernelParams, **extra;);
__KL_STRUCT(cudaMemsetParams, void* dst; size_t pitch; unsigned value, elementSize; size_t width, height;);
__KL_STRUCT(cudaHostNodeParams, cudaHostFn_t fn; void* userData;);
// clang-format on
