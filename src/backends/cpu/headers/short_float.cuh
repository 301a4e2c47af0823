// A 16-bit floating type and its functions. <cuda_fp16.h> and <cuda_bf16.h> each include this, and define:
//   __KL_SHORT, __KL_PAIR, __KL_RAW and __KL_RAW_PAIR, the types;
//   __KL_FORMAT, a struct of short_formats.cuh;
//   __KL_NAME(before, after), a function's name around the type's, and __KL_BOTH, the one that has it twice.
// It comes after the user's macros, so its own names are reserved. Arithmetic is done in float, which is wide
// enough that rounding twice gives the same as rounding once.
#include <__kl_short_formats.h>

struct __KL_RAW {
  unsigned short x;
};

struct __KL_SHORT {
  unsigned short __bits;

  __KL_SHORT() = default;
  constexpr __KL_SHORT(__KL_RAW __raw) : __bits(__builtin_bit_cast(unsigned short, __raw)) {}
  __KL_SHORT(float __value) : __bits(__KL_FORMAT::__narrow(__value)) {}
  template <class _Number, class = __kl_cpu::__Promoted<_Number>>
  __KL_SHORT(_Number __value) : __bits(__kl_cpu::__rounded<__KL_FORMAT>(__value)) {}

  operator float() const { return __KL_FORMAT::__widen(__bits); }
  constexpr operator __KL_RAW() const { return {__bits}; }
};

inline float __KL_NAME(__, 2float)(__KL_SHORT __a) { return __a; }
inline __KL_SHORT __KL_NAME(__float2, )(float __a) { return __a; }
inline __KL_SHORT __KL_NAME(__double2, )(double __a) { return __a; }
inline unsigned short __KL_NAME(__, _as_ushort)(__KL_SHORT __a) { return __a.__bits; }
inline short __KL_NAME(__, _as_short)(__KL_SHORT __a) { return __a.__bits; }
inline __KL_SHORT __KL_NAME(__ushort_as_, )(unsigned short __a) { return __KL_RAW{__a}; }
inline __KL_SHORT __KL_NAME(__short_as_, )(short __a) { return __KL_NAME(__ushort_as_, )(__a); }

#define __KL_EXPAND(macro, ...) macro(__VA_ARGS__)
#define __KL_TO_HALF(name, T)                                                                       \
  inline __KL_SHORT name##_rn(T __a) { return __a; }                                                \
  inline __KL_SHORT name##_rz(T __a) {                                                              \
    return __KL_RAW{__kl_cpu::__rounded<__KL_FORMAT>(__a, -double(__a))};                           \
  }                                                                                                 \
  inline __KL_SHORT name##_ru(T __a) { return __KL_RAW{__kl_cpu::__rounded<__KL_FORMAT>(__a, 1)}; } \
  inline __KL_SHORT name##_rd(T __a) { return __KL_RAW{__kl_cpu::__rounded<__KL_FORMAT>(__a, -1)}; }
