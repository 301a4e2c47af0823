// <cublasLt.h>: products of real matrices in either order, in batches, with a bias and ReLU.
#pragma once

#include <cublas_v2.h>

extern "C++" {
// clang-format off
enum cublasLtOrder_t { CUBLASLT_ORDER_COL, CUBLASLT_ORDER_ROW };
enum cublasLtEpilogue_t { CUBLASLT_EPILOGUE_DEFAULT = 1, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_BIAS = 4, CUBLASLT_EPILOGUE_RELU_BIAS = 6 };
enum cublasLtMatmulDescAttributes_t {
  CUBLASLT_MATMUL_DESC_TRANSA = 3, CUBLASLT_MATMUL_DESC_TRANSB, CUBLASLT_MATMUL_DESC_EPILOGUE = 7, CUBLASLT_MATMUL_DESC_BIAS_POINTER
};
enum cublasLtMatrixLayoutAttribute_t {
  CUBLASLT_MATRIX_LAYOUT_ORDER = 1, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 5, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET
};
enum cublasLtMatmulPreferenceAttributes_t { CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES = 1 };
// clang-format on

// A descriptor keeps each attribute in the word that its code numbers.
typedef struct cublasLtMatmulDescOpaque_t {
  long long __words[9];
  cudaDataType __factors_type;
}* cublasLtMatmulDesc_t;
typedef struct cublasLtMatrixLayoutOpaque_t {
  long long __words[7];
  cudaDataType __type;
  long long __rows, __columns, __leading;
}* cublasLtMatrixLayout_t;
typedef struct cublasLtMatmulPreferenceOpaque_t {
  long long __words[2];
}* cublasLtMatmulPreference_t;
typedef cublasHandle_t cublasLtHandle_t;
struct cublasLtMatmulAlgo_t {};
struct cublasLtMatmulHeuristicResult_t {
  cublasLtMatmulAlgo_t algo;
  size_t workspaceSize;
  cublasStatus_t state;
  float wavesCount;
};

inline cublasStatus_t cublasLtCreate(cublasLtHandle_t* __handle) { return cublasCreate(__handle); }
inline cublasStatus_t cublasLtDestroy(cublasLtHandle_t __handle) { return cublasDestroy(__handle); }

inline cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDesc_t __it, cublasComputeType_t,
                                             cudaDataType __factors_type) {
  *__it = {{}, __factors_type};
  return CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayout_t __it, cudaDataType __type,
                                               long long __rows, long long __columns, long long __leading) {
  *__it = {{}, __type, __rows, __columns, __leading};
  __it->__words[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] = 1;
  return CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreference_t __it) {
  *__it = {};
  return CUBLAS_STATUS_SUCCESS;
}

#define __KL_DESCRIPTOR(Name, Attribute)                                                             \
  template <class... _Arguments>                                                                     \
  cublasStatus_t Name##Create(Name##_t* __it, _Arguments... __arguments) {                           \
    return Name##Init(*__it = new Name##Opaque_t, __arguments...);                                   \
  }                                                                                                  \
  inline cublasStatus_t Name##Destroy(Name##_t __it) { return delete __it, CUBLAS_STATUS_SUCCESS; }  \
  inline cublasStatus_t Name##SetAttribute(Name##_t __it, Attribute __which, const void* __value,    \
                                           size_t __bytes) {                                         \
    if (__it == nullptr || __value == nullptr || __bytes > 8 || __which >= sizeof __it->__words / 8) \
      return CUBLAS_STATUS_INVALID_VALUE;                                                            \
    return memcpy(&(__it->__words[__which] = 0), __value, __bytes), CUBLAS_STATUS_SUCCESS;           \
  }
__KL_DESCRIPTOR(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t)
__KL_DESCRIPTOR(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t)
__KL_DESCRIPTOR(cublasLtMatmulPreference, cublasLtMatmulPreferenceAttributes_t)

/// There is one method.
inline cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                                     cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                                     cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                                     cublasLtMatmulPreference_t, int __most,
                                                     cublasLtMatmulHeuristicResult_t* __found, int* __count) {
  if (__most < 1) return CUBLAS_STATUS_INVALID_VALUE;
  *__found = {}, *__count = 1;
  return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasLtMatmul(cublasLtHandle_t __handle, cublasLtMatmulDesc_t __how,
                                     const void* __alpha, const void* __a, cublasLtMatrixLayout_t __in_a,
                                     const void* __b, cublasLtMatrixLayout_t __in_b, const void* __beta,
                                     const void* __c, cublasLtMatrixLayout_t __in_c, void* __d,
                                     cublasLtMatrixLayout_t __in_d, const cublasLtMatmulAlgo_t*, void*,
                                     size_t, cudaStream_t __stream) {
  if (__handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const long long __m = __in_d->__rows, __n = __in_d->__columns,
                  __epilogue = __how->__words[CUBLASLT_MATMUL_DESC_EPILOGUE];
  const bool __turns_a = __how->__words[CUBLASLT_MATMUL_DESC_TRANSA],
             __turns_b = __how->__words[CUBLASLT_MATMUL_DESC_TRANSB];
  const long long __k = __turns_a ? __in_a->__rows : __in_a->__columns;
  bool __fits = true;
  const auto __operand = [&](const void* __data, cublasLtMatrixLayout_t __it, long long __rows,
                             long long __columns, bool __turns) {
    const bool __by_rows = __it->__words[CUBLASLT_MATRIX_LAYOUT_ORDER] == CUBLASLT_ORDER_ROW;
    __fits = __fits && __it->__rows == (__turns ? __columns : __rows) &&
             __it->__columns == (__turns ? __rows : __columns) &&
             __it->__leading >= (__by_rows ? __it->__columns : __it->__rows);
    return __kl::blas::operand(__data, __it->__type, __it->__leading,
                               __it->__words[CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET], false,
                               __by_rows != __turns);
  };
  const void* const __bias = (const void*)__how->__words[CUBLASLT_MATMUL_DESC_BIAS_POINTER];
  const __kl::MixedProduct __product = {__m,
                                        __n,
                                        __k,
                                        __in_d->__words[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT],
                                        __operand(__a, __in_a, __m, __k, __turns_a),
                                        __operand(__b, __in_b, __k, __n, __turns_b),
                                        __operand(__c, __in_c, __m, __n, false),
                                        __operand(__d, __in_d, __m, __n, false),
                                        __epilogue & CUBLASLT_EPILOGUE_BIAS ? __bias : nullptr,
                                        (__epilogue & CUBLASLT_EPILOGUE_RELU) != 0,
                                        __alpha,
                                        __beta,
                                        __how->__factors_type};
  return __fits ? __kl::blas::multiply(__product, __stream) : CUBLAS_STATUS_INVALID_VALUE;
}
}
