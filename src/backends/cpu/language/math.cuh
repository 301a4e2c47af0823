// The C library's mathematics, with C++'s overloads, and min, max and abs.
#pragma once

// __KL_VECTOR_MATH says what glibc's libmvec holds: 0 nothing, 1 five functions, 2 all that are marked here.
// glibc's own header tells GCC of them only under -ffast-math. Clang is told by -fveclib.
#define __KL_SIMD_0
#if __KL_VECTOR_MATH >= 1 && !defined(__clang__)
#define __KL_SIMD_1 __attribute__((simd("notinbranch")))
#else
#define __KL_SIMD_1
#endif
#if __KL_VECTOR_MATH >= 2
#define __KL_SIMD_2 __KL_SIMD_1
#else
#define __KL_SIMD_2
#endif

namespace __kl_cpu {

template <class T>
constexpr bool is_plain = !__is_class(T) && !__is_union(T) && !__is_enum(T);

template <class A, class B, bool = is_plain<A> && is_plain<B>, class = double>
struct Promotion {};
template <class A, class B>
struct Promotion<A, B, true, decltype(double(A()) * double(B()))> {
  typedef double type;
};
/// `double`, where both are plain numbers. A class such as __half converts to float instead.
template <class A, class B = A>
using __Promoted = typename Promotion<A, B>::type;

}  // namespace __kl_cpu

