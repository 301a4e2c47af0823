// The types and constants of CUDA's runtime, with their documented values. C can read it too. What includes
// it has declared `size_t`, `dim3` and the textures' types and the attributes, and names the file of errors
// in __KL_ERRORS.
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
typedef struct CUmemPoolHandle_st* cudaMemPool_t;
typedef unsigned long long cudaGraphConditionalHandle;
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
  cudaGraphCondAssignDefault = 1, cudaGraphInstantiateFlagAutoFreeOnLaunch = 1, cudaIpcMemLazyEnablePeerAccess = 1,
  cudaGraphInstantiateFlagUpload = 2, cudaGraphInstantiateFlagDeviceLaunch = 4, cudaGraphInstantiateFlagUseNodePriority = 8,
  cudaStreamAddCaptureDependencies = 0, cudaStreamSetCaptureDependencies = 1,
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
__KL_ENUM(cudaDataType, CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_8I, CUDA_C_32F, CUDA_C_64F, CUDA_R_8U = 8,
          CUDA_R_32I = 10, CUDA_R_16BF = 14);
typedef cudaDataType cudaDataType_t;
__KL_ENUM(libraryPropertyType, MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL);
__KL_ENUM(cudaDeviceP2PAttr, cudaDevP2PAttrPerformanceRank = 1, cudaDevP2PAttrAccessSupported,
          cudaDevP2PAttrNativeAtomicSupported);
__KL_ENUM(cudaMemAllocationType, cudaMemAllocationTypeInvalid, cudaMemAllocationTypePinned);
__KL_ENUM(cudaMemAllocationHandleType, cudaMemHandleTypeNone, cudaMemHandleTypePosixFileDescriptor);
__KL_ENUM(cudaMemPoolAttr, cudaMemPoolReuseFollowEventDependencies = 1, cudaMemPoolReuseAllowOpportunistic,
          cudaMemPoolReuseAllowInternalDependencies, cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrReservedMemCurrent,
          cudaMemPoolAttrUsedMemCurrent = 7);
__KL_ENUM(cudaAccessProperty, cudaAccessPropertyNormal, cudaAccessPropertyStreaming, cudaAccessPropertyPersisting);
__KL_ENUM(cudaLaunchAttributeID, cudaLaunchAttributeIgnore, cudaLaunchAttributeAccessPolicyWindow,
          cudaLaunchAttributeCooperative, cudaLaunchAttributeProgrammaticStreamSerialization = 6,
          cudaLaunchAttributePriority = 8);
#define cudaStreamAttrID cudaLaunchAttributeID
#define cudaStreamAttrValue cudaLaunchAttributeValue
#define cudaStreamAttributeAccessPolicyWindow cudaLaunchAttributeAccessPolicyWindow

__KL_ENUM(cudaGraphNodeType, cudaGraphNodeTypeKernel, cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset,
          cudaGraphNodeTypeHost, cudaGraphNodeTypeGraph, cudaGraphNodeTypeEmpty, cudaGraphNodeTypeMemAlloc = 10,
          cudaGraphNodeTypeMemFree, cudaGraphNodeTypeConditional = 13);
__KL_ENUM(cudaGraphConditionalNodeType, cudaGraphCondTypeIf, cudaGraphCondTypeWhile, cudaGraphCondTypeSwitch);
__KL_ENUM(cudaGraphExecUpdateResult, cudaGraphExecUpdateSuccess, cudaGraphExecUpdateError,
          cudaGraphExecUpdateErrorTopologyChanged);
__KL_ENUM(cudaGraphMemAttributeType, cudaGraphMemAttrUsedMemCurrent, cudaGraphMemAttrReservedMemCurrent = 2);

#define __KL_ATTRIBUTE(name, drivers_name, code, value) cudaDevAttr##name = code,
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

__KL_STRUCT(cudaMemPoolProps,
  cudaMemAllocationType allocType; cudaMemAllocationHandleType handleTypes; cudaMemLocation location; size_t maxSize;);
__KL_STRUCT(cudaIpcMemHandle_t, char reserved[64];);
__KL_STRUCT(cudaIpcEventHandle_t, char reserved[64];);
__KL_STRUCT(cudaAccessPolicyWindow, void* base_ptr; size_t num_bytes; float hitRatio; cudaAccessProperty hitProp, missProp;);
typedef union cudaLaunchAttributeValue {
  cudaAccessPolicyWindow accessPolicyWindow;
  int cooperative, programmaticStreamSerializationAllowed, priority;
} cudaLaunchAttributeValue;
__KL_STRUCT(cudaLaunchAttribute, cudaLaunchAttributeID id; cudaLaunchAttributeValue val;);
__KL_STRUCT(cudaLaunchConfig_t,
  dim3 gridDim, blockDim; size_t dynamicSmemBytes; cudaStream_t stream; cudaLaunchAttribute* attrs; unsigned numAttrs;);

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
__KL_STRUCT(cudaMemAllocNodeParams,
  cudaMemPoolProps poolProps; const void* accessDescs; size_t accessDescCount, bytesize; void* dptr;);
__KL_STRUCT(cudaConditionalNodeParams,
  cudaGraphConditionalHandle handle; cudaGraphConditionalNodeType type; unsigned size; cudaGraph_t* phGraph_out;);
// On a GPU the members after the first share their memory.
__KL_STRUCT(cudaGraphNodeParams,
  cudaGraphNodeType type; cudaKernelNodeParams kernel; struct { cudaMemcpy3DParms copyParams; } memcpy;
  cudaMemsetParams memset; cudaHostNodeParams host; struct { cudaGraph_t graph; } graph; cudaMemAllocNodeParams alloc;
  struct { void* dptr; } free; cudaConditionalNodeParams conditional;);
__KL_STRUCT(cudaGraphExecUpdateResultInfo, cudaGraphExecUpdateResult result; cudaGraphNode_t errorNode, errorFromNode;);
typedef struct cudaGraphEdgeData_st cudaGraphEdgeData;
// clang-format on
