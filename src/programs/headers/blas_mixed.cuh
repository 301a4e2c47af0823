// The part of <cublas_v2.h> whose matrices have types that the call names.
#pragma once

#include <__kl_mixed_product.h>

struct __half;

// clang-format off
enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC, CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77
};
enum cublasGemmAlgo_t { CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99 };
// clang-format on

namespace __kl::blas {

/// The type of a product's factors. Older programs name it by a cudaDataType.
struct Precision {
  Precision(cudaDataType __given) : __type(__given) {}
  Precision(cublasComputeType_t __given) : __type(CUDA_R_32F) {
    // Each has a pedantic twin.
    if ((__given & ~1) == CUBLAS_COMPUTE_16F) __type = CUDA_R_16F;
    if ((__given & ~1) == CUBLAS_COMPUTE_64F) __type = CUDA_R_64F;
    if ((__given & ~1) == CUBLAS_COMPUTE_32I) __type = CUDA_R_32I;
  }
  cudaDataType __type;
};

inline Operand operand(const void* __data, cudaDataType __type, long long __leading, long long __step,
                       bool __is_listed, bool __is_turned = false) {
  return {__data, __type, __is_turned ? __leading : 1, __is_turned ? 1 : __leading, __step, __is_listed};
}

inline Status multiply(const MixedProduct& __product, cudaStream_t __stream) {
  const cudaError_t __last = cudaPeekAtLastError(), __error = __kl_mixed_product(&__product, __stream);
  if (__error == cudaSuccess) return CUBLAS_STATUS_SUCCESS;
  __kl_restore_last_error(__last);
  if (__error == cudaErrorNotSupported) return CUBLAS_STATUS_NOT_SUPPORTED;
  return __error == cudaErrorInvalidValue ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace __kl::blas

// clang-format off
#define __KL_MIXED(name, parameters, ta, tb, tc, precision, sa, sb, sc, count, listed) \
  inline cublasStatus_t name parameters { \
    using namespace __kl::blas; \
    if (__h == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED; \
    if (!(__KL_GEMM_FITS)) return CUBLAS_STATUS_INVALID_VALUE; \
    const __kl::Operand __out = operand(__c, tc, __ldc, sc, listed); \
    return multiply({__m, __n, __k, count, operand(__a, ta, __lda, sa, listed, __ta), operand(__b, tb, __ldb, sb, listed, __tb), \
                     __out, __out, nullptr, false, __alpha, __beta, Precision(precision).__type, \
                     __h->__pointers == CUBLAS_POINTER_MODE_DEVICE}, __h->__stream); \
  }
#define __KL_HOW __kl::blas::Precision __precision, cublasGemmAlgo_t
__KL_MIXED(cublasGemmEx, (__KL_GEMM_SIZES, const void* __alpha, const void* __a, cudaDataType __at, int __lda, const void* __b,
                          cudaDataType __bt, int __ldb, const void* __beta, void* __c, cudaDataType __ct, int __ldc, __KL_HOW),
           __at, __bt, __ct, __precision, 0, 0, 0, 1, false)
__KL_MIXED(cublasSgemmEx, (__KL_GEMM_SIZES, const float* __alpha, const void* __a, cudaDataType __at, int __lda, const void* __b,
                           cudaDataType __bt, int __ldb, const float* __beta, void* __c, cudaDataType __ct, int __ldc),
           __at, __bt, __ct, CUDA_R_32F, 0, 0, 0, 1, false)
__KL_MIXED(cublasGemmStridedBatchedEx, (__KL_GEMM_SIZES, const void* __alpha, const void* __a, cudaDataType __at, int __lda, long long __sa,
                                        const void* __b, cudaDataType __bt, int __ldb, long long __sb, const void* __beta, void* __c,
                                        cudaDataType __ct, int __ldc, long long __sc, int __count, __KL_HOW),
           __at, __bt, __ct, __precision, __sa, __sb, __sc, __count, false)
__KL_MIXED(cublasGemmBatchedEx, (__KL_GEMM_SIZES, const void* __alpha, const void* const* __a, cudaDataType __at, int __lda,
                                 const void* const* __b, cudaDataType __bt, int __ldb, const void* __beta, void* const* __c,
                                 cudaDataType __ct, int __ldc, int __count, __KL_HOW),
           __at, __bt, __ct, __precision, 0, 0, 0, __count, true)
__KL_MIXED(cublasHgemm, (__KL_GEMM_SIZES, const __half* __alpha, const __half* __a, int __lda, const __half* __b, int __ldb,
                         const __half* __beta, __half* __c, int __ldc),
           CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, 0, 0, 0, 1, false)
__KL_MIXED(cublasHgemmStridedBatched, (__KL_GEMM_SIZES, const __half* __alpha, const __half* __a, int __lda, long long __sa, const __half* __b,
                                       int __ldb, long long __sb, const __half* __beta, __half* __c, int __ldc, long long __sc, int __count),
           CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, __sa, __sb, __sc, __count, false)
__KL_MIXED(cublasHgemmBatched, (__KL_GEMM_SIZES, const __half* __alpha, const __half* const* __a, int __lda, const __half* const* __b,
                                int __ldb, const __half* __beta, __half* const* __c, int __ldc, int __count),
           CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, 0, 0, 0, __count, true)
// clang-format on

inline cublasStatus_t cublasDotEx(cublasHandle_t __h, int __n, const void* __x, cudaDataType __xt, int __incx,
                                  const void* __y, cudaDataType __yt, int __incy, void* __result,
                                  cudaDataType __type, cudaDataType) {
  if (__h == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (__incx < 0 || __incy < 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  const float __one = 1, __zero = 0;
  const __kl::Operand __out = {__result, __type};
  return __kl::blas::multiply({1,
                               1,
                               __n > 0 ? __n : 0,
                               1,
                               {__x, __xt, 0, __incx},
                               {__y, __yt, __incy},
                               __out,
                               __out,
                               nullptr,
                               false,
                               &__one,
                               &__zero,
                               CUDA_R_32F},
                              __h->__stream);
}
