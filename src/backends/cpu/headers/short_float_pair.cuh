// Pairs of the type that short_float.cuh describes. At its end, that type's macros are free for the next.
#include <__kl_short_float.h>

struct alignas(4) __KL_RAW_PAIR {
  unsigned short x, y;
};

struct alignas(4) __KL_PAIR {
  __KL_SHORT x, y;

  __KL_PAIR() = default;
  constexpr __KL_PAIR(__KL_SHORT __low, __KL_SHORT __high) : x(__low), y(__high) {}
  __KL_PAIR(__KL_RAW_PAIR __raw) { *this = __builtin_bit_cast(__KL_PAIR, __raw); }

  operator __KL_RAW_PAIR() const { return __builtin_bit_cast(__KL_RAW_PAIR, *this); }
};

inline __KL_SHORT __KL_NAME(__low2, )(__KL_PAIR __a) { return __a.x; }
inline __KL_SHORT __KL_NAME(__high2, )(__KL_PAIR __a) { return __a.y; }
inline float __low2float(__KL_PAIR __a) { return __a.x; }
inline float __high2float(__KL_PAIR __a) { return __a.y; }
inline float2 __KL_NAME(__, 22float2)(__KL_PAIR __a) { return {__a.x, __a.y}; }
inline __KL_PAIR __KL_NAME(make_, 2)(__KL_SHORT __low, __KL_SHORT __high) { return {__low, __high}; }
inline __KL_PAIR __KL_NAME(__halves2, 2)(__KL_SHORT __low, __KL_SHORT __high) { return {__low, __high}; }
inline __KL_PAIR __KL_BOTH(__KL_SHORT __a) { return {__a, __a}; }
inline __KL_PAIR __KL_NAME(__float2, 2_rn)(float __a) { return {__a, __a}; }
inline __KL_PAIR __KL_NAME(__floats2, 2_rn)(float __low, float __high) { return {__low, __high}; }
inline __KL_PAIR __KL_NAME(__float22, 2_rn)(float2 __a) { return {__a.x, __a.y}; }
inline __KL_PAIR __KL_NAME(__low2, 2)(__KL_PAIR __a) { return {__a.x, __a.x}; }
inline __KL_PAIR __KL_NAME(__high2, 2)(__KL_PAIR __a) { return {__a.y, __a.y}; }
inline __KL_PAIR __lowhigh2highlow(__KL_PAIR __a) { return {__a.y, __a.x}; }
inline __KL_PAIR __KL_NAME(__lows2, 2)(__KL_PAIR __a, __KL_PAIR __b) { return {__a.x, __b.x}; }
inline __KL_PAIR __KL_NAME(__highs2, 2)(__KL_PAIR __a, __KL_PAIR __b) { return {__a.y, __b.y}; }

#define __KL_PAIRWISE1(name, scalar) \
  inline __KL_PAIR name(__KL_PAIR __a) { return {scalar(__a.x), scalar(__a.y)}; }
#define __KL_PAIRWISE2(name, scalar) \
  inline __KL_PAIR name(__KL_PAIR __a, __KL_PAIR __b) { return {scalar(__a.x, __b.x), scalar(__a.y, __b.y)}; }
#define __KL_PAIRWISE3(name, scalar)                                   \
  inline __KL_PAIR name(__KL_PAIR __a, __KL_PAIR __b, __KL_PAIR __c) { \
    return {scalar(__a.x, __b.x, __c.x), scalar(__a.y, __b.y, __c.y)}; \
  }

#define __KL_PAIR_ARITHMETIC(name, sign)  \
  __KL_PAIRWISE2(name##2, name)           \
  __KL_PAIRWISE2(name##2_rn, name)        \
  __KL_PAIRWISE2(name##2_sat, name##_sat) \
  __KL_PAIRWISE2(operator sign, name)     \
  inline __KL_PAIR& operator sign##=(__KL_PAIR & __a, __KL_PAIR __b) { return __a = __a sign __b; }
__KL_PAIR_ARITHMETIC(__hadd, +)
__KL_PAIR_ARITHMETIC(__hsub, -)
__KL_PAIR_ARITHMETIC(__hmul, *)
__KL_PAIR_ARITHMETIC(__hdiv, /)
__KL_PAIRWISE2(__h2div, __hdiv)
__KL_PAIRWISE3(__hfma2, __hfma)
__KL_PAIRWISE3(__hfma2_sat, __hfma_sat)
__KL_PAIRWISE3(__hfma2_relu, __hfma_relu)
__KL_PAIRWISE2(__hmin2_nan, __hmin_nan)
__KL_PAIRWISE2(__hmax2_nan, __hmax_nan)
__KL_PAIRWISE2(__hmin2, __hmin)
__KL_PAIRWISE2(__hmax2, __hmax)
__KL_PAIRWISE1(__hneg2, __hneg)
__KL_PAIRWISE1(operator-, __hneg)
__KL_PAIRWISE1(__habs2, __habs)
__KL_PAIRWISE1(__hisnan2, __hisnan)
__KL_PAIRWISE1(h2rcp, hrcp)
__KL_PAIRWISE1(h2tanh_approx, htanh)

/// A product and a sum of complex numbers.
inline __KL_PAIR __hcmadd(__KL_PAIR __a, __KL_PAIR __b, __KL_PAIR __c) {
  return {__hfma(-__a.y, __b.y, __hfma(__a.x, __b.x, __c.x)),
          __hfma(__a.y, __b.x, __hfma(__a.x, __b.y, __c.y))};
}

#define __KL_PAIR_FUNCTION(name) __KL_PAIRWISE1(h2##name, h##name)
__KL_HALF_FUNCTIONS(__KL_PAIR_FUNCTION)

#define __KL_PAIR_TEST(name, scalar) \
  inline bool name(__KL_PAIR __a, __KL_PAIR __b) { return scalar(__a.x, __b.x) && scalar(__a.y, __b.y); }
#define __KL_PAIR_COMPARISONS(name)                                                               \
  __KL_PAIRWISE2(__h##name##2, __h##name)                                                         \
  __KL_PAIR_TEST(__hb##name##2, __h##name)                                                        \
  inline unsigned __h##name##2_mask(__KL_PAIR __a, __KL_PAIR __b) {                               \
    return (__h##name(__a.x, __b.x) ? 0xffffu : 0) | (__h##name(__a.y, __b.y) ? 0xffff0000u : 0); \
  }
#define __KL_PAIR_COMPARISON(name, sign) \
  __KL_PAIR_COMPARISONS(name)            \
  __KL_PAIR_COMPARISONS(name##u)         \
  __KL_PAIR_TEST(operator sign, operator sign)
__KL_PAIR_COMPARISON(eq, ==)
__KL_PAIR_COMPARISON(ne, !=)
__KL_PAIR_COMPARISON(lt, <)
__KL_PAIR_COMPARISON(le, <=)
__KL_PAIR_COMPARISON(gt, >)
__KL_PAIR_COMPARISON(ge, >=)

#undef __KL_SHORT
#undef __KL_PAIR
#undef __KL_RAW
#undef __KL_RAW_PAIR
#undef __KL_FORMAT
#undef __KL_NAME
#undef __KL_BOTH
