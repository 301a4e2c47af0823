// The functions that CUDA adds to the C library's. Most of their float forms are computed in double.
#pragma once

#include "math.cuh"

namespace __kl_cpu {

constexpr double pi = 3.141592653589793;
constexpr double root_pi = 1.772453850905516;
constexpr double root_two = 1.4142135623730951;

/// One step of Halley's method towards the `x` at which erf exceeds its target by nothing.
inline double refine_erf_root(double x, double excess) {
  const double step = excess / (2 / root_pi * exp(-x * x));
  return x - step / (1 + x * step);
}

/// For |y| <= 1/2.
inline double central_erfinv(double y) {
  double x = root_pi / 2 * y * (1 + pi / 12 * y * y);
  for (int step = 0; step < 2; ++step) x = refine_erf_root(x, erf(x) - y);
  return x;
}

/// For y <= 1/2. The first guess, good to 3e-3, is 26.2.22 in Abramowitz and Stegun.
inline double tail_erfcinv(double y) {
  if (y == 0) return __builtin_inf();
  const double t = sqrt(2 * (log(2.0) - log(y)));
  double x = (t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))) / root_two;
  for (int step = 0; step < 3; ++step) x = refine_erf_root(x, y - erfc(x));
  return x;
}

/// The power series of I0 or I1, whose terms all have one sign.
inline double modified_bessel(int order, double x) {
  double term = order == 0 ? 1 : x / 2, sum = term;
  for (int k = 1; fabs(term) > fabs(sum) * 0x1p-56; ++k) sum += term *= x * x / (4.0 * k * (k + order));
  return sum;
}

}  // namespace __kl_cpu

inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
__KL_OVERLOAD1(rsqrt)

inline double rcbrt(double x) { return 1 / cbrt(x); }

inline double sinpi(double x) {
  const double turn = x - 2 * rint(x / 2);
  const double folded = fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn;
  return folded == 0 ? copysign(0.0, x) : sin(__kl_cpu::pi * folded);
}
inline double cospi(double x) { return sin(__kl_cpu::pi * (0.5 - fabs(x - 2 * rint(x / 2)))); }

inline double erfinv(double y) {
  return fabs(y) <= 0.5 ? __kl_cpu::central_erfinv(y) : copysign(__kl_cpu::tail_erfcinv(1 - fabs(y)), y);
}
inline double erfcinv(double y) { return y < 0.5 ? __kl_cpu::tail_erfcinv(y) : erfinv(1 - y); }

inline double erfcx(double x) {
  if (x < -27) return __builtin_inf();
  if (x < 25) {
    const double square = x * x;
    return exp(square) * erfc(x) * (1 + fma(x, x, -square));
  }
  double series = 1;
  for (int k = 15; k > 0; k -= 2) series = 1 - series * k / (2 * x * x);
  return series / __kl_cpu::root_pi / x;
}

inline double normcdf(double x) { return erfc(-x / __kl_cpu::root_two) / 2; }
inline double normcdfinv(double p) { return -__kl_cpu::root_two * erfcinv(2 * p); }
inline double cyl_bessel_i0(double x) { return __kl_cpu::modified_bessel(0, x); }
inline double cyl_bessel_i1(double x) { return __kl_cpu::modified_bessel(1, x); }

#define __KL_THROUGH_DOUBLE(name)                           \
  inline float name##f(float x) { return name(double(x)); } \
  __KL_OVERLOAD1(name)
__KL_THROUGH_DOUBLE(rcbrt)
__KL_THROUGH_DOUBLE(sinpi)
__KL_THROUGH_DOUBLE(cospi)
__KL_THROUGH_DOUBLE(erfinv)
__KL_THROUGH_DOUBLE(erfcinv)
__KL_THROUGH_DOUBLE(erfcx)
__KL_THROUGH_DOUBLE(normcdf)
__KL_THROUGH_DOUBLE(normcdfinv)
__KL_THROUGH_DOUBLE(cyl_bessel_i0)
__KL_THROUGH_DOUBLE(cyl_bessel_i1)

#define __KL_SPECIAL_FUNCTIONS_OF(T, f)                                                      \
  inline void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
  inline T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                                   \
  inline T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }                        \
  inline T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }         \
  inline T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                      \
  inline T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }
__KL_SPECIAL_FUNCTIONS_OF(double, )
__KL_SPECIAL_FUNCTIONS_OF(float, f)
inline void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

// The double forms of these are left out, since sources have variables called `y1` and `norm`.
extern "C" {
float j0f(float) noexcept;
float j1f(float) noexcept;
float jnf(int, float) noexcept;
float y0f(float) noexcept;
float y1f(float) noexcept;
float ynf(int, float) noexcept;
}
inline float normf(int count, const float* values) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += double(values[i]) * values[i];
  return sqrt(sum);
}
inline float rnormf(int count, const float* values) { return 1 / normf(count, values); }
