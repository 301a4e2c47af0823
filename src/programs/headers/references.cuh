// The textures that only a whole program can make: references, which CUDA 12 removed, layers and cubemaps.
#pragma once

struct textureReference {
  int normalized;
  cudaTextureFilterMode filterMode;
  cudaTextureAddressMode addressMode[3];
  cudaChannelFormatDesc channelDesc;
  cudaTextureReadMode __mode;
  cudaTextureObject_t __object;
};

namespace __kl {

template <class _Texel, int = 1, cudaTextureReadMode __read = cudaReadModeElementType>
struct texture : textureReference {
  texture(int __normalized = 0, cudaTextureFilterMode __filter = cudaFilterModePoint,
          cudaTextureAddressMode __address = cudaAddressModeClamp)
      : textureReference{__normalized,
                         __filter,
                         {__address, __address, __address},
                         cudaCreateChannelDesc<_Texel>(),
                         __read} {}

  static constexpr int __width = sizeof(_Texel) / sizeof(first_part(_Texel(), 0));
  typedef std::conditional_t<__width == 1, float, std::conditional_t<__width == 2, float2, float4>> _Floats;
  typedef std::conditional_t<__read == cudaReadModeElementType, _Texel, _Floats> _Value;
};

template <class, int = 1>
struct surface {
  cudaSurfaceObject_t __object;
  operator cudaSurfaceObject_t() const { return __object; }
};

inline cudaError_t bind(const textureReference& __given, const cudaResourceDesc& __resource,
                        size_t* __offset = 0) {
  textureReference& __it = const_cast<textureReference&>(__given);
  cudaTextureDesc __sampling = {
      {__it.addressMode[0], __it.addressMode[1], __it.addressMode[2]}, __it.filterMode, __it.__mode};
  __sampling.normalizedCoords = __it.normalized;
  if (__offset) *__offset = 0;
  cudaDestroyTextureObject(std::exchange(__it.__object, 0));
  return cudaCreateTextureObject(&__it.__object, &__resource, &__sampling, 0);
}

inline cudaResourceDesc resource_of(cudaArray_const_t __array) {
  return {cudaResourceTypeArray, {{const_cast<cudaArray_t>(__array)}}};
}

}  // namespace __kl

inline cudaError_t cudaBindTexture(size_t* __offset, const textureReference& __it, const void* __memory,
                                   const cudaChannelFormatDesc& __format, size_t __bytes = UINT_MAX) {
  cudaResourceDesc __resource = {cudaResourceTypeLinear};
  __resource.res.linear = {const_cast<void*>(__memory), __format, __bytes};
  return __kl::bind(__it, __resource, __offset);
}
inline cudaError_t cudaBindTexture(size_t* __offset, const textureReference& __it, const void* __memory,
                                   size_t __bytes = UINT_MAX) {
  return cudaBindTexture(__offset, __it, __memory, __it.channelDesc, __bytes);
}
inline cudaError_t cudaBindTexture(size_t* __offset, const textureReference* __it, const void* __memory,
                                   const cudaChannelFormatDesc* __format, size_t __bytes = UINT_MAX) {
  return cudaBindTexture(__offset, *__it, __memory, *__format, __bytes);
}
inline cudaError_t cudaBindTexture2D(size_t* __offset, const textureReference& __it, const void* __memory,
                                     const cudaChannelFormatDesc& __format, size_t __width, size_t __height,
                                     size_t __pitch) {
  cudaResourceDesc __resource = {cudaResourceTypePitch2D};
  __resource.res.pitch2D = {const_cast<void*>(__memory), __format, __width, __height, __pitch};
  return __kl::bind(__it, __resource, __offset);
}
inline cudaError_t cudaBindTexture2D(size_t* __offset, const textureReference& __it, const void* __memory,
                                     size_t __width, size_t __height, size_t __pitch) {
  return cudaBindTexture2D(__offset, __it, __memory, __it.channelDesc, __width, __height, __pitch);
}
inline cudaError_t cudaBindTextureToArray(const textureReference& __it, cudaArray_const_t __array,
                                          const cudaChannelFormatDesc& = {}) {
  return __kl::bind(__it, __kl::resource_of(__array));
}
inline cudaError_t cudaUnbindTexture(const textureReference& __it) {
  return cudaDestroyTextureObject(std::exchange(const_cast<textureReference&>(__it).__object, 0));
}
inline cudaError_t cudaUnbindTexture(const textureReference* __it) { return cudaUnbindTexture(*__it); }
template <int __rank>
cudaError_t cudaBindSurfaceToArray(__kl::surface<void, __rank>& __it, cudaArray_const_t __array,
                                   const cudaChannelFormatDesc& = {}) {
  const cudaResourceDesc __resource = __kl::resource_of(__array);
  return cudaCreateSurfaceObject(&__it.__object, &__resource);
}

#define __KL_THROUGH_REFERENCE(function, rank)                                                         \
  template <class _Texel, cudaTextureReadMode __read, class... _Places>                                \
  auto function(const __kl::texture<_Texel, rank, __read>& __it, _Places... __places) {                \
    return function<typename __kl::texture<_Texel, rank, __read>::_Value>(__it.__object, __places...); \
  }
__KL_THROUGH_REFERENCE(tex1Dfetch, 1)
__KL_THROUGH_REFERENCE(tex1D, 1)
__KL_THROUGH_REFERENCE(tex2D, 2)
__KL_THROUGH_REFERENCE(tex3D, 3)

template <class _Texel>
_Texel tex1DLayered(cudaTextureObject_t __object, float __x, int __layer) {
  return __kl_cpu::sampled<_Texel>(__object, 1, __x, 0, __layer);
}
template <class _Texel>
_Texel tex2DLayered(cudaTextureObject_t __object, float __x, float __y, int __layer) {
  return __kl_cpu::sampled<_Texel>(__object, 2, __x, __y, __layer);
}

/// The longest axis chooses the face.
template <class _Texel>
_Texel texCubemap(cudaTextureObject_t __object, float __x, float __y, float __z) {
  const auto __on = [&](int __face, float __along, float __s, float __t) {
    const float __scale = 0.5f / fabsf(__along);
    return tex2DLayered<_Texel>(__object, __s * __scale + 0.5f, __t * __scale + 0.5f, __face + (__along < 0));
  };
  if (fabsf(__x) > fabsf(__y) && fabsf(__x) > fabsf(__z)) return __on(0, __x, __x < 0 ? __z : -__z, -__y);
  if (fabsf(__y) > fabsf(__z)) return __on(2, __y, __x, __y < 0 ? -__z : __z);
  return __on(4, __z, __z < 0 ? -__x : __x, -__y);
}
