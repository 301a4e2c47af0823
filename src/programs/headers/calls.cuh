// The calls of CUDA's runtime that the library defines. Their symbols start with "kernlink_", so that a
// process may hold NVIDIA's runtime too. C can read it.
#pragma once

#define __KL_NAMED(name) __asm__("kernlink_" #name) __attribute__((__visibility__("default")))
#define __KL_CALL(name, ...) cudaError_t name(__VA_ARGS__) __KL_NAMED(name)
#ifdef __cplusplus
#define __KL_OR(value) = value
extern "C" {
#else
#define __KL_OR(value)
#endif

const char* cudaGetErrorName(cudaError_t error) __KL_NAMED(cudaGetErrorName);
const char* cudaGetErrorString(cudaError_t error) __KL_NAMED(cudaGetErrorString);

// Errors and the device.
__KL_CALL(cudaGetLastError, void);
__KL_CALL(cudaPeekAtLastError, void);
/// Only the runtime's own calls change its last error, so the driver's and the libraries' put it back.
__KL_CALL(__kl_restore_last_error, cudaError_t error);
/// From then on the null stream of the whole process is `cudaStreamPerThread`.
__KL_CALL(__kl_use_per_thread_streams, void);
__KL_CALL(cudaGetDeviceCount, int* count);
__KL_CALL(cudaGetDevice, int* device);
__KL_CALL(cudaSetDevice, int device);
__KL_CALL(cudaChooseDevice, int* device, const cudaDeviceProp* wanted);
__KL_CALL(cudaSetDeviceFlags, unsigned flags);
__KL_CALL(cudaGetDeviceProperties, cudaDeviceProp* properties, int device);
__KL_CALL(cudaDeviceGetAttribute, int* value, cudaDeviceAttr attribute, int device);
__KL_CALL(cudaDeviceCanAccessPeer, int* can, int device, int peer);
__KL_CALL(cudaDeviceGetP2PAttribute, int* value, cudaDeviceP2PAttr attribute, int from, int to);
__KL_CALL(cudaDeviceEnablePeerAccess, int peer, unsigned flags);
__KL_CALL(cudaDeviceDisablePeerAccess, int peer);
__KL_CALL(cudaDeviceSetLimit, cudaLimit limit, size_t value);
__KL_CALL(cudaDeviceGetLimit, size_t* value, cudaLimit limit);
__KL_CALL(cudaDeviceSetCacheConfig, cudaFuncCache preference);
__KL_CALL(cudaDeviceSetSharedMemConfig, cudaSharedMemConfig preference);
__KL_CALL(cudaDeviceSynchronize, void);
__KL_CALL(cudaDeviceReset, void);
__KL_CALL(cudaDriverGetVersion, int* version);
__KL_CALL(cudaRuntimeGetVersion, int* version);

// Memory.
__KL_CALL(cudaMalloc, void** pointer, size_t bytes);
__KL_CALL(cudaMallocManaged, void** pointer, size_t bytes, unsigned flags __KL_OR(cudaMemAttachGlobal));
__KL_CALL(cudaHostAlloc, void** pointer, size_t bytes, unsigned flags);
__KL_CALL(cudaMallocHost, void** pointer, size_t bytes);
__KL_CALL(cudaMallocPitch, void** pointer, size_t* pitch, size_t width, size_t height);
__KL_CALL(cudaMalloc3D, cudaPitchedPtr* pointer, cudaExtent extent);
__KL_CALL(cudaFree, void* pointer);
__KL_CALL(cudaFreeHost, void* pointer);
__KL_CALL(cudaHostRegister, void* pointer, size_t bytes, unsigned flags);
__KL_CALL(cudaHostUnregister, void* pointer);
__KL_CALL(cudaHostGetDevicePointer, void** on_device, void* on_host, unsigned flags);
__KL_CALL(cudaPointerGetAttributes, cudaPointerAttributes* attributes, const void* pointer);
__KL_CALL(cudaMemGetInfo, size_t* free, size_t* total);
__KL_CALL(cudaMemPrefetchAsync, const void* pointer, size_t bytes, int device,
          cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemAdvise, const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device);
__KL_CALL(cudaStreamAttachMemAsync, cudaStream_t stream, void* pointer, size_t bytes __KL_OR(0),
          unsigned flags __KL_OR(cudaMemAttachSingle));
__KL_CALL(cudaGetSymbolAddress, void** pointer, const void* symbol);
__KL_CALL(cudaGetSymbolSize, size_t* bytes, const void* symbol);
__KL_CALL(cudaIpcGetMemHandle, cudaIpcMemHandle_t* handle, void* pointer);
__KL_CALL(cudaIpcOpenMemHandle, void** pointer, cudaIpcMemHandle_t handle, unsigned flags);
__KL_CALL(cudaIpcCloseMemHandle, void* pointer);

// Pools.
__KL_CALL(cudaMallocAsync, void** pointer, size_t bytes, cudaStream_t stream);
__KL_CALL(cudaMallocFromPoolAsync, void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream);
__KL_CALL(cudaFreeAsync, void* pointer, cudaStream_t stream);
__KL_CALL(cudaDeviceGetDefaultMemPool, cudaMemPool_t* pool, int device);
__KL_CALL(cudaMemPoolCreate, cudaMemPool_t* pool, const cudaMemPoolProps* kind);
__KL_CALL(cudaMemPoolDestroy, cudaMemPool_t pool);
__KL_CALL(cudaMemPoolTrimTo, cudaMemPool_t pool, size_t bytes);
__KL_CALL(cudaMemPoolSetAttribute, cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
__KL_CALL(cudaMemPoolGetAttribute, cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
__KL_CALL(cudaDeviceGetGraphMemAttribute, int device, cudaGraphMemAttributeType attribute, void* value);

// Copies. Each has a twin that takes no stream.
__KL_CALL(cudaMemcpyAsync, void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
          cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemcpy2DAsync, void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
          size_t height, cudaMemcpyKind kind, cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemcpy3DAsync, const cudaMemcpy3DParms* copy, cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemcpyToSymbolAsync, const void* symbol, const void* from, size_t bytes, size_t offset,
          cudaMemcpyKind kind, cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemcpyFromSymbolAsync, void* to, const void* symbol, size_t bytes, size_t offset,
          cudaMemcpyKind kind, cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemcpy2DToArrayAsync, cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
          size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemcpy2DFromArrayAsync, void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
          size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemcpyToArrayAsync, cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
          cudaMemcpyKind kind, cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemcpyFromArrayAsync, void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
          cudaMemcpyKind kind, cudaStream_t stream __KL_OR(0));
/// `count` copies of a `value` of `size` bytes.
__KL_CALL(__kl_fill, void* to, unsigned value, unsigned size, size_t count, cudaStream_t stream);
__KL_CALL(cudaMemset2DAsync, void* to, size_t pitch, int value, size_t width, size_t height,
          cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaMemset3DAsync, cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream __KL_OR(0));

// Streams and events.
__KL_CALL(cudaStreamCreateWithPriority, cudaStream_t* stream, unsigned flags, int priority);
__KL_CALL(cudaStreamDestroy, cudaStream_t stream);
__KL_CALL(cudaStreamSynchronize, cudaStream_t stream);
__KL_CALL(cudaStreamGetFlags, cudaStream_t stream, unsigned* flags);
__KL_CALL(cudaStreamGetPriority, cudaStream_t stream, int* priority);
__KL_CALL(cudaDeviceGetStreamPriorityRange, int* least, int* greatest);
__KL_CALL(cudaStreamWaitEvent, cudaStream_t stream, cudaEvent_t event, unsigned flags __KL_OR(0));
__KL_CALL(cudaStreamAddCallback, cudaStream_t stream, cudaStreamCallback_t callback, void* data,
          unsigned flags);
__KL_CALL(cudaLaunchHostFunc, cudaStream_t stream, cudaHostFn_t function, void* data);
__KL_CALL(cudaEventCreateWithFlags, cudaEvent_t* event, unsigned flags);
__KL_CALL(cudaEventDestroy, cudaEvent_t event);
__KL_CALL(cudaEventRecord, cudaEvent_t event, cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaEventSynchronize, cudaEvent_t event);
__KL_CALL(cudaEventElapsedTime, float* milliseconds, cudaEvent_t start, cudaEvent_t end);

// Graphs.
/// With no `graph`, it makes one.
__KL_CALL(__kl_begin_capture, cudaStream_t stream, cudaGraph_t graph);
__KL_CALL(cudaStreamEndCapture, cudaStream_t stream, cudaGraph_t* graph);
/// Null unless the stream is capturing.
__KL_CALL(__kl_captured_graph, cudaStream_t stream, cudaGraph_t* graph);
__KL_CALL(cudaGraphCreate, cudaGraph_t* graph, unsigned flags);
__KL_CALL(cudaGraphClone, cudaGraph_t* clone, cudaGraph_t graph);
__KL_CALL(cudaGraphDestroy, cudaGraph_t graph);
__KL_CALL(cudaGraphLaunch, cudaGraphExec_t graph, cudaStream_t stream);
__KL_CALL(cudaGraphGetNodes, cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
/// The node comes after all that the graph has.
__KL_CALL(__kl_add_node, cudaGraphNode_t* node, cudaGraph_t graph, cudaGraphNodeParams* what);
__KL_CALL(cudaGraphExecUpdate, cudaGraphExec_t ready, cudaGraph_t graph,
          cudaGraphExecUpdateResultInfo* outcome);
__KL_CALL(cudaGraphConditionalHandleCreate, cudaGraphConditionalHandle* handle, cudaGraph_t graph,
          unsigned first __KL_OR(0), unsigned flags __KL_OR(0));
void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value)
    __KL_NAMED(cudaGraphSetConditional);
__KL_CALL(cudaGraphExecKernelNodeSetParams, cudaGraphExec_t graph, cudaGraphNode_t node,
          const cudaKernelNodeParams* launch);

// Kernels.
__KL_CALL(cudaLaunchKernel, const void* kernel, dim3 grid, dim3 block, void** arguments,
          size_t shared __KL_OR(0), cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaLaunchCooperativeKernel, const void* kernel, dim3 grid, dim3 block, void** arguments,
          size_t shared __KL_OR(0), cudaStream_t stream __KL_OR(0));
__KL_CALL(cudaFuncGetAttributes, cudaFuncAttributes* attributes, const void* kernel);
__KL_CALL(cudaFuncSetAttribute, const void* kernel, cudaFuncAttribute attribute, int value);
__KL_CALL(cudaFuncSetCacheConfig, const void* kernel, cudaFuncCache preference);
__KL_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int* blocks, const void* kernel, int threads,
          size_t shared);

/// The largest block that fits, and the grid that then fills the device. `shared_for` may be null.
__KL_CALL(__kl_best_block, int* grid, int* threads, const void* kernel, size_t (*shared_for)(int),
          size_t shared, int most);

// Arrays, textures and surfaces.
__KL_CALL(cudaMalloc3DArray, cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
          unsigned flags __KL_OR(0));
__KL_CALL(cudaFreeArray, cudaArray_t array);
__KL_CALL(cudaArrayGetInfo, cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
          cudaArray_t array);
__KL_CALL(cudaCreateTextureObject, cudaTextureObject_t* texture, const cudaResourceDesc* resource,
          const cudaTextureDesc* sampling, const void* view);
__KL_CALL(cudaDestroyTextureObject, cudaTextureObject_t texture);
__KL_CALL(cudaCreateSurfaceObject, cudaSurfaceObject_t* surface, const cudaResourceDesc* resource);

// What the headers of the libraries call. Each gives 0 or null for a failure.

/// A routine of OpenBLAS's, by its Fortran name.
void* __kl_blas(const char* name) __KL_NAMED(blas);
/// `batch` unscaled transforms that lie one after another. `type` is a cufftType, and `sign` that of the
/// exponent.
int __kl_transform(void* out, const void* in, int type, int sign, int rank, const long* extents, long batch)
    __KL_NAMED(transform);
/// Numbers of a seed's stream from `position` on. `kind` is 'b' for bits, 'u' for (0, 1], or 'n' for normal.
int __kl_draw(void* out, size_t count, size_t bytes_each, char kind, unsigned long long seed,
              unsigned long long position) __KL_NAMED(draw);
/// Runs `work(data)` in the stream's order, and then or with the stream's graph `release(data)`.
__KL_CALL(__kl_enqueue, cudaStream_t stream, cudaHostFn_t work, cudaHostFn_t release, void* data);
/// Tells a checked run that the host has written the allocation that holds `pointer`, or with null any of
/// them.
void __kl_note_written(const void* pointer) __KL_NAMED(note_written);

#ifdef __cplusplus
}
#endif
