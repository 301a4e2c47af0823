// <curand.h>. Every pseudorandom generator gives the stream of Kernlink's own, and not NVIDIA's numbers.
#pragma once
#define CURAND_H_

#include <__kl_library.h>

extern "C++" {
// clang-format off
typedef enum curandStatus {
  CURAND_STATUS_SUCCESS, CURAND_STATUS_VERSION_MISMATCH = 100, CURAND_STATUS_NOT_INITIALIZED,
  CURAND_STATUS_ALLOCATION_FAILED, CURAND_STATUS_TYPE_ERROR, CURAND_STATUS_OUT_OF_RANGE,
  CURAND_STATUS_LENGTH_NOT_MULTIPLE, CURAND_STATUS_DOUBLE_PRECISION_REQUIRED, CURAND_STATUS_LAUNCH_FAILURE = 201,
  CURAND_STATUS_PREEXISTING_FAILURE, CURAND_STATUS_INITIALIZATION_FAILED, CURAND_STATUS_ARCH_MISMATCH,
  CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;
typedef enum curandRngType {
  CURAND_RNG_PSEUDO_DEFAULT = 100, CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A = 121,
  CURAND_RNG_PSEUDO_MTGP32 = 141, CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161
} curandRngType_t;
typedef enum curandOrdering {
  CURAND_ORDERING_PSEUDO_BEST = 100, CURAND_ORDERING_PSEUDO_DEFAULT, CURAND_ORDERING_PSEUDO_SEEDED,
  CURAND_ORDERING_PSEUDO_LEGACY, CURAND_ORDERING_PSEUDO_DYNAMIC
} curandOrdering_t;
// clang-format on

typedef struct curandGenerator_st {
  unsigned long long __seed, __position;
  cudaStream_t __stream;
}* curandGenerator_t;

inline curandStatus_t curandCreateGenerator(curandGenerator_t* __it, curandRngType_t) {
  *__it = new curandGenerator_st();
  return CURAND_STATUS_SUCCESS;
}
#define curandCreateGeneratorHost curandCreateGenerator
#define __KL_ON_GENERATOR(name, action, ...)                          \
  inline curandStatus_t name(curandGenerator_t __it, ##__VA_ARGS__) { \
    if (__it == nullptr) return CURAND_STATUS_NOT_INITIALIZED;        \
    action;                                                           \
    return CURAND_STATUS_SUCCESS;                                     \
  }
__KL_ON_GENERATOR(curandDestroyGenerator, delete __it)
__KL_ON_GENERATOR(curandSetPseudoRandomGeneratorSeed, (__it->__seed = __seed, __it->__position = 0),
                  unsigned long long __seed)
__KL_ON_GENERATOR(curandSetGeneratorOffset, __it->__position = __offset, unsigned long long __offset)
// These two only tune for a GPU.
__KL_ON_GENERATOR(curandSetGeneratorOrdering, , curandOrdering_t)
__KL_ON_GENERATOR(curandGenerateSeeds, )
__KL_ON_GENERATOR(curandSetStream, __it->__stream = __stream, cudaStream_t __stream)

namespace __kl {

/// `__finish` makes each number of the kind that `__kl_draw` gives into one of the distribution.
template <class _Type, class _Finish>
curandStatus_t draw(curandGenerator_t __it, _Type* __out, size_t __count, char __kind, _Finish __finish) {
  if (__it == nullptr) return CURAND_STATUS_NOT_INITIALIZED;
  if (__kind == 'n' && __count % 2 != 0) return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
  const auto __work = [=, __seed = __it->__seed,
                       __first = std::exchange(__it->__position, __it->__position + __count)] {
    __kl_draw(__out, __count, sizeof(_Type), __kind, __seed, __first);
    for (size_t __at = 0; __at < __count; ++__at) __out[__at] = __finish(__out[__at]);
  };
  return enqueue(__it->__stream, __out, __work) ? CURAND_STATUS_SUCCESS : CURAND_STATUS_LAUNCH_FAILURE;
}

}  // namespace __kl

#define __KL_GENERATE(name, T, kind, value, ...)                                                \
  inline curandStatus_t name(curandGenerator_t __it, T* __out, size_t __count, ##__VA_ARGS__) { \
    return __kl::draw(__it, __out, __count, kind, [=](T __x) -> T { return value; });           \
  }
__KL_GENERATE(curandGenerate, unsigned, 'b', __x)
__KL_GENERATE(curandGenerateUniform, float, 'u', __x)
__KL_GENERATE(curandGenerateUniformDouble, double, 'u', __x)
__KL_GENERATE(curandGenerateNormal, float, 'n', __mean + __deviation * __x, float __mean, float __deviation)
__KL_GENERATE(curandGenerateNormalDouble, double, 'n', __mean + __deviation * __x, double __mean,
              double __deviation)
__KL_GENERATE(curandGenerateLogNormal, float, 'n', exp(__mean + __deviation * __x), float __mean,
              float __deviation)
__KL_GENERATE(curandGenerateLogNormalDouble, double, 'n', exp(__mean + __deviation * __x), double __mean,
              double __deviation)
}
