// The part of <cuda.h> that has arrays, copies of rectangles, textures and surfaces. C can read it.
#pragma once

static __inline__ cudaChannelFormatDesc __kl_format(CUarray_format __format, unsigned __channels) {
  cudaChannelFormatKind __kind = cudaChannelFormatKindFloat;
  int __bits = __format;
  if (__format < CU_AD_FORMAT_HALF) {
    const int __has_sign = __format >= CU_AD_FORMAT_SIGNED_INT8;
    __kind = __has_sign ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
    __bits = 8 << (__format - (__has_sign ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8));
  }
  return cudaCreateChannelDesc(__bits, __bits * (__channels > 1), __bits * (__channels > 2),
                               __bits * (__channels > 3), __kind);
}

static __inline__ cudaResourceDesc __kl_resource(const CUDA_RESOURCE_DESC* __given) {
  cudaResourceDesc __made;
  __made.resType = (cudaResourceType)__given->resType;
  __made.res.array.array = __given->res.array.hArray;
  if (__given->resType == CU_RESOURCE_TYPE_ARRAY) return __made;
  // The members of linear memory are the first of a rectangle's.
  __made.res.pitch2D.devPtr = (void*)__given->res.pitch2D.devPtr;
  __made.res.pitch2D.desc = __kl_format(__given->res.pitch2D.format, __given->res.pitch2D.numChannels);
  __made.res.pitch2D.width = __given->res.pitch2D.width;
  __made.res.pitch2D.height = __given->res.pitch2D.height;
  __made.res.pitch2D.pitchInBytes = __given->res.pitch2D.pitchInBytes;
  return __made;
}

static __KL_INLINE CUresult cuArrayCreate(CUarray* __array, const CUDA_ARRAY_DESCRIPTOR* __kind) {
  const cudaError_t __last = cudaPeekAtLastError();
  const cudaChannelFormatDesc __format = __kl_format(__kind->Format, __kind->NumChannels);
  return __kl_result(__last, cudaMallocArray(__array, &__format, __kind->Width, __kind->Height, 0));
}

static __KL_INLINE CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* __it, CUstream __stream) {
  const cudaError_t __last = cudaPeekAtLastError();
#define __KL_CORNER(side)                                                                                 \
  ((__it->side##MemoryType == CU_MEMORYTYPE_HOST ? (char*)__it->side##Host : (char*)__it->side##Device) + \
   __it->side##Y * __it->side##Pitch + __it->side##XInBytes)
  const size_t __width = __it->WidthInBytes, __height = __it->Height;
  const int __from_array = __it->srcMemoryType == CU_MEMORYTYPE_ARRAY;
  if (__it->dstMemoryType == CU_MEMORYTYPE_ARRAY) {
    if (__from_array) return CUDA_ERROR_NOT_SUPPORTED;
    return __kl_result(
        __last, cudaMemcpy2DToArrayAsync(__it->dstArray, __it->dstXInBytes, __it->dstY, __KL_CORNER(src),
                                         __it->srcPitch, __width, __height, cudaMemcpyDefault, __stream));
  }
  if (__from_array) {
    return __kl_result(__last, cudaMemcpy2DFromArrayAsync(__KL_CORNER(dst), __it->dstPitch, __it->srcArray,
                                                          __it->srcXInBytes, __it->srcY, __width, __height,
                                                          cudaMemcpyDefault, __stream));
  }
  return __kl_result(
      __last, cudaMemcpy2DAsync(__KL_CORNER(dst), __it->dstPitch, __KL_CORNER(src), __it->srcPitch, __width,
                                __height, cudaMemcpyDefault, __stream));
}
#define cuMemcpy2D(copy) cuMemcpy2DAsync(copy, 0)
#define cuMemcpy2DUnaligned cuMemcpy2D

static __inline__ CUresult cuTexObjectCreate(CUtexObject* __texture, const CUDA_RESOURCE_DESC* __given,
                                             const CUDA_TEXTURE_DESC* __asked, const void* __view) {
  const cudaError_t __last = cudaPeekAtLastError();
  const cudaResourceDesc __resource = __kl_resource(__given);
  cudaChannelFormatDesc __format = __resource.res.linear.desc;
  cudaTextureDesc __sampling;
  int __axis;
  memset(&__sampling, 0, sizeof __sampling);
  for (__axis = 0; __axis < 3; ++__axis)
    __sampling.addressMode[__axis] = (cudaTextureAddressMode)__asked->addressMode[__axis];
  __sampling.filterMode = (cudaTextureFilterMode)__asked->filterMode;
  __sampling.normalizedCoords = (__asked->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  // Unlike the runtime, it makes floats of narrow integers unless it is asked not to.
  if (__resource.resType == cudaResourceTypeArray) cudaGetChannelDesc(&__format, __resource.res.array.array);
  if ((__asked->flags & CU_TRSF_READ_AS_INTEGER) == 0 && __format.x <= 16)
    __sampling.readMode = cudaReadModeNormalizedFloat;
  return __kl_result(__last, cudaCreateTextureObject(__texture, &__resource, &__sampling, __view));
}

static __inline__ CUresult cuSurfObjectCreate(CUsurfObject* __surface, const CUDA_RESOURCE_DESC* __given) {
  const cudaError_t __last = cudaPeekAtLastError();
  const cudaResourceDesc __resource = __kl_resource(__given);
  return __kl_result(__last, cudaCreateSurfaceObject(__surface, &__resource));
}

__KL_DRIVER_AS(cuArrayDestroy, (CUarray __array), cudaFreeArray(__array))
__KL_DRIVER_AS(cuTexObjectDestroy, (CUtexObject __texture), cudaDestroyTextureObject(__texture))
__KL_DRIVER_AS(cuSurfObjectDestroy, (CUsurfObject __surface), cudaDestroySurfaceObject(__surface))
