// <cusolverDn.h>: the common factorings and solvers, on LAPACK.
#pragma once
#define CUSOLVER_COMMON_H_

#include <cublas_v2.h>

extern "C++" {
// clang-format off
enum cusolverStatus_t {
  CUSOLVER_STATUS_SUCCESS, CUSOLVER_STATUS_NOT_INITIALIZED, CUSOLVER_STATUS_ALLOC_FAILED, CUSOLVER_STATUS_INVALID_VALUE,
  CUSOLVER_STATUS_ARCH_MISMATCH, CUSOLVER_STATUS_MAPPING_ERROR, CUSOLVER_STATUS_EXECUTION_FAILED,
  CUSOLVER_STATUS_INTERNAL_ERROR, CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED, CUSOLVER_STATUS_NOT_SUPPORTED,
  CUSOLVER_STATUS_ZERO_PIVOT, CUSOLVER_STATUS_INVALID_LICENSE
};
enum cusolverEigMode_t { CUSOLVER_EIG_MODE_NOVECTOR, CUSOLVER_EIG_MODE_VECTOR };
// clang-format on
typedef cublasHandle_t cusolverDnHandle_t;

namespace __kl::blas {

inline cusolverStatus_t solved(Status __status) {
  if (__status == CUBLAS_STATUS_INVALID_VALUE) return CUSOLVER_STATUS_INVALID_VALUE;
  return __status <= CUBLAS_STATUS_NOT_INITIALIZED ? cusolverStatus_t(__status)
                                                   : CUSOLVER_STATUS_EXECUTION_FAILED;
}

/// Enough work for LAPACK's blocked methods on a matrix with these sides.
inline int room_for(int __rows, int __columns) { return 66 * (__rows + __columns) + 4160; }

}  // namespace __kl::blas

inline cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* __handle) {
  return __kl::blas::solved(cublasCreate(__handle));
}
inline cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t __handle) {
  return __kl::blas::solved(cublasDestroy(__handle));
}
inline cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t __handle, cudaStream_t __stream) {
  return __kl::blas::solved(cublasSetStream(__handle, __stream));
}

// clang-format off
/// A routine writes `__info`, and whatever is `Written`.
#define __KL_SOLVER(name, parameters, routine, is_valid, ...) \
  inline cusolverStatus_t cusolverDn##name(cusolverDnHandle_t __h, __KL_LIST parameters, int* __info) { \
    using namespace __kl::blas; \
    return solved(run(__h, routine, is_valid, 1, __info, __VA_ARGS__)); \
  }
#define __KL_ROOM(name, rows, columns, ...) \
  inline cusolverStatus_t cusolverDn##name##_bufferSize(cusolverDnHandle_t __h, __VA_ARGS__, int* __room) { \
    *__room = __kl::blas::room_for(rows, columns); \
    return __h ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_NOT_INITIALIZED; \
  }
#define __KL_LIST(...) __VA_ARGS__