#define __KL_OVERLOAD1(name)                        \
  inline float name(float x) { return name##f(x); } \
  template <class T>                                \
  __kl_cpu::__Promoted<T> name(T x) {               \
    return name(double(x));                         \
  }
#define __KL_OVERLOAD2(name)                                    \
  inline float name(float x, float y) { return name##f(x, y); } \
  template <class A, class B>                                   \
  __kl_cpu::__Promoted<A, B> name(A x, B y) {                   \
    return name(double(x), double(y));                          \
  }
// The system's headers have the overloads of the C library's functions, and all that needs no vectors.
#ifdef __KL_HOSTED
#define __KL_STANDARD(...)
#else
#define __KL_STANDARD(...) __VA_ARGS__
#endif
#define __KL_LIBRARY1(name, level)                            \
  extern "C" __KL_SIMD_##level double name(double) noexcept;  \
  extern "C" __KL_SIMD_##level float name##f(float) noexcept; \
  __KL_STANDARD(__KL_OVERLOAD1(name))
#define __KL_LIBRARY2(name, level)                                   \
  extern "C" __KL_SIMD_##level double name(double, double) noexcept; \
  extern "C" __KL_SIMD_##level float name##f(float, float) noexcept; \
  __KL_STANDARD(__KL_OVERLOAD2(name))

__KL_LIBRARY1(sin, 1)
__KL_LIBRARY1(exp, 1)
__KL_LIBRARY1(log, 1)
__KL_LIBRARY2(pow, 1)
__KL_LIBRARY1(tan, 2)
__KL_LIBRARY1(asin, 2)
__KL_LIBRARY1(acos, 2)
__KL_LIBRARY1(atan, 2)
__KL_LIBRARY1(sinh, 2)
__KL_LIBRARY1(cosh, 2)
__KL_LIBRARY1(tanh, 2)
__KL_LIBRARY1(asinh, 2)
__KL_LIBRARY1(acosh, 2)
__KL_LIBRARY1(atanh, 2)
__KL_LIBRARY1(exp2, 2)
__KL_LIBRARY1(exp10, 2)
__KL_LIBRARY1(expm1, 2)
__KL_LIBRARY1(log2, 2)
__KL_LIBRARY1(log10, 2)
__KL_LIBRARY1(log1p, 2)
__KL_LIBRARY1(cbrt, 2)
__KL_LIBRARY1(erf, 2)
__KL_LIBRARY1(erfc, 2)
__KL_LIBRARY2(atan2, 2)
__KL_LIBRARY2(hypot, 2)
__KL_LIBRARY1(sqrt, 0)
__KL_LIBRARY1(fabs, 0)
__KL_LIBRARY1(floor, 0)
__KL_LIBRARY1(ceil, 0)
__KL_LIBRARY1(trunc, 0)
__KL_LIBRARY1(rint, 0)
__KL_LIBRARY1(nearbyint, 0)
__KL_LIBRARY1(logb, 0)
__KL_LIBRARY1(tgamma, 0)
__KL_LIBRARY1(lgamma, 0)
__KL_LIBRARY2(copysign, 0)
__KL_LIBRARY2(fmod, 0)
__KL_LIBRARY2(remainder, 0)
__KL_LIBRARY2(fdim, 0)
__KL_LIBRARY2(nextafter, 0)

#ifdef __KL_HOSTED
__KL_LIBRARY1(cos, 1)
#define __KL_REPLACING extern "C" inline __attribute__((gnu_inline, always_inline))
#else
#define __KL_REPLACING inline
#ifndef __clang__
extern "C" __KL_SIMD_1 double __builtin_cos(double) noexcept;
extern "C" __KL_SIMD_1 float __builtin_cosf(float) noexcept;
#endif
// Adding zero keeps the compiler from merging this and a sine into a call of sincos, which it cannot
// vectorise.
inline double cos(double x) { return __builtin_cos(x + 0.0); }
inline float cosf(float x) { return __builtin_cosf(x + 0.0f); }
__KL_OVERLOAD1(cos)
#endif

// The library's forms of these three are calls that do not vectorise.
__KL_REPLACING double round(double x) noexcept { return trunc(x + copysign(0x1.fffffffffffffp-2, x)); }
__KL_REPLACING float roundf(float x) noexcept { return truncf(x + copysignf(0x1.fffffep-2f, x)); }
__KL_REPLACING double fmin(double x, double y) noexcept { return (x < y) | (y != y) ? x : y; }
__KL_REPLACING float fminf(float x, float y) noexcept { return (x < y) | (y != y) ? x : y; }
__KL_REPLACING double fmax(double x, double y) noexcept { return (x > y) | (y != y) ? x : y; }
__KL_REPLACING float fmaxf(float x, float y) noexcept { return (x > y) | (y != y) ? x : y; }
#ifndef __KL_HOSTED
__KL_OVERLOAD1(round)
__KL_OVERLOAD2(fmin)
__KL_OVERLOAD2(fmax)

namespace __kl_cpu {

/// The C library gets a local to write to, since a checked launch would not see its store.
template <class Function, class Out, class... In>
auto __through(Function function, Out* out, In... in) {
  Out second = 0;
  const auto first = function(in..., &second);
  *out = second;
  return first;
}

}  // namespace __kl_cpu

#define __KL_FUNCTIONS_OF(T, f)                                                                     \
  extern "C" {                                                                                      \
  T fma##f(T, T, T) noexcept;                                                                       \
  T ldexp##f(T, int) noexcept;                                                                      \
  T scalbn##f(T, int) noexcept;                                                                     \
  T scalbln##f(T, long) noexcept;                                                                   \
  T __kl_frexp##f(T, int*) noexcept asm("frexp" #f);                                                \
  T __kl_modf##f(T, T*) noexcept asm("modf" #f);                                                    \
  T __kl_remquo##f(T, T, int*) noexcept asm("remquo" #f);                                           \
  T nan##f(const char*) noexcept;                                                                   \
  int ilogb##f(T) noexcept;                                                                         \
  long lrint##f(T) noexcept;                                                                        \
  long lround##f(T) noexcept;                                                                       \
  long long llrint##f(T) noexcept;                                                                  \
  long long llround##f(T) noexcept;                                                                 \
  }                                                                                                 \
  inline T frexp##f(T x, int* exponent) { return __kl_cpu::__through(__kl_frexp##f, exponent, x); } \
  inline T modf##f(T x, T* whole) { return __kl_cpu::__through(__kl_modf##f, whole, x); }           \
  inline T remquo##f(T x, T y, int* quotient) {                                                     \
    return __kl_cpu::__through(__kl_remquo##f, quotient, x, y);                                     \
  }                                                                                                 \
  inline void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }              \
  inline bool isnan(T x) { return x != x; }                                                         \
  inline bool isinf(T x) { return fabs(x) == __builtin_inf##f(); }                                  \
  inline bool isfinite(T x) { return fabs(x) < __builtin_inf##f(); }                                \
  inline bool signbit(T x) { return copysign(T(1), x) < 0; }                                        \
  inline T abs(T x) { return fabs(x); }
__KL_FUNCTIONS_OF(double, )
__KL_FUNCTIONS_OF(float, f)

inline float pow(float x, int y) { return powf(x, float(y)); }
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
template <class A, class B, class C>
__kl_cpu::__Promoted<__kl_cpu::__Promoted<A, B>, C> fma(A x, B y, C z) {
  return fma(double(x), double(y), double(z));
}
inline float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
inline float scalbn(float x, int exponent) { return scalbnf(x, exponent); }
inline float frexp(float x, int* exponent) { return frexpf(x, exponent); }
inline float modf(float x, float* whole) { return modff(x, whole); }
inline float remquo(float x, float y, int* quotient) { return remquof(x, y, quotient); }
#endif
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

#define __KL_MIN_MAX(Result, A, B)                                      \
  inline Result min(A x, B y) { return (Result)x < (Result)y ? x : y; } \
  inline Result max(A x, B y) { return (Result)x < (Result)y ? y : x; }
#define __KL_INTEGER_FUNCTIONS(T)                  \
  __KL_MIN_MAX(T, T, T)                            \
  __KL_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  __KL_MIN_MAX(unsigned T, T, unsigned T)          \
  __KL_MIN_MAX(unsigned T, unsigned T, T)          \
  __KL_STANDARD(inline T abs(T x) { return x < 0 ? -static_cast<unsigned T>(x) : x; })
__KL_INTEGER_FUNCTIONS(int)
__KL_INTEGER_FUNCTIONS(long)
__KL_INTEGER_FUNCTIONS(long long)

inline float min(float x, float y) { return fminf(x, y); }
inline float max(float x, float y) { return fmaxf(x, y); }
inline double min(double x, double y) { return fmin(x, y); }
inline double max(double x, double y) { return fmax(x, y); }
inline double min(float x, double y) { return fmin(x, y); }
inline double min(double x, float y) { return fmin(x, y); }
inline double max(float x, double y) { return fmax(x, y); }
inline double max(double x, float y) { return fmax(x, y); }
inline unsigned umin(unsigned x, unsigned y) { return min(x, y); }
inline unsigned umax(unsigned x, unsigned y) { return max(x, y); }
inline long long llmin(long long x, long long y) { return min(x, y); }
inline long long llmax(long long x, long long y) { return max(x, y); }
inline unsigned long long ullmin(unsigned long long x, unsigned long long y) { return min(x, y); }
inline unsigned long long ullmax(unsigned long long x, unsigned long long y) { return max(x, y); }
#ifndef __KL_HOSTED
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }
#endif