#define __KL_HALF_CONVERSIONS(name, T)                   \
  __KL_EXPAND(__KL_TO_HALF, __KL_NAME(__##name##2, ), T) \
  __KL_EXPAND(__KL_TO_INTEGERS, __KL_NAME(__, 2##name), T, float)
__KL_EXPAND(__KL_TO_HALF, __KL_NAME(__float2, ), float)
__KL_HALF_CONVERSIONS(short, short)
__KL_HALF_CONVERSIONS(ushort, unsigned short)
__KL_HALF_CONVERSIONS(int, int)
__KL_HALF_CONVERSIONS(uint, unsigned)
__KL_HALF_CONVERSIONS(ll, long long)
__KL_HALF_CONVERSIONS(ull, unsigned long long)

#define __KL_HALF_ARITHMETIC(name, sign)                                                               \
  inline __KL_SHORT name(__KL_SHORT __a, __KL_SHORT __b) { return float(__a) sign float(__b); }        \
  inline __KL_SHORT name##_rn(__KL_SHORT __a, __KL_SHORT __b) { return name(__a, __b); }               \
  inline __KL_SHORT name##_sat(__KL_SHORT __a, __KL_SHORT __b) { return __saturatef(name(__a, __b)); } \
  inline __KL_SHORT operator sign(__KL_SHORT __a, __KL_SHORT __b) { return name(__a, __b); }           \
  inline __KL_SHORT& operator sign##=(__KL_SHORT & __a, __KL_SHORT __b) { return __a = name(__a, __b); }
__KL_HALF_ARITHMETIC(__hadd, +)
__KL_HALF_ARITHMETIC(__hsub, -)
__KL_HALF_ARITHMETIC(__hmul, *)
__KL_HALF_ARITHMETIC(__hdiv, /)

inline __KL_SHORT __hfma(__KL_SHORT __a, __KL_SHORT __b, __KL_SHORT __c) {
  return __kl_cpu::__short_fma(__a, __b, __c);
}
inline __KL_SHORT __hfma_sat(__KL_SHORT __a, __KL_SHORT __b, __KL_SHORT __c) {
  return __saturatef(__hfma(__a, __b, __c));
}
inline __KL_SHORT __hneg(__KL_SHORT __a) { return __KL_NAME(__ushort_as_, )(__a.__bits ^ 0x8000); }
inline __KL_SHORT __habs(__KL_SHORT __a) { return __KL_NAME(__ushort_as_, )(__a.__bits & 0x7fff); }
inline __KL_SHORT __hmin(__KL_SHORT __a, __KL_SHORT __b) { return fminf(__a, __b); }
inline __KL_SHORT __hmax(__KL_SHORT __a, __KL_SHORT __b) { return fmaxf(__a, __b); }
inline __KL_SHORT __hmin_nan(__KL_SHORT __a, __KL_SHORT __b) {
  return isnan(float(__b)) || float(__b) < float(__a) ? __b : __a;
}
inline __KL_SHORT __hmax_nan(__KL_SHORT __a, __KL_SHORT __b) {
  return isnan(float(__b)) || float(__b) > float(__a) ? __b : __a;
}
inline __KL_SHORT __hfma_relu(__KL_SHORT __a, __KL_SHORT __b, __KL_SHORT __c) {
  return __hmax_nan(__hfma(__a, __b, __c), __KL_SHORT(0.0f));
}
inline bool __hisnan(__KL_SHORT __a) { return isnan(float(__a)); }
inline int __hisinf(__KL_SHORT __a) {
  return (float(__a) == __builtin_inff()) - (float(__a) == -__builtin_inff());
}

inline __KL_SHORT operator+(__KL_SHORT __a) { return __a; }
inline __KL_SHORT operator-(__KL_SHORT __a) { return __hneg(__a); }
inline __KL_SHORT& operator++(__KL_SHORT& __a) { return __a += 1.0f; }
inline __KL_SHORT& operator--(__KL_SHORT& __a) { return __a -= 1.0f; }
inline __KL_SHORT operator++(__KL_SHORT& __a, int) {
  const __KL_SHORT __old = __a;
  return ++__a, __old;
}
inline __KL_SHORT operator--(__KL_SHORT& __a, int) {
  const __KL_SHORT __old = __a;
  return --__a, __old;
}

// The names that end in `u` are also true where an operand is NaN.
#define __KL_HALF_COMPARISON(name, sign)                                                           \
  inline bool operator sign(__KL_SHORT __a, __KL_SHORT __b) { return float(__a) sign float(__b); } \
  inline bool name##u(__KL_SHORT __a, __KL_SHORT __b) {                                            \
    return __a sign __b || __hisnan(__a) || __hisnan(__b);                                         \
  }                                                                                                \
  inline bool name(__KL_SHORT __a, __KL_SHORT __b) {                                               \
    return __a sign __b && !__hisnan(__a) && !__hisnan(__b);                                       \
  }
__KL_HALF_COMPARISON(__heq, ==)
__KL_HALF_COMPARISON(__hne, !=)
__KL_HALF_COMPARISON(__hlt, <)
__KL_HALF_COMPARISON(__hle, <=)
__KL_HALF_COMPARISON(__hgt, >)
__KL_HALF_COMPARISON(__hge, >=)

#define __KL_HALF_FUNCTIONS(DEFINE) \
  DEFINE(sqrt)                      \
  DEFINE(rsqrt)                     \
  DEFINE(sin)                       \
  DEFINE(cos)                       \
  DEFINE(tanh)                      \
  DEFINE(exp)                       \
  DEFINE(exp2)                      \
  DEFINE(exp10)                     \
  DEFINE(log)                       \
  DEFINE(log2)                      \
  DEFINE(log10)                     \
  DEFINE(floor)                     \
  DEFINE(ceil)                      \
  DEFINE(trunc)                     \
  DEFINE(rint)
#define __KL_HALF_FUNCTION(name) \
  inline __KL_SHORT h##name(__KL_SHORT __a) { return name##f(__a); }
__KL_HALF_FUNCTIONS(__KL_HALF_FUNCTION)
inline __KL_SHORT htanh_approx(__KL_SHORT __a) { return htanh(__a); }
inline __KL_SHORT hrcp(__KL_SHORT __a) { return 1 / float(__a); }
