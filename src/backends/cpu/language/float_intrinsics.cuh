// Fast functions, casts of bits, and arithmetic and conversions with a stated rounding.
#pragma once

#include "math.cuh"

inline float __sinf(float x) noexcept { return sinf(x); }
inline float __cosf(float x) noexcept { return cosf(x); }
inline float __tanf(float x) noexcept { return tanf(x); }
inline float __tanhf(float x) noexcept { return tanhf(x); }
inline float __expf(float x) noexcept { return expf(x); }
inline float __exp10f(float x) noexcept { return exp10f(x); }
inline float __logf(float x) noexcept { return logf(x); }
inline float __log2f(float x) noexcept { return log2f(x); }
inline float __log10f(float x) noexcept { return log10f(x); }
inline float __powf(float x, float y) noexcept { return powf(x, y); }
inline void __sincosf(float x, float* sine, float* cosine) noexcept { sincosf(x, sine, cosine); }
inline float __fdividef(float x, float y) { return x / y; }
inline float fdividef(float x, float y) { return x / y; }
inline float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(static_cast<unsigned long long>(high) << 32 | unsigned(low));
}
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }

namespace __kl_cpu {

int set_rounding(int mode) noexcept asm("fesetround");

/// Stops the compiler from moving the making or the use of `value` across this point, or contracting the two.
template <class T>
void pin(T& value) {
  asm volatile("" : "+m"(value) : : "memory");
}

/// `compute(operands...)` in one of <fenv.h>'s modes.
template <class Result, int mode, class Compute, class... Operands>
Result rounded(Compute compute, Operands... operands) {
  if (mode != __KL_NEAREST) set_rounding(mode);
  (pin(operands), ...);
  Result result = compute(operands...);
  pin(result);
  if (mode != __KL_NEAREST) set_rounding(__KL_NEAREST);
  return result;
}

/// A whole number held to the range of `Integer`. NaN becomes what it does on a GPU.
template <class Integer, class Real>
__attribute__((always_inline, no_sanitize("float-cast-overflow"))) inline Integer __saturated(Real x) {
  constexpr bool is_signed = Integer(-1) < 0;
  constexpr Integer top_bit = Integer(1ULL << (8 * sizeof(Integer) - 1));
  constexpr Integer low = is_signed ? top_bit : 0, high = ~low;
  if (x != x) return sizeof(Integer) == 8 || sizeof(Real) == 8 ? top_bit : 0;
  return x <= Real(low) ? low : x >= Real(high) ? high : Integer(x);
}

}  // namespace __kl_cpu

// These are templates so that their bodies are compiled only where they are used.
#define __KL_ROUNDED(name, rounding, Result, parameters, expression, ...)                                \
  template <int mode = rounding>                                                                         \
  Result name parameters {                                                                               \
    return __kl_cpu::rounded<Result, mode>([] parameters -> Result { return expression; }, __VA_ARGS__); \
  }
#define __KL_ROUNDINGS(name, ...)                    \
  __KL_ROUNDED(name##_rn, __KL_NEAREST, __VA_ARGS__) \
  __KL_ROUNDED(name##_rz, __KL_TO_ZERO, __VA_ARGS__) \
  __KL_ROUNDED(name##_ru, __KL_UPWARD, __VA_ARGS__)  \
  __KL_ROUNDED(name##_rd, __KL_DOWNWARD, __VA_ARGS__)

#define __KL_ARITHMETIC(prefix, T)                        \
  __KL_ROUNDINGS(prefix##add, T, (T x, T y), x + y, x, y) \
  __KL_ROUNDINGS(prefix##sub, T, (T x, T y), x - y, x, y) \
  __KL_ROUNDINGS(prefix##mul, T, (T x, T y), x* y, x, y)  \
  __KL_ROUNDINGS(prefix##div, T, (T x, T y), x / y, x, y) \
  __KL_ROUNDINGS(prefix##rcp, T, (T x), 1 / x, x)         \
  __KL_ROUNDINGS(prefix##sqrt, T, (T x), sqrt(x), x)
__KL_ARITHMETIC(__f, float)
__KL_ARITHMETIC(__d, double)
__KL_ROUNDINGS(__fmaf, float, (float x, float y, float z), fmaf(x, y, z), x, y, z)
__KL_ROUNDINGS(__fma, double, (double x, double y, double z), fma(x, y, z), x, y, z)
__KL_ROUNDINGS(__double2float, float, (double x), x, x)
__KL_ROUNDINGS(__int2float, float, (int x), x, x)
__KL_ROUNDINGS(__uint2float, float, (unsigned x), x, x)
__KL_ROUNDINGS(__ll2float, float, (long long x), x, x)
__KL_ROUNDINGS(__ull2float, float, (unsigned long long x), x, x)
__KL_ROUNDINGS(__ll2double, double, (long long x), x, x)
__KL_ROUNDINGS(__ull2double, double, (unsigned long long x), x, x)

#define __KL_TO_INTEGER(name, Integer, Real, whole)    \
  template <class _Result = Integer>                   \
  _Result name(Real __x) {                             \
    return __kl_cpu::__saturated<_Result>(whole(__x)); \
  }
#define __KL_TO_INTEGERS(name, Integer, Real)      \
  __KL_TO_INTEGER(name##_rn, Integer, Real, rint)  \
  __KL_TO_INTEGER(name##_rz, Integer, Real, trunc) \
  __KL_TO_INTEGER(name##_ru, Integer, Real, ceil)  \
  __KL_TO_INTEGER(name##_rd, Integer, Real, floor)
__KL_TO_INTEGERS(__float2int, int, float)
__KL_TO_INTEGERS(__float2uint, unsigned, float)
__KL_TO_INTEGERS(__float2ll, long long, float)
__KL_TO_INTEGERS(__float2ull, unsigned long long, float)
__KL_TO_INTEGERS(__double2int, int, double)
__KL_TO_INTEGERS(__double2uint, unsigned, double)
__KL_TO_INTEGERS(__double2ll, long long, double)
__KL_TO_INTEGERS(__double2ull, unsigned long long, double)
