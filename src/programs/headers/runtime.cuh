// <cuda_runtime.h>, for `.cu`, C++ and C files: the calls that are shorthand for others, and C++'s overloads.
#pragma once

#include <limits.h>
#include <stddef.h>
#include <string.h>

// Programs' own headers test for these.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__
#define CUDART_VERSION 13000
#define CUDA_VERSION CUDART_VERSION
#define CUDARTAPI

#ifndef __host__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((__aligned__(bytes)))
#endif

#ifdef __cplusplus
extern "C++" {
#include <__kl_vector_types.h>
#else
typedef struct dim3 {
  unsigned x, y, z;
} dim3;
#endif
#include <__kl_attributes.h>
#include <__kl_texture_types.h>
#define __KL_ERRORS <__kl_errors.def>
#include <__kl_types.h>
// After the types.
#include <__kl_calls.h>

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && (defined(__KL_HOST_PASS) || !defined(__NVCC__))
__attribute__((__constructor__)) static void __kl_choose_streams(void) { __kl_use_per_thread_streams(); }
#endif

// clang-format off
// They are inlined, so that a checked run finds the line of the program's own call.
#define __KL_INLINE __inline__ __attribute__((__always_inline__))
#define __KL_AS(name, parameters, ...) static __KL_INLINE cudaError_t name parameters { return __VA_ARGS__; }
__KL_AS(cudaMemcpy, (void* __to, const void* __from, size_t __bytes, cudaMemcpyKind __kind),
        cudaMemcpyAsync(__to, __from, __bytes, __kind, 0))
__KL_AS(cudaMemcpy2D, (void* __to, size_t __to_pitch, const void* __from, size_t __from_pitch, size_t __width,
                       size_t __height, cudaMemcpyKind __kind),
        cudaMemcpy2DAsync(__to, __to_pitch, __from, __from_pitch, __width, __height, __kind, 0))
__KL_AS(cudaMemcpy3D, (const cudaMemcpy3DParms* __copy), cudaMemcpy3DAsync(__copy, 0))
__KL_AS(cudaMemcpyPeerAsync, (void* __to, int __there, const void* __from, int __here, size_t __bytes,
                              cudaStream_t __stream __KL_OR(0)),
        cudaSetDevice(__there | __here) ? cudaErrorInvalidDevice
                                        : cudaMemcpyAsync(__to, __from, __bytes, cudaMemcpyDeviceToDevice, __stream))
__KL_AS(cudaMemcpyPeer, (void* __to, int __there, const void* __from, int __here, size_t __bytes),
        cudaMemcpyPeerAsync(__to, __there, __from, __here, __bytes, 0))
__KL_AS(cudaMemcpyToSymbol, (const void* __symbol, const void* __from, size_t __bytes, size_t __offset __KL_OR(0),
                             cudaMemcpyKind __kind __KL_OR(cudaMemcpyHostToDevice)),
        cudaMemcpyToSymbolAsync(__symbol, __from, __bytes, __offset, __kind, 0))
__KL_AS(cudaMemcpyFromSymbol, (void* __to, const void* __symbol, size_t __bytes, size_t __offset __KL_OR(0),
                               cudaMemcpyKind __kind __KL_OR(cudaMemcpyDeviceToHost)),
        cudaMemcpyFromSymbolAsync(__to, __symbol, __bytes, __offset, __kind, 0))
__KL_AS(cudaMemcpy2DToArray, (cudaArray_t __to, size_t __x, size_t __y, const void* __from, size_t __pitch,
                              size_t __width, size_t __height, cudaMemcpyKind __kind),
        cudaMemcpy2DToArrayAsync(__to, __x, __y, __from, __pitch, __width, __height, __kind, 0))
__KL_AS(cudaMemcpy2DFromArray, (void* __to, size_t __pitch, cudaArray_const_t __from, size_t __x, size_t __y,
                                size_t __width, size_t __height, cudaMemcpyKind __kind),
        cudaMemcpy2DFromArrayAsync(__to, __pitch, __from, __x, __y, __width, __height, __kind, 0))
__KL_AS(cudaMemcpyToArray, (cudaArray_t __to, size_t __x, size_t __y, const void* __from, size_t __bytes,
                            cudaMemcpyKind __kind),
        cudaMemcpyToArrayAsync(__to, __x, __y, __from, __bytes, __kind, 0))
__KL_AS(cudaMemcpyFromArray, (void* __to, cudaArray_const_t __from, size_t __x, size_t __y, size_t __bytes,
                              cudaMemcpyKind __kind),
        cudaMemcpyFromArrayAsync(__to, __from, __x, __y, __bytes, __kind, 0))
__KL_AS(cudaMemsetAsync, (void* __to, int __value, size_t __bytes, cudaStream_t __stream __KL_OR(0)),
        __kl_fill(__to, __value, 1, __bytes, __stream))
__KL_AS(cudaMemset, (void* __to, int __value, size_t __bytes), cudaMemsetAsync(__to, __value, __bytes, 0))
__KL_AS(cudaMemset2D, (void* __to, size_t __pitch, int __value, size_t __width, size_t __height),
        cudaMemset2DAsync(__to, __pitch, __value, __width, __height, 0))
__KL_AS(cudaMemset3D, (cudaPitchedPtr __to, int __value, cudaExtent __extent),
        cudaMemset3DAsync(__to, __value, __extent, 0))

__KL_AS(cudaStreamCreate, (cudaStream_t* __stream), cudaStreamCreateWithPriority(__stream, 0, 0))
__KL_AS(cudaStreamCreateWithFlags, (cudaStream_t* __stream, unsigned __flags),
        cudaStreamCreateWithPriority(__stream, __flags, 0))
__KL_AS(cudaEventCreate, (cudaEvent_t* __event), cudaEventCreateWithFlags(__event, 0))
// All work is done by the time that its call returns.
__KL_AS(cudaStreamQuery, (cudaStream_t __stream), cudaStreamSynchronize(__stream))
__KL_AS(cudaEventQuery, (cudaEvent_t __event), cudaEventSynchronize(__event))
__KL_AS(cudaProfilerStart, (void), cudaDeviceSynchronize())
__KL_AS(cudaProfilerStop, (void), cudaDeviceSynchronize())
__KL_AS(cudaThreadSynchronize, (void), cudaDeviceSynchronize())
__KL_AS(cudaThreadExit, (void), cudaDeviceReset())
__KL_AS(cudaDeviceGetMemPool, (cudaMemPool_t* __pool, int __device), cudaDeviceGetDefaultMemPool(__pool, __device))
// An event's work is done before another process can hear of it.
__KL_AS(cudaIpcGetEventHandle, (cudaIpcEventHandle_t* __handle, cudaEvent_t __event),
        memset(__handle, 0, sizeof *__handle), cudaEventSynchronize(__event))
__KL_AS(cudaIpcOpenEventHandle, (cudaEvent_t* __event, cudaIpcEventHandle_t __handle),
        (void)__handle, cudaEventCreateWithFlags(__event, cudaEventDisableTiming))
// These are hints for a GPU's cache.
__KL_AS(cudaCtxResetPersistingL2Cache, (void), cudaDeviceSynchronize())
__KL_AS(cudaStreamSetAttribute, (cudaStream_t __stream, cudaStreamAttrID __which, const cudaStreamAttrValue* __value),
        __value && __which == cudaStreamAttributeAccessPolicyWindow ? cudaStreamSynchronize(__stream) : cudaErrorInvalidValue)
__KL_AS(cudaDestroySurfaceObject, (cudaSurfaceObject_t __surface), cudaDestroyTextureObject(__surface))
__KL_AS(cudaGetChannelDesc, (cudaChannelFormatDesc* __format, cudaArray_const_t __array),
        cudaArrayGetInfo(__format, 0, 0, (cudaArray_t)__array))

#define __KL_MAKE(Type, name, parameters, ...) \
  static __inline__ Type name parameters { Type __made = {__VA_ARGS__}; return __made; }
__KL_MAKE(cudaExtent, make_cudaExtent, (size_t __w, size_t __h, size_t __d), __w, __h, __d)
__KL_MAKE(cudaPos, make_cudaPos, (size_t __x, size_t __y, size_t __z), __x, __y, __z)
__KL_MAKE(cudaPitchedPtr, make_cudaPitchedPtr, (void* __at, size_t __pitch, size_t __x, size_t __y), __at, __pitch, __x, __y)
__KL_MAKE(cudaChannelFormatDesc, cudaCreateChannelDesc,
          (int __x, int __y, int __z, int __w, cudaChannelFormatKind __kind), __x, __y, __z, __w, __kind)
__KL_MAKE(cudaChannelFormatDesc, cudaCreateChannelDescHalf, (void), 16, 0, 0, 0, cudaChannelFormatKindFloat)
__KL_AS(cudaMallocArray, (cudaArray_t* __array, const cudaChannelFormatDesc* __format, size_t __width,
                          size_t __height __KL_OR(0), unsigned __flags __KL_OR(0)),
        cudaMalloc3DArray(__array, __format, make_cudaExtent(__width, __height, 0), __flags))

static __inline__ cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* __how, const void* __kernel, void** __values) {
  unsigned __at, __is_cooperative = 0;
  for (__at = 0; __at < __how->numAttrs; ++__at)
    __is_cooperative |= __how->attrs[__at].id == cudaLaunchAttributeCooperative && __how->attrs[__at].val.cooperative;
  return (__is_cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel)(
      __kernel, __how->gridDim, __how->blockDim, __values, __how->dynamicSmemBytes, __how->stream);
}

