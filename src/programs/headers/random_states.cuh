// <curand_kernel.h>. Every state is a position in a stream of SplitMix64's, whose start and step come from
// the seed and the subsequence. So the distributions are cuRAND's, but the numbers are not.
#pragma once

#include <curand.h>

#define __KL_STATE(name)                     \
  typedef struct name : __kl_cpu::__Stream { \
  } name##_t

namespace __kl_cpu {

struct __Stream {
  unsigned long long __position, __step;
};

inline unsigned long long __mixed(unsigned long long __bits) {
  __bits = (__bits ^ __bits >> 30) * 0xbf58476d1ce4e5b9;
  __bits = (__bits ^ __bits >> 27) * 0x94d049bb133111eb;
  return __bits ^ __bits >> 31;
}

inline unsigned long long __next_bits(__Stream* __state) {
  return __mixed(__state->__position += __state->__step);
}

}  // namespace __kl_cpu

__KL_STATE(curandStateXORWOW);
__KL_STATE(curandStateMRG32k3a);
__KL_STATE(curandStatePhilox4_32_10);
typedef curandStateXORWOW curandState, curandState_t;

inline void skipahead(unsigned long long __count, __kl_cpu::__Stream* __state) {
  __state->__position += __count * __state->__step;
}
inline void curand_init(unsigned long long __seed, unsigned long long __subsequence,
                        unsigned long long __offset, __kl_cpu::__Stream* __state) {
  constexpr unsigned long long __golden = 0x9e3779b97f4a7c15;
  __state->__position = __kl_cpu::__mixed(__kl_cpu::__mixed(__seed + __golden) + __subsequence * __golden);
  __state->__step = __kl_cpu::__mixed(__state->__position + __golden) | 1;
  skipahead(__offset, __state);
}

inline unsigned curand(__kl_cpu::__Stream* __state) { return __kl_cpu::__next_bits(__state) >> 32; }
/// Above 0, and at most 1.
inline float curand_uniform(__kl_cpu::__Stream* __state) {
  return int((curand(__state) >> 8) + 1) * 0x1p-24f;
}
inline double curand_uniform_double(__kl_cpu::__Stream* __state) {
  return static_cast<long long>((__kl_cpu::__next_bits(__state) >> 11) + 1) * 0x1p-53;
}

// Box and Muller's method.
#define __KL_NORMALS(T, ending)                                                                             \
  inline T##2 curand_normal2##ending(__kl_cpu::__Stream* __state) {                                         \
    const T __radius = sqrt(-2 * log(curand_uniform##ending(__state)));                                     \
    const T __angle = T(6.283185307179586) * curand_uniform##ending(__state);                               \
    return {__radius * cos(__angle), __radius * sin(__angle)};                                              \
  }                                                                                                         \
  inline T curand_normal##ending(__kl_cpu::__Stream* __state) { return curand_normal2##ending(__state).x; } \
  inline T curand_log_normal##ending(__kl_cpu::__Stream* __state, T __mean, T __deviation) {                \
    return exp(__mean + __deviation * curand_normal##ending(__state));                                      \
  }
__KL_NORMALS(float, )
__KL_NORMALS(double, _double)

#define __KL_FOUR(Vector, name)                                          \
  inline Vector name##4(__kl_cpu::__Stream * __state) {                  \
    return {name(__state), name(__state), name(__state), name(__state)}; \
  }
__KL_FOUR(uint4, curand)
__KL_FOUR(float4, curand_uniform)
__KL_FOUR(float4, curand_normal)
