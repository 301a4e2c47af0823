// The rest of <cuda_fp16.h>: pairs of halves.
#pragma once

#include <__kl_half.h>

struct alignas(4) __half2 {
  __half x, y;

  __half2() = default;
  constexpr __half2(__half __low, __half __high) : x(__low), y(__high) {}
};
typedef __half2 half2;

inline __half __low2half(__half2 __a) { return __a.x; }
inline __half __high2half(__half2 __a) { return __a.y; }
inline float __low2float(__half2 __a) { return __a.x; }
inline float __high2float(__half2 __a) { return __a.y; }
inline float2 __half22float2(__half2 __a) { return {__a.x, __a.y}; }
inline __half2 make_half2(__half __low, __half __high) { return {__low, __high}; }
inline __half2 __halves2half2(__half __low, __half __high) { return {__low, __high}; }
inline __half2 __half2half2(__half __a) { return {__a, __a}; }
inline __half2 __float2half2_rn(float __a) { return {__a, __a}; }
inline __half2 __floats2half2_rn(float __low, float __high) { return {__low, __high}; }
inline __half2 __float22half2_rn(float2 __a) { return {__a.x, __a.y}; }
inline __half2 __low2half2(__half2 __a) { return {__a.x, __a.x}; }
inline __half2 __high2half2(__half2 __a) { return {__a.y, __a.y}; }
inline __half2 __lowhigh2highlow(__half2 __a) { return {__a.y, __a.x}; }
inline __half2 __lows2half2(__half2 __a, __half2 __b) { return {__a.x, __b.x}; }
inline __half2 __highs2half2(__half2 __a, __half2 __b) { return {__a.y, __b.y}; }

#define __KL_PAIRWISE1(name, scalar) \
  inline __half2 name(__half2 __a) { return {scalar(__a.x), scalar(__a.y)}; }
#define __KL_PAIRWISE2(name, scalar) \
  inline __half2 name(__half2 __a, __half2 __b) { return {scalar(__a.x, __b.x), scalar(__a.y, __b.y)}; }
#define __KL_PAIRWISE3(name, scalar)                                   \
  inline __half2 name(__half2 __a, __half2 __b, __half2 __c) {         \
    return {scalar(__a.x, __b.x, __c.x), scalar(__a.y, __b.y, __c.y)}; \
  }

#define __KL_PAIR_ARITHMETIC(name, sign)  \
  __KL_PAIRWISE2(name##2, name)           \
  __KL_PAIRWISE2(name##2_rn, name)        \
  __KL_PAIRWISE2(name##2_sat, name##_sat) \
  __KL_PAIRWISE2(operator sign, name)     \
  inline __half2& operator sign##=(__half2 & __a, __half2 __b) { return __a = __a sign __b; }
__KL_PAIR_ARITHMETIC(__hadd, +)
__KL_PAIR_ARITHMETIC(__hsub, -)
__KL_PAIR_ARITHMETIC(__hmul, *)
__KL_PAIR_ARITHMETIC(__hdiv, /)
__KL_PAIRWISE2(__h2div, __hdiv)
__KL_PAIRWISE3(__hfma2, __hfma)
__KL_PAIRWISE3(__hfma2_sat, __hfma_sat)
__KL_PAIRWISE2(__hmin2, __hmin)
__KL_PAIRWISE2(__hmax2, __hmax)
__KL_PAIRWISE1(__hneg2, __hneg)
__KL_PAIRWISE1(operator-, __hneg)
__KL_PAIRWISE1(__habs2, __habs)
__KL_PAIRWISE1(__hisnan2, __hisnan)
__KL_PAIRWISE1(h2rcp, hrcp)

#define __KL_PAIR_FUNCTION(name) __KL_PAIRWISE1(h2##name, h##name)
__KL_HALF_FUNCTIONS(__KL_PAIR_FUNCTION)

#define __KL_PAIR_TEST(name, scalar) \
  inline bool name(__half2 __a, __half2 __b) { return scalar(__a.x, __b.x) && scalar(__a.y, __b.y); }
#define __KL_PAIR_COMPARISON(name, sign)   \
  __KL_PAIRWISE2(__h##name##2, __h##name)  \
  __KL_PAIR_TEST(__hb##name##2, __h##name) \
  __KL_PAIR_TEST(operator sign, operator sign)
__KL_PAIR_COMPARISON(eq, ==)
__KL_PAIR_COMPARISON(ne, !=)
__KL_PAIR_COMPARISON(lt, <)
__KL_PAIR_COMPARISON(le, <=)
__KL_PAIR_COMPARISON(gt, >)
__KL_PAIR_COMPARISON(ge, >=)
