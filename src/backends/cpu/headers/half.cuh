// The scalar part of <cuda_fp16.h>. It comes after the user's macros, so its own names are reserved.
// Arithmetic is done in float, which is wide enough that rounding twice gives the same as rounding once.
#pragma once

namespace __kl_cpu {

// These two have no branches, so that loops over halves vectorise.
inline float __widen(unsigned __bits) {
  const unsigned __magnitude = __bits & 0x7fff;
  const unsigned __normal = (__magnitude << 13) + (__magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
  const unsigned __subnormal = __float_as_uint(float(int(__magnitude)) * 0x1p-24f);
  return __uint_as_float((__magnitude < 0x400 ? __subnormal : __normal) | (__bits & 0x8000) << 16);
}

inline unsigned short __narrow(float __value) {
  const unsigned __bits = __float_as_uint(__value), __magnitude = __bits & 0x7fffffff;
  const unsigned __normal = (__magnitude - 0x38000000 + 0xfff + (__magnitude >> 13 & 1)) >> 13;
  // The last place of 0.5f is the smallest half, so this sum rounds as a subnormal half does.
  const unsigned __subnormal = __float_as_uint(__uint_as_float(__magnitude) + 0.5f) - 0x3f000000;
  const unsigned __finite = __magnitude < 0x38800000 ? __subnormal : min(__normal, 0x7c00u);
  return __magnitude > 0x7f800000 ? 0x7fff : __finite | (__bits >> 16 & 0x8000);
}

/// Goes through a float that is rounded to odd, so that the value is in effect rounded once.
inline unsigned short __narrow(double __value) {
  const float __near = __value;
  const unsigned __truncated = __float_as_uint(__near) - (fabs(__near) > fabs(__value));
  return __narrow(__uint_as_float(__truncated | (__near != __value)));
}

/// Rounds towards the sign of `__direction`.
inline unsigned short __narrow(double __value, double __direction) {
  const unsigned short __near = __narrow(__value);
  if (!(__direction > 0 ? __widen(__near) < __value : __widen(__near) > __value)) return __near;
  return (__direction > 0) == (__value > 0) ? __near + 1 : __near - 1;
}

}  // namespace __kl_cpu

struct __half_raw {
  unsigned short x;
};

struct __half {
  unsigned short __bits;

  __half() = default;
  constexpr __half(__half_raw __raw) : __bits(__builtin_bit_cast(unsigned short, __raw)) {}
  __half(float __value) : __bits(__kl_cpu::__narrow(__value)) {}
  template <class _Number, class = __kl_cpu::__Promoted<_Number>>
  __half(_Number __value) : __bits(__kl_cpu::__narrow(double(__value))) {}

  operator float() const { return __kl_cpu::__widen(__bits); }
  constexpr operator __half_raw() const { return {__bits}; }
};
typedef __half half;

inline float __half2float(__half __a) { return __a; }
inline __half __float2half(float __a) { return __a; }
inline __half __double2half(double __a) { return __a; }
inline unsigned short __half_as_ushort(__half __a) { return __a.__bits; }
inline short __half_as_short(__half __a) { return __a.__bits; }
inline __half __ushort_as_half(unsigned short __a) { return __half_raw{__a}; }
inline __half __short_as_half(short __a) { return __ushort_as_half(__a); }

#define __KL_TO_HALF(name, T)                                                                  \
  inline __half name##_rn(T __a) { return __a; }                                               \
  inline __half name##_rz(T __a) { return __half_raw{__kl_cpu::__narrow(__a, -double(__a))}; } \
  inline __half name##_ru(T __a) { return __half_raw{__kl_cpu::__narrow(__a, 1)}; }            \
  inline __half name##_rd(T __a) { return __half_raw{__kl_cpu::__narrow(__a, -1)}; }
#define __KL_HALF_CONVERSIONS(to_half, from_half, T) \
  __KL_TO_HALF(to_half, T)                           \
  __KL_TO_INTEGERS(from_half, T, float)
__KL_TO_HALF(__float2half, float)
__KL_HALF_CONVERSIONS(__short2half, __half2short, short)
__KL_HALF_CONVERSIONS(__ushort2half, __half2ushort, unsigned short)
__KL_HALF_CONVERSIONS(__int2half, __half2int, int)
__KL_HALF_CONVERSIONS(__uint2half, __half2uint, unsigned)
__KL_HALF_CONVERSIONS(__ll2half, __half2ll, long long)
__KL_HALF_CONVERSIONS(__ull2half, __half2ull, unsigned long long)

#define __KL_HALF_ARITHMETIC(name, sign)                                                   \
  inline __half name(__half __a, __half __b) { return float(__a) sign float(__b); }        \
  inline __half name##_rn(__half __a, __half __b) { return name(__a, __b); }               \
  inline __half name##_sat(__half __a, __half __b) { return __saturatef(name(__a, __b)); } \
  inline __half operator sign(__half __a, __half __b) { return name(__a, __b); }           \
  inline __half& operator sign##=(__half & __a, __half __b) { return __a = name(__a, __b); }
__KL_HALF_ARITHMETIC(__hadd, +)
__KL_HALF_ARITHMETIC(__hsub, -)
__KL_HALF_ARITHMETIC(__hmul, *)
__KL_HALF_ARITHMETIC(__hdiv, /)

inline __half __hfma(__half __a, __half __b, __half __c) { return double(__a) * double(__b) + double(__c); }
inline __half __hfma_sat(__half __a, __half __b, __half __c) { return __saturatef(__hfma(__a, __b, __c)); }
inline __half __hneg(__half __a) { return __ushort_as_half(__a.__bits ^ 0x8000); }
inline __half __habs(__half __a) { return __ushort_as_half(__a.__bits & 0x7fff); }
inline __half __hmin(__half __a, __half __b) { return fminf(__a, __b); }
inline __half __hmax(__half __a, __half __b) { return fmaxf(__a, __b); }
inline bool __hisnan(__half __a) { return isnan(float(__a)); }
inline int __hisinf(__half __a) { return (__a.__bits == 0x7c00) - (__a.__bits == 0xfc00); }

inline __half operator+(__half __a) { return __a; }
inline __half operator-(__half __a) { return __hneg(__a); }
inline __half& operator++(__half& __a) { return __a += 1.0f; }
inline __half& operator--(__half& __a) { return __a -= 1.0f; }
inline __half operator++(__half& __a, int) {
  const __half __old = __a;
  return ++__a, __old;
}
inline __half operator--(__half& __a, int) {
  const __half __old = __a;
  return --__a, __old;
}

// The names that end in `u` are also true where an operand is NaN.
#define __KL_HALF_COMPARISON(name, sign)                                                                 \
  inline bool operator sign(__half __a, __half __b) { return float(__a) sign float(__b); }               \
  inline bool name##u(__half __a, __half __b) { return __a sign __b || __hisnan(__a) || __hisnan(__b); } \
  inline bool name(__half __a, __half __b) { return __a sign __b && !__hisnan(__a) && !__hisnan(__b); }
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
  inline __half h##name(__half __a) { return name##f(__a); }
__KL_HALF_FUNCTIONS(__KL_HALF_FUNCTION)
inline __half hrcp(__half __a) { return 1 / float(__a); }
