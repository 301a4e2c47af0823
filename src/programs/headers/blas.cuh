// <cublas_v2.h>: the common calls, on OpenBLAS.
#pragma once
#define CUBLAS_API_H_
#define CUBLAS_V2_H_

#include <__kl_library.h>

extern "C++" {
// clang-format off
enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED = 3, CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_ARCH_MISMATCH, CUBLAS_STATUS_MAPPING_ERROR = 11, CUBLAS_STATUS_EXECUTION_FAILED = 13,
  CUBLAS_STATUS_INTERNAL_ERROR, CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_LICENSE_ERROR
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
// clang-format on

typedef struct cublasContext {
  cudaStream_t __stream;
  cublasPointerMode_t __pointers;
}* cublasHandle_t;

namespace __kl::blas {

typedef cublasStatus_t Status;

/// A factor, which is read at once from the host, or from the device when its turn comes.
template <class _Type>
struct Factor {
  Factor(cublasHandle_t __handle, const _Type* __given)
      : __later(__handle && __handle->__pointers == CUBLAS_POINTER_MODE_DEVICE ? __given : nullptr),
        __value(*__given) {}
  const _Type* __later;
  _Type __value;
};

// Fortran takes everything by its address. `__at` is the place in a batch.
template <class _Type>
struct Strided {
  _Type* __first;
  long long __step;
};
template <class _Type>
struct Listed {
  _Type* const* __list;
};
/// An output beside a routine's first. It may be null.
struct Written {
  const void* __first;
};
inline const void* address_of(const Written& __it, int) {
  if (__it.__first) __kl_note_written(__it.__first);
  return __it.__first;
}
inline const void* address_of(const int& __number, int) { return &__number; }
inline const void* address_of(const cublasOperation_t& __it, int) { return &"NTC"[__it]; }
inline const void* address_of(const cublasFillMode_t& __it, int) { return &"LU"[__it]; }
inline const void* address_of(const cublasDiagType_t& __it, int) { return &"NU"[__it]; }
inline const void* address_of(const cublasSideMode_t& __it, int) { return &"LR"[__it]; }
inline const void* address_of(const void* __pointer, int) { return __pointer; }
template <class _Type>
const void* address_of(const Factor<_Type>& __it, int) {
  return __it.__later ? __it.__later : &__it.__value;
}
template <class _Type>
const void* address_of(const Strided<_Type>& __it, int __at) {
  return __it.__first + __at * __it.__step;
}
template <class _Type>
const void* address_of(const Listed<_Type>& __it, int __at) {
  __kl_note_written(std::is_const<_Type>::value ? (const void*)__it.__list : __it.__list[__at]);
  return __it.__list[__at];
}

/// Calls a routine `__count` times. It writes `__output`, or gives a `_Result` that goes there.
template <class _Result = void, class... _Arguments>
Status run(cublasHandle_t __handle, const char* __name, bool __is_valid, int __count, void* __output,
           _Arguments... __arguments) {
  void* const __routine = __handle ? __kl_blas(__name) : nullptr;
  if (__routine == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!__is_valid) return CUBLAS_STATUS_INVALID_VALUE;
  const auto __work = [=] {
    for (int __at = 0; __at < __count; ++__at) {
      const auto __call = (_Result(*)(decltype(address_of(__arguments, 0))...))__routine;
      if constexpr (std::is_void<_Result>::value) {
        __call(address_of(__arguments, __at)...);
      } else {
        *static_cast<_Result*>(__output) = __call(address_of(__arguments, __at)...);
      }
    }
  };
  return enqueue(__handle->__stream, __output, __work) ? CUBLAS_STATUS_SUCCESS
                                                       : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// Whether columns that lie `__leading` apart hold a matrix that is `__rows` by `__columns` after
/// `__operation`.
inline bool holds(int __leading, int __rows, int __columns, cublasOperation_t __operation = CUBLAS_OP_N) {
  return __rows >= 0 && __columns >= 0 && __leading >= 1 &&
         __leading >= (__operation == CUBLAS_OP_N ? __rows : __columns);
}

inline Status copy(int __rows, int __columns, int __size, const void* __from, int __from_step, void* __to,
                   int __to_step, cudaStream_t __stream) {
  if (__rows < 0 || __columns < 0 || __size <= 0 || __from_step <= 0 || __to_step <= 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  const size_t __unit = __size;
  return cudaMemcpy2DAsync(__to, __to_step * __unit, __from, __from_step * __unit, __rows * __unit, __columns,
                           cudaMemcpyDefault, __stream) == cudaSuccess
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace __kl::blas

inline cublasStatus_t cublasCreate(cublasHandle_t* __handle) {
  if (__kl_blas("sgemm_") == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  *__handle = new cublasContext();
  return CUBLAS_STATUS_SUCCESS;
}
#define __KL_ON_HANDLE(name, action, ...)                              \
  inline cublasStatus_t name(cublasHandle_t __handle, ##__VA_ARGS__) { \
    if (__handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;     \
    action;                                                            \
    return CUBLAS_STATUS_SUCCESS;                                      \
  }
__KL_ON_HANDLE(cublasDestroy, delete __handle)
__KL_ON_HANDLE(cublasSetStream, __handle->__stream = __stream, cudaStream_t __stream)
__KL_ON_HANDLE(cublasGetStream, *__stream = __handle->__stream, cudaStream_t* __stream)
__KL_ON_HANDLE(cublasSetPointerMode, __handle->__pointers = __mode, cublasPointerMode_t __mode)
__KL_ON_HANDLE(cublasGetVersion, *__version = 130000, int* __version)
// Each mode only allows less accuracy.
__KL_ON_HANDLE(cublasSetMathMode, , cublasMath_t)
__KL_ON_HANDLE(cublasSetWorkspace, , void*, size_t)
#define cublasCreate_v2 cublasCreate
#define cublasDestroy_v2 cublasDestroy

inline const char* cublasGetStatusString(cublasStatus_t __status) {
  if (__status == CUBLAS_STATUS_SUCCESS) return "success";
  if (__status == CUBLAS_STATUS_NOT_INITIALIZED) return "the library was not initialized";
  return __status == CUBLAS_STATUS_INVALID_VALUE ? "an argument is invalid" : "the call failed";
}

#define __KL_TRANSFERS(verb, ending, ...)                                                               \
  inline cublasStatus_t cublas##verb##Matrix##ending(int __rows, int __columns, int __size,             \
                                                     const void* __from, int __from_step, void* __to,   \
                                                     int __to_step, cudaStream_t __stream = 0) {        \
    return __kl::blas::copy(__rows, __columns, __size, __from, __from_step, __to, __to_step, __stream); \
  }                                                                                                     \
  inline cublasStatus_t cublas##verb##Vector##ending(int __count, int __size, const void* __from,       \
                                                     int __from_step, void* __to, int __to_step,        \
                                                     cudaStream_t __stream = 0) {                       \
    return __kl::blas::copy(1, __count, __size, __from, __from_step, __to, __to_step, __stream);        \
  }
__KL_TRANSFERS(Set, )
__KL_TRANSFERS(Get, )
__KL_TRANSFERS(Set, Async)
__KL_TRANSFERS(Get, Async)

// clang-format off
#define __KL_ROUTINE(name, parameters, Result, ...)        \
  inline cublasStatus_t name parameters {                  \
    using namespace __kl::blas;                            \
    return run<Result>(__h, __VA_ARGS__);                  \
  }                                                        \
  inline cublasStatus_t name##_v2 parameters { using namespace __kl::blas; return run<Result>(__h, __VA_ARGS__); }
#define __KL_FACTOR(name) Factor(__h, name)
#define __KL_GEMM_SIZES cublasHandle_t __h, cublasOperation_t __ta, cublasOperation_t __tb, int __m, int __n, int __k
#define __KL_GEMM_FITS holds(__lda, __m, __k, __ta) && holds(__ldb, __k, __n, __tb) && holds(__ldc, __m, __n)

#define __KL_BLAS(P, p, T) \
  __KL_ROUTINE(cublas##P##axpy, (cublasHandle_t __h, int __n, const T* __alpha, const T* __x, int __incx, T* __y, int __incy), \
    void, #p "axpy_", true, 1, __y, __n, __KL_FACTOR(__alpha), __x, __incx, __y, __incy) \
  __KL_ROUTINE(cublas##P##scal, (cublasHandle_t __h, int __n, const T* __alpha, T* __x, int __incx), \
    void, #p "scal_", true, 1, __x, __n, __KL_FACTOR(__alpha), __x, __incx) \
  __KL_ROUTINE(cublas##P##copy, (cublasHandle_t __h, int __n, const T* __x, int __incx, T* __y, int __incy), \
    void, #p "copy_", true, 1, __y, __n, __x, __incx, __y, __incy) \
  __KL_ROUTINE(cublas##P##swap, (cublasHandle_t __h, int __n, T* __x, int __incx, T* __y, int __incy), \
    void, #p "swap_", true, 1, __y, __n, __x, __incx, __y, __incy) \
  __KL_ROUTINE(cublasI##p##amax, (cublasHandle_t __h, int __n, const T* __x, int __incx, int* __result), \
    int, "i" #p "amax_", true, 1, __result, __n, __x, __incx) \
  __KL_ROUTINE(cublasI##p##amin, (cublasHandle_t __h, int __n, const T* __x, int __incx, int* __result), \
    int, "i" #p "amin_", true, 1, __result, __n, __x, __incx) \
  __KL_ROUTINE(cublas##P##gemv, (cublasHandle_t __h, cublasOperation_t __ta, int __m, int __n, const T* __alpha, \
      const T* __a, int __lda, const T* __x, int __incx, const T* __beta, T* __y, int __incy), \
    void, #p "gemv_", holds(__lda, __m, __n) && __incx != 0 && __incy != 0, 1, __y, \
    __ta, __m, __n, __KL_FACTOR(__alpha), __a, __lda, __x, __incx, __KL_FACTOR(__beta), __y, __incy) \
  __KL_ROUTINE(cublas##P##gemm, (__KL_GEMM_SIZES, const T* __alpha, const T* __a, int __lda, const T* __b, int __ldb, \
      const T* __beta, T* __c, int __ldc), \
    void, #p "gemm_", __KL_GEMM_FITS, 1, __c, \
    __ta, __tb, __m, __n, __k, __KL_FACTOR(__alpha), __a, __lda, __b, __ldb, __KL_FACTOR(__beta), __c, __ldc) \
  __KL_ROUTINE(cublas##P##gemmBatched, (__KL_GEMM_SIZES, const T* __alpha, const T* const* __a, int __lda, \
      const T* const* __b, int __ldb, const T* __beta, T* const* __c, int __ldc, int __count), \
    void, #p "gemm_", __KL_GEMM_FITS, __count, nullptr, __ta, __tb, __m, __n, __k, __KL_FACTOR(__alpha), \
    Listed<const T>{__a}, __lda, Listed<const T>{__b}, __ldb, __KL_FACTOR(__beta), Listed<T>{__c}, __ldc) \
  __KL_ROUTINE(cublas##P##gemmStridedBatched, (__KL_GEMM_SIZES, const T* __alpha, const T* __a, int __lda, long long __sa, \
      const T* __b, int __ldb, long long __sb, const T* __beta, T* __c, int __ldc, long long __sc, int __count), \
    void, #p "gemm_", __KL_GEMM_FITS, __count, __c, __ta, __tb, __m, __n, __k, __KL_FACTOR(__alpha), \
    Strided<const T>{__a, __sa}, __lda, Strided<const T>{__b, __sb}, __ldb, __KL_FACTOR(__beta), Strided<T>{__c, __sc}, __ldc) \
  __KL_ROUTINE(cublas##P##syrk, (cublasHandle_t __h, cublasFillMode_t __fill, cublasOperation_t __ta, int __n, int __k, \
      const T* __alpha, const T* __a, int __lda, const T* __beta, T* __c, int __ldc), \
    void, #p "syrk_", holds(__lda, __n, __k, __ta) && holds(__ldc, __n, __n), 1, __c, \
    __fill, __ta, __n, __k, __KL_FACTOR(__alpha), __a, __lda, __KL_FACTOR(__beta), __c, __ldc) \
  __KL_ROUTINE(cublas##P##trsm, (cublasHandle_t __h, cublasSideMode_t __side, cublasFillMode_t __fill, cublasOperation_t __ta, \
      cublasDiagType_t __diagonal, int __m, int __n, const T* __alpha, const T* __a, int __lda, T* __b, int __ldb), \
    void, #p "trsm_", holds(__lda, __side == CUBLAS_SIDE_LEFT ? __m : __n, 0) && holds(__ldb, __m, __n), 1, __b, \
    __side, __fill, __ta, __diagonal, __m, __n, __KL_FACTOR(__alpha), __a, __lda, __b, __ldb)

#define __KL_REAL_BLAS(P, p, T) \
  __KL_BLAS(P, p, T) \
  __KL_ROUTINE(cublas##P##dot, (cublasHandle_t __h, int __n, const T* __x, int __incx, const T* __y, int __incy, T* __result), \
    T, #p "dot_", true, 1, __result, __n, __x, __incx, __y, __incy) \
  __KL_ROUTINE(cublas##P##nrm2, (cublasHandle_t __h, int __n, const T* __x, int __incx, T* __result), \
    T, #p "nrm2_", true, 1, __result, __n, __x, __incx) \
  __KL_ROUTINE(cublas##P##asum, (cublasHandle_t __h, int __n, const T* __x, int __incx, T* __result), \
    T, #p "asum_", true, 1, __result, __n, __x, __incx) \
  __KL_ROUTINE(cublas##P##ger, (cublasHandle_t __h, int __m, int __n, const T* __alpha, const T* __x, int __incx, \
      const T* __y, int __incy, T* __a, int __lda), \
    void, #p "ger_", holds(__lda, __m, __n) && __incx != 0 && __incy != 0, 1, __a, \
    __m, __n, __KL_FACTOR(__alpha), __x, __incx, __y, __incy, __a, __lda) \
  inline cublasStatus_t cublas##P##geam(cublasHandle_t __h, cublasOperation_t __ta, cublasOperation_t __tb, int __m, int __n, \
      const T* __alpha, const T* __a, int __lda, const T* __beta, const T* __b, int __ldb, T* __c, int __ldc) { \
    return __kl::blas::add(__h, __ta, __tb, __m, __n, __alpha, __a, __lda, __beta, __b, __ldb, __c, __ldc); \
  }
// clang-format on

namespace __kl::blas {

template <class _Type>
Status add(cublasHandle_t __h, cublasOperation_t __ta, cublasOperation_t __tb, int __m, int __n,
           const _Type* __alpha, const _Type* __a, long __lda, const _Type* __beta, const _Type* __b,
           long __ldb, _Type* __c, long __ldc) {
  if (__h == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!holds(__ldc, __m, __n)) return CUBLAS_STATUS_INVALID_VALUE;
  const auto __work = [=, __first = Factor(__h, __alpha), __second = Factor(__h, __beta)] {
    // A matrix whose factor is 0 is not read.
    const auto __term = [](const Factor<_Type>& __factor, const _Type* __matrix, long __place) {
      const _Type __value = *static_cast<const _Type*>(address_of(__factor, 0));
      return __value != 0 ? __value * __matrix[__place] : 0;
    };
    for (long __j = 0; __j < __n; ++__j) {
      for (long __i = 0; __i < __m; ++__i) {
        __c[__i + __j * __ldc] = __term(__first, __a, __ta ? __j + __i * __lda : __i + __j * __lda) +
                                 __term(__second, __b, __tb ? __j + __i * __ldb : __i + __j * __ldb);
      }
    }
  };
  return enqueue(__h->__stream, __c, __work) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace __kl::blas

__KL_REAL_BLAS(S, s, float)
__KL_REAL_BLAS(D, d, double)
__KL_BLAS(C, c, cuComplex)
__KL_BLAS(Z, z, cuDoubleComplex)

#include <__kl_blas_batches.h>
#include <__kl_blas_mixed.h>
}
