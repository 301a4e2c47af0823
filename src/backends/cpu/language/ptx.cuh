// What the C++ that stands for inline PTX calls; see ptx/meanings.cpp in the library. That comes after the
// user's macros, so these names are reserved.
#pragma once

#include "float_intrinsics.cuh"
#include "synchronization.cuh"

namespace __kl_cpu {

typedef signed char __s8;
typedef short __s16;
typedef int __s32;
typedef long long __s64;
typedef __int128 __s128;
typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned __u32;
typedef unsigned long long __u64;
typedef unsigned __int128 __u128;

template <class T>
constexpr bool is_real = T(0.5) != 0;

template <class T>
__u64 __to_word(T value) {
  return to_bits(value);
}
template <class T>
T __from_word(__u64 word) {
  T value;
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}
template <class T>
void __assign(T& place, __u64 word) {
  place = __from_word<T>(word);
}
template <class T>
void __assign(volatile T& place, __u64 word) {
  place = __from_word<T>(word);
}

template <int bits, class T>
__u128 __low(T value) {
  return __u128(value) & ~(~__u128(0) << bits);
}

template <class T>
T __magnitude(T value) {
  return value <= 0 ? 0 - value : value;
}

template <class T>
T __flushed(T value) {
  return __magnitude(value) < T(sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022) ? value * 0 : value;
}

/// A whole number as a `To`, or the nearest that there is.
template <class To, class From>
To __whole(From value) {
  if constexpr (is_real<To>) {
    return value;
  } else {
    return __saturated<To>(value);
  }
}

/// Within an integer's range, or for a real from 0 to 1.
template <class To, class From>
To __clamped(From value) {
  if constexpr (is_real<To>) {
    return value > 1 ? 1 : value > 0 ? value : 0;
  } else {
    constexpr __s128 most = (__s128(1) << (8 * sizeof(To) - (To(-1) < 0))) - 1,
                     least = To(-1) < 0 ? ~most : 0;
    return value > most ? most : value < least ? least : value;
  }
}

/// `length` bits from `first` on. Past those that `value` has, a signed one repeats the field's last.
template <class T>
T __field(T value, unsigned first, unsigned length) {
  constexpr unsigned bits = 8 * sizeof(T);
  if (length == 0) return 0;
  const __s128 rest = __s128(value) >> (first < bits ? first : bits);
  const unsigned spare = 128 - (length < bits ? length : bits);
  return T(-1) < 0 ? T(__s128(__u128(rest) << spare) >> spare) : T(__u128(rest) << spare >> spare);
}

template <class T>
T __with_field(T field, T value, unsigned first, unsigned length) {
  if (first >= 8 * sizeof(T)) return value;
  const T mask = (length < 8 * sizeof(T) ? (T(1) << length) - 1 : ~T(0)) << first;
  return (value & ~mask) | (field << first & mask);
}

/// Each bit is that of `table` which the operands' bits number.
template <class T>
T __by_table(T a, T b, T c, T table) {
  T result = 0;
  for (int row = 0; row < 8; ++row)
    result |= table >> row & 1 ? (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) : 0;
  return result;
}

/// As `__byte_perm`, but a selector's top bit asks for the byte's sign.
template <class T>
T __permuted(T low, T high, T selector) {
  T result = 0;
  for (int at = 0; at < 4; ++at, selector >>= 4) {
    const __s8 byte = (__u64(high) << 32 | low) >> 8 * (selector & 7);
    result |= T(__u8(selector & 8 ? byte >> 7 : byte)) << 8 * at;
  }
  return result;
}

template <class A, class B>
unsigned __dot_of_bytes(A a, B b) {
  unsigned sum = 0;
  for (unsigned at = 0; at < 32; at += 8) sum += __field(a, at, 8) * __field(b, at, 8);
  return sum;
}

inline unsigned __lane_id() { return lane(); }

/// `limits` has the last lane that may be read, and above it the bits that number a segment.
template <class T>
T __shuffled(char way, T value, int by, int limits, unsigned mask, bool& is_in_range) {
  const int own = lane(), segment = limits >> 8 & 31, first = own & segment;
  const int limit = first | (limits & 31 & ~segment);
  by &= 31;
  int source = first | (by & ~segment);
  if (way == 'u') source = own - by;
  if (way == 'd') source = own + by;
  if (way == 'x') source = own ^ by;
  is_in_range = way == 'u' ? source >= limit : source <= limit;
  return shuffle(mask, value, is_in_range ? source : own);
}

}  // namespace __kl_cpu
