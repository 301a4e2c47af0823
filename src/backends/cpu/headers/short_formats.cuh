// Conversions between float and the bits of the 16-bit floating types. `__widen` and `__narrow` have no
// branches, so that loops over them vectorise.
#pragma once

namespace __kl_cpu {

struct __Half {
  static float __widen(unsigned __bits) {
    const unsigned __magnitude = __bits & 0x7fff;
    const unsigned __normal = (__magnitude << 13) + (__magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
    const unsigned __subnormal = __float_as_uint(float(int(__magnitude)) * 0x1p-24f);
    return __uint_as_float((__magnitude < 0x400 ? __subnormal : __normal) | (__bits & 0x8000) << 16);
  }

  static unsigned short __narrow(float __value) {
    const unsigned __bits = __float_as_uint(__value), __magnitude = __bits & 0x7fffffff;
    const unsigned __normal = (__magnitude - 0x38000000 + 0xfff + (__magnitude >> 13 & 1)) >> 13;
    // The last place of 0.5f is the smallest half, so this sum rounds as a subnormal half does.
    const unsigned __subnormal = __float_as_uint(__uint_as_float(__magnitude) + 0.5f) - 0x3f000000;
    const unsigned __finite = __magnitude < 0x38800000 ? __subnormal : min(__normal, 0x7c00u);
    return __magnitude > 0x7f800000 ? 0x7fff : __finite | (__bits >> 16 & 0x8000);
  }
};

/// The upper half of a float.
struct __Bfloat16 {
  static float __widen(unsigned __bits) { return __uint_as_float(__bits << 16); }

  static unsigned short __narrow(float __value) {
    const unsigned __bits = __float_as_uint(__value);
    return (__bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (__bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
  }
};

/// The value in a floating type that holds it exactly.
template <class _Number>
auto __exactly(_Number __value) {
  if constexpr (sizeof(_Number) >= 8 && _Number(0.5) == 0) {
    return static_cast<long double>(__value);
  } else {
    return double(__value);
  }
}

/// Goes through a float that is rounded to odd, so that the value is in effect rounded once.
template <class _Format, class _Number>
unsigned short __rounded(_Number __number) {
  const auto __value = __exactly(__number);
  const float __near = __value;
  const unsigned __truncated = __float_as_uint(__near) - (__value < 0 ? __near < __value : __near > __value);
  return _Format::__narrow(__uint_as_float(__truncated | (__near != __value)));
}

/// Rounds towards the sign of `__direction`.
template <class _Format, class _Number>
unsigned short __rounded(_Number __number, double __direction) {
  const auto __value = __exactly(__number);
  const unsigned short __near = __rounded<_Format>(__number);
  if (!(__direction > 0 ? _Format::__widen(__near) < __value : _Format::__widen(__near) > __value))
    return __near;
  return (__direction > 0) == (__value > 0) ? __near + 1 : __near - 1;
}

/// The product is exact. An addend that is too small to change it must still break a tie.
inline double __short_fma(float __a, float __b, float __c) {
  const double __product = double(__a) * __b, __sum = __product + __c;
  const double __nudge = (__c > 0) == (__product > 0) ? 1 + 0x1p-40 : 1 - 0x1p-40;
  return __sum == __product && __c != 0 ? __sum * __nudge : __sum;
}

}  // namespace __kl_cpu
