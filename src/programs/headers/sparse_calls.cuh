// cuSPARSE's types, with their documented values, and the calls that the library defines. C can read it.
#pragma once

#include <stdint.h>

// clang-format off
__KL_ENUM(cusparseStatus_t, CUSPARSE_STATUS_SUCCESS, CUSPARSE_STATUS_NOT_INITIALIZED, CUSPARSE_STATUS_ALLOC_FAILED,
          CUSPARSE_STATUS_INVALID_VALUE, CUSPARSE_STATUS_ARCH_MISMATCH, CUSPARSE_STATUS_MAPPING_ERROR,
          CUSPARSE_STATUS_EXECUTION_FAILED, CUSPARSE_STATUS_INTERNAL_ERROR, CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED,
          CUSPARSE_STATUS_ZERO_PIVOT, CUSPARSE_STATUS_NOT_SUPPORTED, CUSPARSE_STATUS_INSUFFICIENT_RESOURCES);
__KL_ENUM(cusparsePointerMode_t, CUSPARSE_POINTER_MODE_HOST, CUSPARSE_POINTER_MODE_DEVICE);
__KL_ENUM(cusparseMatrixType_t, CUSPARSE_MATRIX_TYPE_GENERAL);
__KL_ENUM(cusparseFillMode_t, CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER);
__KL_ENUM(cusparseDiagType_t, CUSPARSE_DIAG_TYPE_NON_UNIT, CUSPARSE_DIAG_TYPE_UNIT);
__KL_ENUM(cusparseIndexBase_t, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_INDEX_BASE_ONE);
__KL_ENUM(cusparseOperation_t, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE,
          CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
__KL_ENUM(cusparseFormat_t, CUSPARSE_FORMAT_CSR = 1, CUSPARSE_FORMAT_CSC, CUSPARSE_FORMAT_COO);
__KL_ENUM(cusparseOrder_t, CUSPARSE_ORDER_COL = 1, CUSPARSE_ORDER_ROW);
__KL_ENUM(cusparseIndexType_t, CUSPARSE_INDEX_32I = 2, CUSPARSE_INDEX_64I);
__KL_ENUM(cusparseSpMatAttribute_t, CUSPARSE_SPMAT_FILL_MODE, CUSPARSE_SPMAT_DIAG_TYPE);
// All of a call's methods are one here.
__KL_ENUM(cusparseSolvePolicy_t, CUSPARSE_SOLVE_POLICY_NO_LEVEL, CUSPARSE_SOLVE_POLICY_USE_LEVEL);
__KL_ENUM(cusparseSpMVAlg_t, CUSPARSE_SPMV_ALG_DEFAULT, CUSPARSE_SPMV_COO_ALG1, CUSPARSE_SPMV_CSR_ALG1,
          CUSPARSE_SPMV_CSR_ALG2, CUSPARSE_SPMV_COO_ALG2);
__KL_ENUM(cusparseSpMMAlg_t, CUSPARSE_SPMM_ALG_DEFAULT, CUSPARSE_SPMM_COO_ALG1, CUSPARSE_SPMM_COO_ALG2,
          CUSPARSE_SPMM_COO_ALG3, CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_COO_ALG4, CUSPARSE_SPMM_CSR_ALG2,
          CUSPARSE_SPMM_CSR_ALG3 = 12);
__KL_ENUM(cusparseSDDMMAlg_t, CUSPARSE_SDDMM_ALG_DEFAULT);
__KL_ENUM(cusparseSpSVAlg_t, CUSPARSE_SPSV_ALG_DEFAULT);
__KL_ENUM(cusparseSpGEMMAlg_t, CUSPARSE_SPGEMM_DEFAULT);
__KL_ENUM(cusparseSparseToDenseAlg_t, CUSPARSE_SPARSETODENSE_ALG_DEFAULT);
__KL_ENUM(cusparseDenseToSparseAlg_t, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT);

typedef struct cusparseContext* cusparseHandle_t;
/// A dense vector is a matrix of one column, and a sparse one is a diagonal.
typedef struct cusparseSpMatDescr *cusparseSpMatDescr_t, *cusparseSpVecDescr_t;
typedef const struct cusparseSpMatDescr *cusparseConstSpMatDescr_t, *cusparseConstSpVecDescr_t;
typedef struct cusparseDnMatDescr *cusparseDnMatDescr_t, *cusparseDnVecDescr_t;
typedef const struct cusparseDnMatDescr *cusparseConstDnMatDescr_t, *cusparseConstDnVecDescr_t;
typedef struct cusparseSpSVDescr* cusparseSpSVDescr_t;
typedef struct cusparseSpGEMMDescr* cusparseSpGEMMDescr_t;
typedef struct cusparseMatDescr {
  cusparseMatrixType_t kind;
  cusparseFillMode_t fill;
  cusparseDiagType_t diagonal;
  cusparseIndexBase_t base;
}* cusparseMatDescr_t;
typedef struct csrilu02Info {
  /// One more than the first row whose pivot is missing or zero, or 0.
  int after_zero;
}* csrilu02Info_t;

#ifdef __cplusplus
extern "C" {
#endif
#define __KL_SPARSE(name, ...) cusparseStatus_t name(__VA_ARGS__) __KL_NAMED(name)
__KL_SPARSE(cusparseCreate, cusparseHandle_t* handle);
__KL_SPARSE(cusparseDestroy, cusparseHandle_t handle);
__KL_SPARSE(cusparseSetStream, cusparseHandle_t handle, cudaStream_t stream);
__KL_SPARSE(cusparseSetPointerMode, cusparseHandle_t handle, cusparsePointerMode_t mode);
__KL_SPARSE(__kl_sparse_check, cusparseHandle_t handle);

/// `first` has the bounds of the rows, or of CSC's columns, or COO's rows.
__KL_SPARSE(__kl_sparse_matrix, cusparseSpMatDescr_t* matrix, cusparseFormat_t format, int64_t rows, int64_t columns,
            int64_t count, const void* first, const void* second, const void* values, cusparseIndexType_t first_type,
            cusparseIndexType_t second_type, cusparseIndexBase_t base, cudaDataType type);
__KL_SPARSE(cusparseDestroySpMat, cusparseConstSpMatDescr_t matrix);
__KL_SPARSE(cusparseCsrSetPointers, cusparseSpMatDescr_t matrix, void* first, void* second, void* values);
__KL_SPARSE(cusparseCsrSetStridedBatch, cusparseSpMatDescr_t matrix, int batch, int64_t bounds_step, int64_t values_step);
__KL_SPARSE(cusparseSpMatGetSize, cusparseConstSpMatDescr_t matrix, int64_t* rows, int64_t* columns, int64_t* count);
__KL_SPARSE(cusparseSpMatSetAttribute, cusparseSpMatDescr_t matrix, cusparseSpMatAttribute_t attribute, void* value, size_t bytes);
__KL_SPARSE(__kl_dense_matrix, cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns, int64_t leading,
            const void* values, cudaDataType type, cusparseOrder_t order);
__KL_SPARSE(cusparseDestroyDnMat, cusparseConstDnMatDescr_t matrix);
__KL_SPARSE(cusparseDnMatSetValues, cusparseDnMatDescr_t matrix, void* values);
__KL_SPARSE(cusparseDnMatSetStridedBatch, cusparseDnMatDescr_t matrix, int batch, int64_t step);

__KL_SPARSE(cusparseSpMM, cusparseHandle_t handle, cusparseOperation_t on_a, cusparseOperation_t on_b, const void* alpha,
            cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b, const void* beta, cusparseDnMatDescr_t c,
            cudaDataType type, cusparseSpMMAlg_t method, void* buffer);
__KL_SPARSE(cusparseSDDMM, cusparseHandle_t handle, cusparseOperation_t on_a, cusparseOperation_t on_b, const void* alpha,
            cusparseConstDnMatDescr_t a, cusparseConstDnMatDescr_t b, const void* beta, cusparseSpMatDescr_t c,
            cudaDataType type, cusparseSDDMMAlg_t method, void* buffer);
__KL_SPARSE(cusparseSpSV_solve, cusparseHandle_t handle, cusparseOperation_t on_a, const void* alpha,
            cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x, cusparseDnVecDescr_t y, cudaDataType type,
            cusparseSpSVAlg_t method, cusparseSpSVDescr_t state);
// Unless it `writes`, each of these two only counts the result's elements.
__KL_SPARSE(__kl_sparse_product, cusparseHandle_t handle, const void* alpha, cusparseConstSpMatDescr_t a,
            cusparseConstSpMatDescr_t b, const void* beta, cusparseSpMatDescr_t c, int writes);
__KL_SPARSE(__kl_to_sparse, cusparseHandle_t handle, cusparseConstDnMatDescr_t a, cusparseSpMatDescr_t b, int writes);
__KL_SPARSE(cusparseSparseToDense, cusparseHandle_t handle, cusparseConstSpMatDescr_t a, cusparseDnMatDescr_t b,
            cusparseSparseToDenseAlg_t method, void* buffer);
__KL_SPARSE(cusparseGather, cusparseHandle_t handle, cusparseConstDnVecDescr_t from, cusparseSpVecDescr_t to);
__KL_SPARSE(cusparseScatter, cusparseHandle_t handle, cusparseConstSpVecDescr_t from, cusparseDnVecDescr_t to);
__KL_SPARSE(cusparseCreateIdentityPermutation, cusparseHandle_t handle, int count, int* order);
__KL_SPARSE(cusparseXcsrsort, cusparseHandle_t handle, int rows, int columns, int count, cusparseMatDescr_t kind,
            const int* bounds, int* indices, int* order, void* buffer);
/// With no `values`, it only looks for a missing pivot.
__KL_SPARSE(__kl_incomplete_lu, cusparseHandle_t handle, int rows, int count, cusparseIndexBase_t base, void* values,
            cudaDataType type, const int* bounds, const int* indices, csrilu02Info_t info);
#ifdef __cplusplus
}
#endif
// clang-format on
