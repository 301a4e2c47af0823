// <cuComplex.h>.
#pragma once

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __KL_COMPLEX(C, T, f)                                                             \
  inline C make_##C(T __x, T __y) { return {__x, __y}; }                                  \
  inline T cuCreal##f(C __a) { return __a.x; }                                            \
  inline T cuCimag##f(C __a) { return __a.y; }                                            \
  inline T cuCabs##f(C __a) { return hypot(__a.x, __a.y); }                               \
  inline C cuConj##f(C __a) { return {__a.x, -__a.y}; }                                   \
  inline C cuCadd##f(C __a, C __b) { return {__a.x + __b.x, __a.y + __b.y}; }             \
  inline C cuCsub##f(C __a, C __b) { return {__a.x - __b.x, __a.y - __b.y}; }             \
  inline C cuCmul##f(C __a, C __b) {                                                      \
    return {__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x};                \
  }                                                                                       \
  inline C cuCfma##f(C __a, C __b, C __c) { return cuCadd##f(cuCmul##f(__a, __b), __c); } \
  inline C cuCdiv##f(C __a, C __b) {                                                      \
    const T __size = cuCabs##f(__b);                                                      \
    const C __turned = cuCmul##f(__a, {__b.x / __size, -__b.y / __size});                 \
    return {__turned.x / __size, __turned.y / __size};                                    \
  }
__KL_COMPLEX(cuFloatComplex, float, f)
__KL_COMPLEX(cuDoubleComplex, double, )

inline cuComplex make_cuComplex(float __x, float __y) { return {__x, __y}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex __a) { return {__a.x, __a.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex __a) { return {float(__a.x), float(__a.y)}; }