#include <__kl_graphs.h>

#ifdef __cplusplus
#include <type_traits>
#include <typeinfo>
#include <utility>
// After those.
#include <__kl_launching.h>

#define __KL_FOR_ANY(name, parameters, ...) template <class _Type> __KL_INLINE cudaError_t name parameters { return __VA_ARGS__; }
#define __KL_SYMBOL (const void*)__builtin_addressof(__symbol)
__KL_FOR_ANY(cudaMalloc, (_Type** __pointer, size_t __bytes), cudaMalloc((void**)__pointer, __bytes))
__KL_FOR_ANY(cudaMallocManaged, (_Type** __pointer, size_t __bytes, unsigned __flags = cudaMemAttachGlobal),
             cudaMallocManaged((void**)__pointer, __bytes, __flags))
__KL_FOR_ANY(cudaMallocHost, (_Type** __pointer, size_t __bytes, unsigned __flags = 0),
             cudaHostAlloc((void**)__pointer, __bytes, __flags))
__KL_FOR_ANY(cudaHostAlloc, (_Type** __pointer, size_t __bytes, unsigned __flags),
             cudaHostAlloc((void**)__pointer, __bytes, __flags))
__KL_FOR_ANY(cudaMallocPitch, (_Type** __pointer, size_t* __pitch, size_t __width, size_t __height),
             cudaMallocPitch((void**)__pointer, __pitch, __width, __height))
