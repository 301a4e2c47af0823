// Texture and surface references, which CUDA 12 removed, as variables that hold an object. It comes before
// the user's macros.
#include <cuda_runtime.h>

namespace __kl {

template <class _Texel, int __rank, cudaTextureReadMode __normalized>
struct __texture {
  cudaTextureObject_t __object;
  __device__ operator cudaTextureObject_t() const { return __object; }
};

template <int __rank>
struct __surface {
  cudaSurfaceObject_t __object;
  __device__ operator cudaSurfaceObject_t() const { return __object; }
};

template <class _Texel, int __normalized>
struct __read {
  typedef _Texel __type;
};
template <class _Texel>
struct __read<_Texel, 1> {
  typedef float __type;
};
#define __KL_READ_AS_FLOATS(width)  \
  template <>                       \
  struct __read<char##width, 1> {   \
    typedef float##width __type;    \
  };                                \
  template <>                       \
  struct __read<uchar##width, 1> {  \
    typedef float##width __type;    \
  };                                \
  template <>                       \
  struct __read<short##width, 1> {  \
    typedef float##width __type;    \
  };                                \
  template <>                       \
  struct __read<ushort##width, 1> { \
    typedef float##width __type;    \
  };
__KL_READ_AS_FLOATS(1)
__KL_READ_AS_FLOATS(2)
__KL_READ_AS_FLOATS(4)

}  // namespace __kl

#define __KL_READ_REFERENCE(function, parameters, ...)                                                  \
  template <class _Texel, cudaTextureReadMode __normalized>                                             \
  __device__ typename __kl::__read<_Texel, __normalized>::__type function parameters {                  \
    return function<typename __kl::__read<_Texel, __normalized>::__type>(__from.__object, __VA_ARGS__); \
  }
#define __KL_FROM(rank) const __kl::__texture<_Texel, rank, __normalized>& __from
__KL_READ_REFERENCE(tex1Dfetch, (__KL_FROM(1), int __x), __x)
__KL_READ_REFERENCE(tex1D, (__KL_FROM(1), float __x), __x)
__KL_READ_REFERENCE(tex2D, (__KL_FROM(2), float __x, float __y), __x, __y)
__KL_READ_REFERENCE(tex3D, (__KL_FROM(3), float __x, float __y, float __z), __x, __y, __z)

#ifdef __KL_WITH_texture
template <class _Texel, int __rank = 1, cudaTextureReadMode __mode = cudaReadModeElementType>
using texture = __kl::__texture<_Texel, __rank, __mode>;
#endif
#ifdef __KL_WITH_surface
template <class, int __rank = 1>
using surface = __kl::__surface<__rank>;
#endif