#define __KL_SOLVERS(P, p, T, Number, kind) \
  __KL_ROOM(P##potrf, 0, 0, cublasFillMode_t, int, T*, int) \
  __KL_SOLVER(P##potrf, (cublasFillMode_t __fill, int __n, T* __a, int __lda, T*, int), #p "potrf_", holds(__lda, __n, __n), \
    __fill, __n, __a, __lda, __info, letter) \
  __KL_SOLVER(P##potrs, (cublasFillMode_t __fill, int __n, int __sides, const T* __a, int __lda, T* __b, int __ldb), #p "potrs_", \
    holds(__lda, __n, __n) && holds(__ldb, __n, __sides), __fill, __n, __sides, __a, __lda, __b, __ldb, __info, letter) \
  __KL_ROOM(P##getrf, 0, 0, int, int, T*, int) \
  inline cusolverStatus_t cusolverDn##P##getrf(cusolverDnHandle_t __h, int __m, int __n, T* __a, int __lda, T*, int* __pivots, int* __info) { \
    using namespace __kl::blas; \
    if (__pivots) return solved(run(__h, #p "getrf_", holds(__lda, __m, __n), 1, __info, __m, __n, __a, __lda, Written{__pivots}, __info)); \
    return solved(each(__h, holds(__lda, __m, __n), 1, [=](long, cublasHandle_t) { \
      __kl_note_written(__info), *__info = factor_in_order(__m, __n, (Number*)__a, __lda); \
    })); \
  } \
  inline cusolverStatus_t cusolverDn##P##getrs(cusolverDnHandle_t __h, cublasOperation_t __ta, int __n, int __sides, const T* __a, int __lda, \
      const int* __pivots, T* __b, int __ldb, int* __info) { \
    using namespace __kl::blas; \
    return solved(each(__h, holds(__lda, __n, __n) && holds(__ldb, __n, __sides), 1, [=](long, cublasHandle_t __now) { \
      run(__now, #p "getrs_", true, 1, __info, __ta, __n, __sides, __a, __lda, pivots_of(__pivots, 0, __n).data(), __b, __ldb, __info, letter); \
    })); \
  } \
  __KL_ROOM(P##geqrf, __m, __n, int __m, int __n, T*, int) \
  __KL_SOLVER(P##geqrf, (int __m, int __n, T* __a, int __lda, T* __tau, T* __work, int __room), #p "geqrf_", \
    holds(__lda, __m, __n) && __room >= __n, __m, __n, __a, __lda, Written{__tau}, __work, __room, __info) \
  __KL_ROOM(P##kind##gqr, __m, __n, int __m, int __n, int, const T*, int, const T*) \
  __KL_SOLVER(P##kind##gqr, (int __m, int __n, int __k, T* __a, int __lda, const T* __tau, T* __work, int __room), #p #kind "gqr_", \
    holds(__lda, __m, __n) && __m >= __n && __n >= __k && __room >= __n, __m, __n, __k, __a, __lda, __tau, __work, __room, __info) \
  __KL_ROOM(P##kind##mqr, __m, __n, cublasSideMode_t, cublasOperation_t, int __m, int __n, int, const T*, int, const T*, const T*, int) \
  __KL_SOLVER(P##kind##mqr, (cublasSideMode_t __side, cublasOperation_t __ta, int __m, int __n, int __k, const T* __a, int __lda, \
      const T* __tau, T* __c, int __ldc, T* __work, int __room), #p #kind "mqr_", holds(__ldc, __m, __n), \
    __side, __ta, __m, __n, __k, __a, __lda, __tau, __c, __ldc, __work, __room, __info, letter, letter)

#define __KL_REAL_SOLVERS(P, p, T) \
  __KL_SOLVERS(P, p, T, T, or) \
  __KL_ROOM(P##syevd, __n, 0, cusolverEigMode_t, cublasFillMode_t, int __n, const T*, int, const T*) \
  __KL_SOLVER(P##syevd, (cusolverEigMode_t __mode, cublasFillMode_t __fill, int __n, T* __a, int __lda, T* __w, T* __work, int __room), \
    #p "syev_", holds(__lda, __n, __n) && __room >= 3 * __n, \
    &"NV"[__mode], __fill, __n, __a, __lda, Written{__w}, __work, __room, __info, letter, letter) \
  __KL_ROOM(P##gesvd, __m, __n, int __m, int __n) \
  __KL_SOLVER(P##gesvd, (signed char __left, signed char __right, int __m, int __n, T* __a, int __lda, T* __s, T* __u, int __ldu, \
      T* __vt, int __ldvt, T* __work, int __room, T*), #p "gesvd_", holds(__lda, __m, __n) && __m >= __n && __room >= 5 * __m, \
    int(__left), int(__right), __m, __n, __a, __lda, Written{__s}, Written{__u}, __ldu, Written{__vt}, __ldvt, __work, __room, __info, letter, letter)
// clang-format on
__KL_REAL_SOLVERS(S, s, float)
__KL_REAL_SOLVERS(D, d, double)
__KL_SOLVERS(C, c, cuComplex, _Complex float, un)
__KL_SOLVERS(Z, z, cuDoubleComplex, _Complex double, un)
}