__KL_FOR_ANY(cudaMallocAsync, (_Type** __pointer, size_t __bytes, cudaStream_t __stream),
             cudaMallocAsync((void**)__pointer, __bytes, __stream))
__KL_FOR_ANY(cudaMallocAsync, (_Type** __pointer, size_t __bytes, cudaMemPool_t __pool, cudaStream_t __stream),
             cudaMallocFromPoolAsync((void**)__pointer, __bytes, __pool, __stream))
__KL_FOR_ANY(cudaMallocFromPoolAsync, (_Type** __pointer, size_t __bytes, cudaMemPool_t __pool, cudaStream_t __stream),
             cudaMallocFromPoolAsync((void**)__pointer, __bytes, __pool, __stream))
__KL_FOR_ANY(cudaHostGetDevicePointer, (_Type** __on_device, void* __on_host, unsigned __flags),
             cudaHostGetDevicePointer((void**)__on_device, __on_host, __flags))
__KL_FOR_ANY(cudaGetSymbolAddress, (void** __pointer, const _Type& __symbol), cudaGetSymbolAddress(__pointer, __KL_SYMBOL))
__KL_FOR_ANY(cudaGetSymbolSize, (size_t* __bytes, const _Type& __symbol), cudaGetSymbolSize(__bytes, __KL_SYMBOL))
__KL_FOR_ANY(cudaMemcpyToSymbol, (const _Type& __symbol, const void* __from, size_t __bytes, size_t __offset = 0,
                                  cudaMemcpyKind __kind = cudaMemcpyHostToDevice),
             cudaMemcpyToSymbol(__KL_SYMBOL, __from, __bytes, __offset, __kind))
__KL_FOR_ANY(cudaMemcpyFromSymbol, (void* __to, const _Type& __symbol, size_t __bytes, size_t __offset = 0,
                                    cudaMemcpyKind __kind = cudaMemcpyDeviceToHost),
             cudaMemcpyFromSymbol(__to, __KL_SYMBOL, __bytes, __offset, __kind))
__KL_FOR_ANY(cudaMemcpyToSymbolAsync, (const _Type& __symbol, const void* __from, size_t __bytes, size_t __offset = 0,
                                       cudaMemcpyKind __kind = cudaMemcpyHostToDevice, cudaStream_t __stream = 0),
             cudaMemcpyToSymbolAsync(__KL_SYMBOL, __from, __bytes, __offset, __kind, __stream))
