// The part of <cublas_v2.h> that factors and solves batches of matrices, on LAPACK.
#pragma once

namespace __kl::blas {

/// LAPACK takes the length of each letter after its other arguments.
inline const void* const letter = reinterpret_cast<const void*>(1);

/// Factors with no exchange of rows, which LAPACK does not offer. It gives what LAPACK's `info` would.
template <class _Type>
int factor_in_order(int __rows, int __columns, _Type* __a, long __lda) {
  for (int __k = 0; __k < __rows && __k < __columns; ++__k) {
    const _Type __pivot = __a[__k + __k * __lda];
    if (__pivot == _Type()) return __k + 1;
    for (int __i = __k + 1; __i < __rows; ++__i) __a[__i + __k * __lda] /= __pivot;
    for (int __j = __k + 1; __j < __columns; ++__j) {
      for (int __i = __k + 1; __i < __rows; ++__i)
        __a[__i + __j * __lda] -= __a[__i + __k * __lda] * __a[__k + __j * __lda];
    }
  }
  return 0;
}

/// Calls `__work(index, now)` for each of a batch, in the stream's order. `now` is a handle that does not
/// queue.
template <class _Work>
Status each(cublasHandle_t __h, bool __is_valid, int __count, _Work __work) {
  if (__h == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!__is_valid || __count < 0) return CUBLAS_STATUS_INVALID_VALUE;
  const auto __all = [=] {
    cublasContext __now = {};
    for (long __at = 0; __at < __count; ++__at) __work(__at, &__now);
  };
  return enqueue(__h->__stream, nullptr, __all) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// The exchanges of rows for one matrix of a batch. Null stands for none.
inline std::vector<int> pivots_of(const int* __all, long __at, int __n) {
  std::vector<int> __own(__n);
  for (int __row = 0; __row < __n; ++__row) __own[__row] = __all ? __all[__at * __n + __row] : __row + 1;
  return __own;
}

}  // namespace __kl::blas

// clang-format off
#define __KL_BATCH(name, parameters, is_valid, ...) \
  inline cublasStatus_t name parameters { \
    using namespace __kl::blas; \
    return each(__h, is_valid, __count, [=](long __at, cublasHandle_t __now) { __VA_ARGS__; }); \
  }
#define __KL_BATCHES(P, p, T, Number) \
  __KL_BATCH(cublas##P##getrfBatched, (cublasHandle_t __h, int __n, T* const* __a, int __lda, int* __pivots, int* __info, int __count), \
    holds(__lda, __n, __n), \
    int __failed = 0; \
    if (__pivots) run(__now, #p "getrf_", true, 1, __pivots, __n, __n, __a[__at], __lda, __pivots + __at * __n, &__failed); \
    else __failed = factor_in_order(__n, __n, (Number*)__a[__at], __lda); \
    if (__info) __kl_note_written(__info), __info[__at] = __failed) \
  __KL_BATCH(cublas##P##getrsBatched, (cublasHandle_t __h, cublasOperation_t __ta, int __n, int __sides, const T* const* __a, int __lda, \
      const int* __pivots, T* const* __b, int __ldb, int* __info, int __count), \
    (*__info = 0, holds(__lda, __n, __n) && holds(__ldb, __n, __sides)), \
    int __failed; \
    run(__now, #p "getrs_", true, 1, nullptr, __ta, __n, __sides, __a[__at], __lda, pivots_of(__pivots, __at, __n).data(), __b[__at], __ldb, &__failed, letter)) \
  __KL_BATCH(cublas##P##getriBatched, (cublasHandle_t __h, int __n, const T* const* __a, int __lda, const int* __pivots, T* const* __c, \
      int __ldc, int* __info, int __count), \
    holds(__lda, __n, __n) && holds(__ldc, __n, __n), \
    copy(__n, __n, sizeof(T), __a[__at], __lda, __c[__at], __ldc, 0); \
    run(__now, #p "getri_", true, 1, __info, __n, __c[__at], __ldc, pivots_of(__pivots, __at, __n).data(), \
        std::vector<T>(__n + 1).data(), __n + 1, __info + __at)) \
  __KL_BATCH(cublas##P##gelsBatched, (cublasHandle_t __h, cublasOperation_t __ta, int __m, int __n, int __sides, T* const* __a, int __lda, \
      T* const* __c, int __ldc, int* __info, int* __each_info, int __count), \
    (*__info = 0, __ta == CUBLAS_OP_N && __m >= __n && holds(__lda, __m, __n) && holds(__ldc, __m, __sides)), \
    int __failed, __room = 2 * (__n + __sides) + 1; \
    run(__now, #p "gels_", true, 1, __each_info, __ta, __m, __n, __sides, __a[__at], __lda, __c[__at], __ldc, \
        std::vector<T>(__room).data(), __room, __each_info ? __each_info + __at : &__failed, letter))
// clang-format on
__KL_BATCHES(S, s, float, float)
__KL_BATCHES(D, d, double, double)
__KL_BATCHES(C, c, cuComplex, _Complex float)
__KL_BATCHES(Z, z, cuDoubleComplex, _Complex double)
