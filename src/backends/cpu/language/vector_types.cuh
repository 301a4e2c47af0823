#pragma once

#define __KL_VECTOR4(name, T, alignment) \
  struct alignas(alignment) name {       \
    T x, y, z, w;                        \
  };                                     \
  constexpr name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define __KL_VECTORS(name, T)                                           \
  struct name##1 { T x; };                                              \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                    \
  struct name##3 { T x, y, z; };                                        \
  constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  __KL_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define __KL_WIDE_VECTORS(name, T) \
  __KL_VECTORS(name, T)            \
  __KL_VECTOR4(name##4_16a, T, 16) \
  __KL_VECTOR4(name##4_32a, T, 32)

__KL_VECTORS(char, signed char)
__KL_VECTORS(uchar, unsigned char)
__KL_VECTORS(short, short)
__KL_VECTORS(ushort, unsigned short)
__KL_VECTORS(int, int)
__KL_VECTORS(uint, unsigned)
__KL_VECTORS(float, float)
__KL_WIDE_VECTORS(long, long)
__KL_WIDE_VECTORS(ulong, unsigned long)
__KL_WIDE_VECTORS(longlong, long long)
__KL_WIDE_VECTORS(ulonglong, unsigned long long)
__KL_WIDE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