__KL_FOR_ANY(cudaMemcpyFromSymbolAsync, (void* __to, const _Type& __symbol, size_t __bytes, size_t __offset = 0,
                                         cudaMemcpyKind __kind = cudaMemcpyDeviceToHost, cudaStream_t __stream = 0),
             cudaMemcpyFromSymbolAsync(__to, __KL_SYMBOL, __bytes, __offset, __kind, __stream))

__KL_FOR_ANY(cudaLaunchKernel, (_Type* __kernel, dim3 __grid, dim3 __block, void** __values, size_t __shared = 0,
                                cudaStream_t __stream = 0),
             cudaLaunchKernel((const void*)__kl::known(__kernel), __grid, __block, __values, __shared, __stream))
__KL_FOR_ANY(cudaLaunchCooperativeKernel, (_Type* __kernel, dim3 __grid, dim3 __block, void** __values,
                                           size_t __shared = 0, cudaStream_t __stream = 0),
             cudaLaunchCooperativeKernel((const void*)__kl::known(__kernel), __grid, __block, __values, __shared, __stream))
__KL_FOR_ANY(cudaFuncGetAttributes, (cudaFuncAttributes* __attributes, _Type* __kernel),
             cudaFuncGetAttributes(__attributes, (const void*)__kl::known(__kernel)))
__KL_FOR_ANY(cudaFuncSetAttribute, (_Type* __kernel, cudaFuncAttribute __which, int __value),
             cudaFuncSetAttribute((const void*)__kl::known(__kernel), __which, __value))
__KL_FOR_ANY(cudaFuncSetCacheConfig, (_Type* __kernel, cudaFuncCache __preference),
             cudaFuncSetCacheConfig((const void*)__kl::known(__kernel), __preference))
__KL_FOR_ANY(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int* __blocks, _Type* __kernel, int __threads, size_t __shared),
             cudaOccupancyMaxActiveBlocksPerMultiprocessor(__blocks, (const void*)__kl::known(__kernel), __threads, __shared))

__KL_FOR_ANY(cudaOccupancyMaxPotentialBlockSize, (int* __grid, int* __threads, _Type* __kernel, size_t __shared = 0, int __most = 0),
             __kl_best_block(__grid, __threads, __kl::known(__kernel), 0, __shared, __most))

__KL_AS(cudaEventCreate, (cudaEvent_t* __event, unsigned __flags), cudaEventCreateWithFlags(__event, __flags))
__KL_AS(cudaMemPrefetchAsync, (const void* __pointer, size_t __bytes, cudaMemLocation __place, unsigned,
                               cudaStream_t __stream = 0),
        cudaMemPrefetchAsync(__pointer, __bytes, __place.type == cudaMemLocationTypeDevice ? __place.id : -1, __stream))
__KL_AS(cudaMemAdvise, (const void* __pointer, size_t __bytes, cudaMemoryAdvise __advice, cudaMemLocation __place),
        cudaMemAdvise(__pointer, __bytes, __advice, __place.type == cudaMemLocationTypeDevice ? __place.id : -1))
// clang-format on

template <class... _Types, class... _Given>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* __how, void (*__kernel)(_Types...),
                               _Given&&... __given) {
  return [&](_Types... __values) {
    void* __all[] = {(void*)&__values..., nullptr};
    return cudaLaunchKernelExC(__how, __kl::known(__kernel), __all);
  }(static_cast<_Given&&>(__given)...);
}

namespace __kl {
template <class _Texel>
auto first_part(_Texel __texel, int) -> decltype(__texel.x);
template <class _Texel>
_Texel first_part(_Texel, long);
}  // namespace __kl

template <class _Texel>
cudaChannelFormatDesc cudaCreateChannelDesc() {
  typedef decltype(__kl::first_part(_Texel(), 0)) _Part;
  const int __bits = 8 * sizeof(_Part), __count = sizeof(_Texel) / sizeof(_Part);
  const cudaChannelFormatKind __integers =
      std::is_signed<_Part>::value ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  return {__bits, __count > 1 ? __bits : 0, __count > 2 ? __bits : 0, __count > 3 ? __bits : 0,
          std::is_integral<_Part>::value ? __integers : cudaChannelFormatKindFloat};
}
}
#endif
