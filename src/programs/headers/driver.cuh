// <cuda.h>: the driver API, nearly all of it as shorthand for the runtime's calls. C can read it.
#pragma once
#define __cuda_cuda_h__

#include <cuda_runtime.h>
// After the runtime.
#include <__kl_driver_calls.h>
#include <__kl_driver_types.h>

/// The driver's errors are not the runtime's last.
static __inline__ CUresult __kl_result(cudaError_t __last, cudaError_t __error) {
  __kl_restore_last_error(__last);
  return (CUresult)(__error == cudaErrorInvalidConfiguration ? cudaErrorInvalidValue : __error);
}
static __inline__ dim3 __kl_extents(unsigned __x, unsigned __y, unsigned __z) {
  const dim3 __all = {__x, __y, __z};
  return __all;
}
static __inline__ cudaError_t __kl_only_device(CUdevice __device) {
  return __device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
}

static __inline__ CUresult cuGetErrorName(CUresult __result, const char** __name) {
  *__name = 0;
#define __KL_RESULT_NAME(name, code) \
  if (__result == (code)) *__name = "CUDA_" #name;
  __KL_RESULTS(__KL_RESULT_NAME)
  return *__name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
static __inline__ CUresult cuGetErrorString(CUresult __result, const char** __text) {
  if (cuGetErrorName(__result, __text) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_VALUE;
  *__text = cudaGetErrorString((cudaError_t)__result);
  return CUDA_SUCCESS;
}

// clang-format off
/// The body sets `__error`, or starts with `__KL_TRY` the calls that may fail.
#define __KL_DRIVER(name, parameters, ...) \
  static __KL_INLINE CUresult name parameters { \
    cudaError_t __last = cudaPeekAtLastError(), __error = cudaSuccess; __VA_ARGS__; return __kl_result(__last, __error); }
#define __KL_TRY(...) if ((__error = (__VA_ARGS__)) != cudaSuccess) return __kl_result(__last, __error)
#define __KL_DRIVER_AS(name, parameters, ...) __KL_DRIVER(name, parameters, __error = (__VA_ARGS__))

// The device.
__KL_DRIVER_AS(cuInit, (unsigned __flags), __flags == 0 ? cudaSuccess : cudaErrorInvalidValue)
__KL_DRIVER_AS(cuDriverGetVersion, (int* __version), cudaDriverGetVersion(__version))
__KL_DRIVER_AS(cuDeviceGetCount, (int* __count), cudaGetDeviceCount(__count))
__KL_DRIVER(cuDeviceGet, (CUdevice* __device, int __number), __KL_TRY(__kl_only_device(__number)); *__device = 0)
__KL_DRIVER_AS(cuDeviceGetAttribute, (int* __value, CUdevice_attribute __which, CUdevice __device),
               cudaDeviceGetAttribute(__value, (cudaDeviceAttr)__which, __device))
__KL_DRIVER_AS(cuDeviceCanAccessPeer, (int* __can, CUdevice __device, CUdevice __peer),
               cudaDeviceCanAccessPeer(__can, __device, __peer))
#define __KL_PROPERTY(name, parameters, ...) \
  __KL_DRIVER(name, parameters, cudaDeviceProp __all; __KL_TRY(cudaGetDeviceProperties(&__all, __device)); __VA_ARGS__)
__KL_PROPERTY(cuDeviceGetName, (char* __name, int __room, CUdevice __device),
              if (__room > 0) *__name = 0, strncat(__name, __all.name, __room - 1))
__KL_PROPERTY(cuDeviceGetUuid, (CUuuid* __uuid, CUdevice __device), *__uuid = __all.uuid)
__KL_PROPERTY(cuDeviceTotalMem, (size_t* __bytes, CUdevice __device), *__bytes = __all.totalGlobalMem)
__KL_PROPERTY(cuDeviceComputeCapability, (int* __major, int* __minor, CUdevice __device),
              *__major = __all.major, *__minor = __all.minor)

// Contexts. CUDA 13 gave `cuCtxCreate` a fourth parameter, and programs have either form.
__KL_DRIVER(__kl_create, (CUcontext* __context, unsigned __flags, CUdevice __device),
            __KL_TRY(__kl_only_device(__device)); __KL_TRY(cudaSetDeviceFlags(__flags)); __error = __kl_create_context(__context, 0))
#define __KL_FIFTH(a, b, c, d, e, ...) e
#define __kl_create_with(context, parameters, flags, device) ((void)(parameters), __kl_create(context, flags, device))
#define cuCtxCreate(...) __KL_FIFTH(__VA_ARGS__, __kl_create_with, __kl_create, )(__VA_ARGS__)
__KL_DRIVER(cuDevicePrimaryCtxRetain, (CUcontext* __context, CUdevice __device),
            __KL_TRY(__kl_only_device(__device)); __error = __kl_create_context(0, __context))
__KL_DRIVER_AS(cuDevicePrimaryCtxRelease, (CUdevice __device), __kl_only_device(__device))
__KL_DRIVER(cuDevicePrimaryCtxReset, (CUdevice __device), __KL_TRY(__kl_only_device(__device)); __error = cudaDeviceReset())
__KL_DRIVER_AS(cuCtxDestroy, (CUcontext __context), __kl_destroy_context(__context))
__KL_DRIVER_AS(cuCtxPushCurrent, (CUcontext __context), __kl_push_context(__context))
__KL_DRIVER_AS(cuCtxPopCurrent, (CUcontext* __context), __kl_pop_context(__context))
__KL_DRIVER_AS(cuCtxSetCurrent, (CUcontext __context), __kl_set_context(__context))
__KL_DRIVER_AS(cuCtxGetCurrent, (CUcontext* __context), __kl_get_context(__context))
__KL_DRIVER_AS(cuCtxGetDevice, (CUdevice* __device), cudaGetDevice(__device))
__KL_DRIVER_AS(cuCtxSynchronize, (void), cudaDeviceSynchronize())
__KL_DRIVER_AS(cuCtxSetLimit, (CUlimit __limit, size_t __value), cudaDeviceSetLimit((cudaLimit)__limit, __value))
__KL_DRIVER_AS(cuCtxGetLimit, (size_t* __value, CUlimit __limit), cudaDeviceGetLimit(__value, (cudaLimit)__limit))
__KL_DRIVER_AS(cuCtxEnablePeerAccess, (CUcontext __peer, unsigned __flags), cudaDeviceEnablePeerAccess(__peer != 0, __flags))

// Modules and kernels. The JIT's options only tune, and its logs are empty.
__KL_DRIVER_AS(cuModuleLoad, (CUmodule* __module, const char* __path), __kl_load_module_file(__module, __path))
__KL_DRIVER_AS(cuModuleLoadData, (CUmodule* __module, const void* __image), __kl_load_module(__module, __image))
#define cuModuleLoadFatBinary cuModuleLoadData
__KL_DRIVER(cuModuleLoadDataEx, (CUmodule* __module, const void* __image, unsigned __count, CUjit_option* __options, void** __values),
            while (__count-- > 0) {
              const CUjit_option __option = __options[__count];
              if (__option == CU_JIT_INFO_LOG_BUFFER || __option == CU_JIT_ERROR_LOG_BUFFER) *(char*)__values[__count] = 0;
            }
            __error = __kl_load_module(__module, __image))
__KL_DRIVER_AS(cuModuleUnload, (CUmodule __module), __kl_unload_module(__module))
__KL_DRIVER_AS(cuModuleGetFunction, (CUfunction* __function, CUmodule __module, const char* __name),
               __kl_module_function(__function, __module, __name))
__KL_DRIVER_AS(cuModuleGetGlobal, (CUdeviceptr* __address, size_t* __bytes, CUmodule __module, const char* __name),
               __kl_module_variable(__address, __bytes, __module, __name))
#define __KL_LAUNCH_PARAMETERS CUfunction __function, unsigned __gx, unsigned __gy, unsigned __gz, unsigned __bx, \
    unsigned __by, unsigned __bz, unsigned __shared, CUstream __stream, void** __values
#define __KL_LAUNCH_ARGUMENTS \
    __function, __kl_extents(__gx, __gy, __gz), __kl_extents(__bx, __by, __bz), __shared, __stream, __values
__KL_DRIVER_AS(cuLaunchKernel, (__KL_LAUNCH_PARAMETERS, void** __extra), __kl_launch_function(__KL_LAUNCH_ARGUMENTS, __extra, 0))
__KL_DRIVER_AS(cuLaunchCooperativeKernel, (__KL_LAUNCH_PARAMETERS), __kl_launch_function(__KL_LAUNCH_ARGUMENTS, 0, 1))
__KL_DRIVER_AS(cuLaunchHostFunc, (CUstream __stream, CUhostFn __function, void* __data), cudaLaunchHostFunc(__stream, __function, __data))
__KL_DRIVER_AS(cuFuncSetAttribute, (CUfunction __function, CUfunction_attribute __which, int __value),
               cudaFuncSetAttribute((const void*)__function, (cudaFuncAttribute)__which, __value))
__KL_DRIVER_AS(cuFuncSetCacheConfig, (CUfunction __function, CUfunc_cache __preference),
               cudaFuncSetCacheConfig((const void*)__function, (cudaFuncCache)__preference))
__KL_DRIVER(cuFuncGetAttribute, (int* __value, CUfunction_attribute __which, CUfunction __function),
            cudaFuncAttributes __it;
            __KL_TRY((unsigned)__which < 10 ? cudaFuncGetAttributes(&__it, (const void*)__function) : cudaErrorInvalidValue);
            const int __all[] = {__it.maxThreadsPerBlock, (int)__it.sharedSizeBytes, (int)__it.constSizeBytes,
                                 (int)__it.localSizeBytes, __it.numRegs, __it.ptxVersion, __it.binaryVersion,
                                 __it.cacheModeCA, __it.maxDynamicSharedSizeBytes, __it.preferredShmemCarveout};
            *__value = __all[__which])
__KL_DRIVER_AS(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int* __blocks, CUfunction __function, int __threads, size_t __shared),
               cudaOccupancyMaxActiveBlocksPerMultiprocessor(__blocks, (const void*)__function, __threads, __shared))
__KL_DRIVER_AS(cuOccupancyMaxPotentialBlockSize, (int* __grid, int* __threads, CUfunction __function,
                                                  CUoccupancyB2DSize __shared_for, size_t __shared, int __most),
               __kl_best_block(__grid, __threads, __function, __shared_for, __shared, __most))

// Memory.
__KL_DRIVER_AS(cuMemAlloc, (CUdeviceptr* __address, size_t __bytes),
               __bytes > 0 ? cudaMalloc((void**)__address, __bytes) : cudaErrorInvalidValue)
__KL_DRIVER_AS(cuMemAllocPitch, (CUdeviceptr* __address, size_t* __pitch, size_t __width, size_t __height, unsigned __each),
               __each % 4 == 0 ? cudaMallocPitch((void**)__address, __pitch, __width, __height) : cudaErrorInvalidValue)
__KL_DRIVER_AS(cuMemAllocManaged, (CUdeviceptr* __address, size_t __bytes, unsigned __flags),
               cudaMallocManaged((void**)__address, __bytes, __flags))
__KL_DRIVER_AS(cuMemAllocAsync, (CUdeviceptr* __address, size_t __bytes, CUstream __stream),
               cudaMallocAsync((void**)__address, __bytes, __stream))
__KL_DRIVER_AS(cuMemAllocHost, (void** __pointer, size_t __bytes), cudaMallocHost(__pointer, __bytes))
__KL_DRIVER_AS(cuMemHostAlloc, (void** __pointer, size_t __bytes, unsigned __flags), cudaHostAlloc(__pointer, __bytes, __flags))
__KL_DRIVER_AS(cuMemHostRegister, (void* __pointer, size_t __bytes, unsigned __flags), cudaHostRegister(__pointer, __bytes, __flags))
__KL_DRIVER_AS(cuMemHostUnregister, (void* __pointer), cudaHostUnregister(__pointer))
__KL_DRIVER_AS(cuMemHostGetDevicePointer, (CUdeviceptr* __address, void* __pointer, unsigned __flags),
               cudaHostGetDevicePointer((void**)__address, __pointer, __flags))
__KL_DRIVER_AS(cuMemFree, (CUdeviceptr __address), cudaFree((void*)__address))
__KL_DRIVER_AS(cuMemFreeAsync, (CUdeviceptr __address, CUstream __stream), cudaFreeAsync((void*)__address, __stream))
__KL_DRIVER_AS(cuMemFreeHost, (void* __pointer), cudaFreeHost(__pointer))
__KL_DRIVER_AS(cuMemGetInfo, (size_t* __free, size_t* __total), cudaMemGetInfo(__free, __total))
#define __KL_DRIVER_COPY(name, To, From, kind) \
  __KL_DRIVER_AS(name##Async, (To __to, From __from, size_t __bytes, CUstream __stream), \
                 cudaMemcpyAsync((void*)__to, (const void*)__from, __bytes, cudaMemcpy##kind, __stream)) \
  __KL_DRIVER_AS(name, (To __to, From __from, size_t __bytes), cudaMemcpy((void*)__to, (const void*)__from, __bytes, cudaMemcpy##kind))
__KL_DRIVER_COPY(cuMemcpy, CUdeviceptr, CUdeviceptr, Default)
__KL_DRIVER_COPY(cuMemcpyHtoD, CUdeviceptr, const void*, HostToDevice)
__KL_DRIVER_COPY(cuMemcpyDtoH, void*, CUdeviceptr, DeviceToHost)
__KL_DRIVER_COPY(cuMemcpyDtoD, CUdeviceptr, CUdeviceptr, DeviceToDevice)
#define __KL_DRIVER_FILL(bits, T) \
  __KL_DRIVER_AS(cuMemsetD##bits##Async, (CUdeviceptr __to, T __value, size_t __count, CUstream __stream), \
                 __kl_fill((void*)__to, __value, sizeof(T), __count, __stream)) \
  __KL_DRIVER_AS(cuMemsetD##bits, (CUdeviceptr __to, T __value, size_t __count), __kl_fill((void*)__to, __value, sizeof(T), __count, 0))
__KL_DRIVER_FILL(8, unsigned char)
__KL_DRIVER_FILL(16, unsigned short)
__KL_DRIVER_FILL(32, unsigned)

// Virtual memory. It is never compressed.
__KL_DRIVER(cuMemGetAllocationGranularity, (size_t* __bytes, const CUmemAllocationProp* __kind, CUmemAllocationGranularity_flags __which),
            (void)__which; __KL_TRY(__kl_only_device(__kind->location.id)); *__bytes = __KL_GRANULE)
__KL_DRIVER(cuMemAddressReserve, (CUdeviceptr* __start, size_t __bytes, size_t __alignment, CUdeviceptr __hint, unsigned long long __flags),
            (void)__hint; __error = __flags == 0 ? __kl_reserve_addresses(__start, __bytes, __alignment) : cudaErrorInvalidValue)
__KL_DRIVER_AS(cuMemAddressFree, (CUdeviceptr __start, size_t __bytes), __bytes > 0 ? __kl_free_addresses(__start) : cudaErrorInvalidValue)
__KL_DRIVER(cuMemCreate, (CUmemGenericAllocationHandle* __handle, size_t __bytes, const CUmemAllocationProp* __kind, unsigned long long __flags),
            __KL_TRY(__flags == 0 ? __kl_only_device(__kind->location.id) : cudaErrorInvalidValue);
            __error = __kl_create_memory(__handle, __bytes, -1))
__KL_DRIVER(cuMemGetAllocationPropertiesFromHandle, (CUmemAllocationProp* __kind, CUmemGenericAllocationHandle __handle),
            __KL_TRY(__kl_export_memory(0, __handle)); memset(__kind, 0, sizeof *__kind);
            __kind->type = CU_MEM_ALLOCATION_TYPE_PINNED, __kind->location.type = CU_MEM_LOCATION_TYPE_DEVICE)
__KL_DRIVER_AS(cuMemRelease, (CUmemGenericAllocationHandle __handle), __kl_release_memory(__handle))
__KL_DRIVER_AS(cuMemMap, (CUdeviceptr __start, size_t __bytes, size_t __offset, CUmemGenericAllocationHandle __handle, unsigned long long __flags),
               __offset == 0 && __flags == 0 && __handle != 0 ? __kl_map_memory(__start, __bytes, __handle) : cudaErrorInvalidValue)
__KL_DRIVER_AS(cuMemUnmap, (CUdeviceptr __start, size_t __bytes), __kl_map_memory(__start, __bytes, 0))
__KL_DRIVER_AS(cuMemSetAccess, (CUdeviceptr __start, size_t __bytes, const CUmemAccessDesc* __access, size_t __count),
               __count == 1 ? __kl_protect_memory(__start, __bytes, __access->flags) : cudaErrorInvalidValue)
__KL_DRIVER_AS(cuMemExportToShareableHandle, (void* __descriptor, CUmemGenericAllocationHandle __handle,
                                              CUmemAllocationHandleType __type, unsigned long long __flags),
               __type != CU_MEM_HANDLE_TYPE_NONE && __flags == 0 ? __kl_export_memory((int*)__descriptor, __handle) : cudaErrorInvalidValue)
__KL_DRIVER_AS(cuMemImportFromShareableHandle, (CUmemGenericAllocationHandle* __handle, void* __descriptor, CUmemAllocationHandleType __type),
               __type != CU_MEM_HANDLE_TYPE_NONE ? __kl_create_memory(__handle, 0, (int)(size_t)__descriptor) : cudaErrorInvalidValue)

// Streams and events.
__KL_DRIVER_AS(cuStreamCreate, (CUstream* __stream, unsigned __flags), cudaStreamCreateWithFlags(__stream, __flags))
__KL_DRIVER_AS(cuStreamCreateWithPriority, (CUstream* __stream, unsigned __flags, int __priority),
               cudaStreamCreateWithPriority(__stream, __flags, __priority))
__KL_DRIVER_AS(cuStreamDestroy, (CUstream __stream), cudaStreamDestroy(__stream))
__KL_DRIVER_AS(cuStreamSynchronize, (CUstream __stream), cudaStreamSynchronize(__stream))
__KL_DRIVER_AS(cuStreamQuery, (CUstream __stream), cudaStreamQuery(__stream))
__KL_DRIVER_AS(cuStreamWaitEvent, (CUstream __stream, CUevent __event, unsigned __flags), cudaStreamWaitEvent(__stream, __event, __flags))
__KL_DRIVER_AS(cuEventCreate, (CUevent* __event, unsigned __flags), cudaEventCreateWithFlags(__event, __flags))
__KL_DRIVER_AS(cuEventDestroy, (CUevent __event), cudaEventDestroy(__event))
__KL_DRIVER_AS(cuEventRecord, (CUevent __event, CUstream __stream), cudaEventRecord(__event, __stream))
__KL_DRIVER_AS(cuEventSynchronize, (CUevent __event), cudaEventSynchronize(__event))
__KL_DRIVER_AS(cuEventQuery, (CUevent __event), cudaEventQuery(__event))
__KL_DRIVER_AS(cuEventElapsedTime, (float* __milliseconds, CUevent __start, CUevent __end), cudaEventElapsedTime(__milliseconds, __start, __end))
// clang-format on

#include <__kl_driver_textures.h>
