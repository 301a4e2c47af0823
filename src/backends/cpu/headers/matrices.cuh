// <mma.h>: a warp's products of small matrices. It comes after the user's macros, so its own names are
// reserved.
//
// A lane has a patch of the accumulator, and all the rows of A and the columns of B that the patch needs. So
// a product takes no values from other lanes.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision {
struct tf32;
}

template <class, class>
constexpr bool __is = false;
template <class _Type>
constexpr bool __is<_Type, _Type> = true;
template <class _Type>
struct __Stored : __kl_cpu::Identity<_Type> {};
template <>
struct __Stored<precision::tf32> : __kl_cpu::Identity<float> {};
template <class _Type>
struct __Summed : __kl_cpu::Identity<_Type> {};
template <>
struct __Summed<half> : __kl_cpu::Identity<float> {};
template <>
struct __Summed<int> : __kl_cpu::Identity<long long> {};

template <class _Use, int __m, int __n, int __k, class _Type, class _Layout = void>
struct fragment {
  typedef typename __Stored<_Type>::type element_type, storage_element_type;
  /// The patch has this many rows and columns of the accumulator's.
  static constexpr int __high = __m * __n >= 256 ? 2 : 1, __wide = __m * __n / 32 / __high;
  static constexpr int __rows = __is<_Use, matrix_b> ? __k : __high,
                       __columns = __is<_Use, matrix_a> ? __k : __wide;
  static constexpr int num_elements = __rows * __columns, num_storage_elements = num_elements;

  element_type x[num_elements];

  /// Calls `__visit(position in x, position in memory)` for each of the lane's elements.
  template <class _Visit>
  static void __walk(unsigned __leading, bool __by_columns, _Visit __visit) {
    // The warp's lanes may have written the memory, or may be about to.
    __syncwarp();
    const int __lane = __kl_cpu::__lane_id(), __across = __n / __wide;
    const size_t __top = __is<_Use, matrix_b> ? 0 : __lane / __across * __high;
    const size_t __left = __is<_Use, matrix_a> ? 0 : __lane % __across * __wide;
    for (int __row = 0; __row < __rows; ++__row) {
      for (int __column = 0; __column < __columns; ++__column) {
        __visit(__row * __columns + __column, __by_columns ? (__left + __column) * __leading + __top + __row
                                                           : (__top + __row) * __leading + __left + __column);
      }
    }
    __syncwarp();
  }
};

#define __KL_SHAPE int __m, int __n, int __k

template <class _Use, __KL_SHAPE, class _Type, class _Layout>
void fill_fragment(fragment<_Use, __m, __n, __k, _Type, _Layout>& __to,
                   typename __Stored<_Type>::type __value) {
  for (auto& __each : __to.x) __each = __value;
}

template <class _Use, __KL_SHAPE, class _Type, class _Layout>
void load_matrix_sync(fragment<_Use, __m, __n, __k, _Type, _Layout>& __to,
                      const typename __Stored<_Type>::type* __from, unsigned __leading,
                      layout_t __layout = __is<_Layout, col_major> ? mem_col_major : mem_row_major) {
  __to.__walk(__leading, __layout == mem_col_major,
              [&](int __own, size_t __at) { __to.x[__own] = __from[__at]; });
}

template <__KL_SHAPE, class _Type>
void store_matrix_sync(_Type* __to, const fragment<accumulator, __m, __n, __k, _Type>& __from,
                       unsigned __leading, layout_t __layout) {
  __from.__walk(__leading, __layout == mem_col_major,
                [&](int __own, size_t __at) { __to[__at] = __from.x[__own]; });
}

/// Rounds to 10 bits after the point, and a half away from zero.
inline float __float_to_tf32(float __value) {
  return __value != __value ? __value : __uint_as_float((__float_as_uint(__value) + 0x1000) & ~0x1fffu);
}

template <__KL_SHAPE, class _Out, class _Factor, class _First, class _Second, class _In>
void mma_sync(fragment<accumulator, __m, __n, __k, _Out>& __out,
              const fragment<matrix_a, __m, __n, __k, _Factor, _First>& __a,
              const fragment<matrix_b, __m, __n, __k, _Factor, _Second>& __b,
              const fragment<accumulator, __m, __n, __k, _In>& __in, bool __saturates = false) {
  typedef typename __Summed<_Out>::type _Sum;
  const auto __factor = [](auto __value) {
    if constexpr (__is<_Factor, precision::tf32>)
      __value = __uint_as_float(__float_as_uint(__value) & ~0x1fffu);
    return _Sum(__value);
  };
  constexpr int __wide = fragment<accumulator, __m, __n, __k, _Out>::__wide;
  _Sum __left[sizeof __a.x / sizeof *__a.x], __right[sizeof __b.x / sizeof *__b.x];
  for (int __at = 0; __at < __a.num_elements; ++__at) __left[__at] = __factor(__a.x[__at]);
  for (int __at = 0; __at < __b.num_elements; ++__at) __right[__at] = __factor(__b.x[__at]);
  for (int __at = 0; __at < __out.num_elements; ++__at) {
    _Sum __sum = _Sum(__in.x[__at]);
    for (int __inner = 0; __inner < __k; ++__inner)
      __sum += __left[__at / __wide * __k + __inner] * __right[__inner * __wide + __at % __wide];
    if constexpr (__is<_Out, int>) __sum = __saturates ? __kl_cpu::__clamped<int>(__sum) : __sum;
    __out.x[__at] = _Out(__sum);
  }
}

}  // namespace nvcuda::wmma
