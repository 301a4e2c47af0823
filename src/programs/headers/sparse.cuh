// <cusparse.h>: the common calls of its generic API, on matrices in CSR, CSC and COO. C can read it.
#pragma once
#define CUSPARSEAPI

#include <cuda_runtime.h>
// After the runtime.
#include <__kl_sparse_calls.h>

static __inline__ const char* cusparseGetErrorString(cusparseStatus_t __status) {
  if (__status == CUSPARSE_STATUS_SUCCESS) return "success";
  if (__status == CUSPARSE_STATUS_NOT_SUPPORTED) return "operation not supported";
  if (__status == CUSPARSE_STATUS_ZERO_PIVOT) return "zero pivot";
  return __status == CUSPARSE_STATUS_INVALID_VALUE ? "invalid value" : "the call failed";
}

// clang-format off
#define __KL_SPARSE_AS(name, parameters, ...) static __inline__ cusparseStatus_t name parameters { return __VA_ARGS__; }
/// No call here needs a buffer or an analysis.
#define __KL_NO_BUFFER(name, ...) __KL_SPARSE_AS(name, (__VA_ARGS__, size_t* __bytes), *__bytes = 16, __kl_sparse_check(__h))
#define __KL_NO_ANALYSIS(name, ...) __KL_SPARSE_AS(name, (__VA_ARGS__), __kl_sparse_check(__h))

#define __KL_MATRIX int64_t __rows, int64_t __columns, int64_t __count, const void* __first, const void* __second, const void* __values
#define __KL_CREATE(name, Descriptor, format, types, first_type) \
  __KL_SPARSE_AS(name, (Descriptor* __it, __KL_MATRIX, __KL_LIST types, cusparseIndexBase_t __base, cudaDataType __type), \
                 __kl_sparse_matrix((cusparseSpMatDescr_t*)__it, format, __rows, __columns, __count, __first, __second, \
                                    __values, first_type, __indices, __base, __type))
#define __KL_LIST(...) __VA_ARGS__
#define __KL_CREATORS(Const) \
  __KL_CREATE(cusparseCreate##Const##Csr, cusparse##Const##SpMatDescr_t, CUSPARSE_FORMAT_CSR, \
              (cusparseIndexType_t __bounds, cusparseIndexType_t __indices), __bounds) \
  __KL_CREATE(cusparseCreate##Const##Csc, cusparse##Const##SpMatDescr_t, CUSPARSE_FORMAT_CSC, \
              (cusparseIndexType_t __bounds, cusparseIndexType_t __indices), __bounds) \
  __KL_CREATE(cusparseCreate##Const##Coo, cusparse##Const##SpMatDescr_t, CUSPARSE_FORMAT_COO, \
              (cusparseIndexType_t __indices), __indices) \
  __KL_SPARSE_AS(cusparseCreate##Const##SpVec, (cusparse##Const##SpVecDescr_t* __it, int64_t __size, int64_t __count, \
                 const void* __places, const void* __values, cusparseIndexType_t __indices, cusparseIndexBase_t __base, cudaDataType __type), \
                 __kl_sparse_matrix((cusparseSpMatDescr_t*)__it, CUSPARSE_FORMAT_COO, __size, __size, __count, __places, __places, \
                                    __values, __indices, __indices, __base, __type)) \
  __KL_SPARSE_AS(cusparseCreate##Const##DnMat, (cusparse##Const##DnMatDescr_t* __it, int64_t __rows, int64_t __columns, \
                 int64_t __leading, const void* __values, cudaDataType __type, cusparseOrder_t __order), \
                 __kl_dense_matrix((cusparseDnMatDescr_t*)__it, __rows, __columns, __leading, __values, __type, __order)) \
  __KL_SPARSE_AS(cusparseCreate##Const##DnVec, (cusparse##Const##DnVecDescr_t* __it, int64_t __size, const void* __values, cudaDataType __type), \
                 __kl_dense_matrix((cusparseDnMatDescr_t*)__it, __size, 1, __size, __values, __type, CUSPARSE_ORDER_COL))
__KL_CREATORS()
__KL_CREATORS(Const)
#define cusparseDestroySpVec cusparseDestroySpMat
#define cusparseDestroyDnVec cusparseDestroyDnMat
#define cusparseDnVecSetValues cusparseDnMatSetValues
#define cusparseCscSetPointers cusparseCsrSetPointers
#define cusparseCooSetPointers cusparseCsrSetPointers

#define __KL_SPMV cusparseHandle_t __h, cusparseOperation_t __op, const void* __alpha, cusparseConstSpMatDescr_t __a, \
    cusparseConstDnVecDescr_t __x, const void* __beta, cusparseDnVecDescr_t __y, cudaDataType __type, cusparseSpMVAlg_t __how
__KL_NO_BUFFER(cusparseSpMV_bufferSize, __KL_SPMV)
__KL_NO_ANALYSIS(cusparseSpMV_preprocess, __KL_SPMV, void* __buffer)
__KL_SPARSE_AS(cusparseSpMV, (__KL_SPMV, void* __buffer),
               cusparseSpMM(__h, __op, CUSPARSE_OPERATION_NON_TRANSPOSE, __alpha, __a, __x, __beta, __y, __type, CUSPARSE_SPMM_ALG_DEFAULT, __buffer))
#define __KL_PRODUCT(A, B, C, Method) cusparseHandle_t __h, cusparseOperation_t __op_a, cusparseOperation_t __op_b, const void* __alpha, \
    cusparseConst##A##Descr_t __a, cusparseConst##B##Descr_t __b, const void* __beta, cusparse##C##Descr_t __c, cudaDataType __type, Method __how
__KL_NO_BUFFER(cusparseSpMM_bufferSize, __KL_PRODUCT(SpMat, DnMat, DnMat, cusparseSpMMAlg_t))
__KL_NO_ANALYSIS(cusparseSpMM_preprocess, __KL_PRODUCT(SpMat, DnMat, DnMat, cusparseSpMMAlg_t), void* __buffer)
__KL_NO_BUFFER(cusparseSDDMM_bufferSize, __KL_PRODUCT(DnMat, DnMat, SpMat, cusparseSDDMMAlg_t))
__KL_NO_ANALYSIS(cusparseSDDMM_preprocess, __KL_PRODUCT(DnMat, DnMat, SpMat, cusparseSDDMMAlg_t), void* __buffer)
#define __KL_SPSV cusparseHandle_t __h, cusparseOperation_t __op, const void* __alpha, cusparseConstSpMatDescr_t __a, \
    cusparseConstDnVecDescr_t __x, cusparseDnVecDescr_t __y, cudaDataType __type, cusparseSpSVAlg_t __how, cusparseSpSVDescr_t __state
__KL_NO_BUFFER(cusparseSpSV_bufferSize, __KL_SPSV)
__KL_NO_ANALYSIS(cusparseSpSV_analysis, __KL_SPSV, void* __buffer)
#define __KL_SPGEMM __KL_PRODUCT(SpMat, SpMat, SpMat, cusparseSpGEMMAlg_t), cusparseSpGEMMDescr_t __state
__KL_SPARSE_AS(cusparseSpGEMM_workEstimation, (__KL_SPGEMM, size_t* __bytes, void* __buffer), *__bytes = 16, __kl_sparse_check(__h))
__KL_SPARSE_AS(cusparseSpGEMM_compute, (__KL_SPGEMM, size_t* __bytes, void* __buffer),
               __op_a || __op_b ? CUSPARSE_STATUS_NOT_SUPPORTED : (*__bytes = 16, __kl_sparse_product(__h, __alpha, __a, __b, __beta, __c, 0)))
__KL_SPARSE_AS(cusparseSpGEMM_copy, (__KL_SPGEMM), __kl_sparse_product(__h, __alpha, __a, __b, __beta, __c, 1))
__KL_NO_BUFFER(cusparseSparseToDense_bufferSize, cusparseHandle_t __h, cusparseConstSpMatDescr_t __a, cusparseDnMatDescr_t __b, cusparseSparseToDenseAlg_t __how)
__KL_NO_BUFFER(cusparseDenseToSparse_bufferSize, cusparseHandle_t __h, cusparseConstDnMatDescr_t __a, cusparseSpMatDescr_t __b, cusparseDenseToSparseAlg_t __how)
#define __KL_TO_SPARSE cusparseHandle_t __h, cusparseConstDnMatDescr_t __a, cusparseSpMatDescr_t __b, cusparseDenseToSparseAlg_t __how, void* __buffer
__KL_SPARSE_AS(cusparseDenseToSparse_analysis, (__KL_TO_SPARSE), __kl_to_sparse(__h, __a, __b, 0))
__KL_SPARSE_AS(cusparseDenseToSparse_convert, (__KL_TO_SPARSE), __kl_to_sparse(__h, __a, __b, 1))
__KL_NO_BUFFER(cusparseXcsrsort_bufferSizeExt, cusparseHandle_t __h, int __rows, int __columns, int __count, const int* __bounds, const int* __indices)

/// A handle that holds nothing, or only what is set in it.
#define __KL_STATE_OF(create, destroy, Type) \
  __KL_SPARSE_AS(create, (Type* __it), (*__it = (Type)calloc(1, sizeof(struct cusparseMatDescr))) ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_ALLOC_FAILED) \
  __KL_SPARSE_AS(destroy, (Type __it), free(__it), CUSPARSE_STATUS_SUCCESS)
#include <stdlib.h>
__KL_STATE_OF(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr, cusparseSpSVDescr_t)
__KL_STATE_OF(cusparseSpGEMM_createDescr, cusparseSpGEMM_destroyDescr, cusparseSpGEMMDescr_t)
__KL_STATE_OF(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info, csrilu02Info_t)
__KL_STATE_OF(cusparseCreateMatDescr, cusparseDestroyMatDescr, cusparseMatDescr_t)
#define __KL_SETTING(Name, Type, member) \
  __KL_SPARSE_AS(cusparseSetMat##Name, (cusparseMatDescr_t __it, Type __value), __it->member = __value, CUSPARSE_STATUS_SUCCESS) \
  static __inline__ Type cusparseGetMat##Name(const cusparseMatDescr_t __it) { return __it->member; }
__KL_SETTING(Type, cusparseMatrixType_t, kind)
__KL_SETTING(IndexBase, cusparseIndexBase_t, base)
__KL_SETTING(FillMode, cusparseFillMode_t, fill)
__KL_SETTING(DiagType, cusparseDiagType_t, diagonal)

#define __KL_ILU(T) cusparseHandle_t __h, int __rows, int __count, const cusparseMatDescr_t __kind, T* __values, const int* __bounds, \
    const int* __indices, csrilu02Info_t __info
#define __KL_ILU_CALLS(P, T, type) \
  __KL_SPARSE_AS(cusparse##P##csrilu02_bufferSize, (__KL_ILU(T), int* __bytes), *__bytes = 16, __kl_sparse_check(__h)) \
  __KL_SPARSE_AS(cusparse##P##csrilu02_analysis, (__KL_ILU(const T), cusparseSolvePolicy_t __how, void* __buffer), \
                 __kl_incomplete_lu(__h, __rows, __count, __kind->base, 0, type, __bounds, __indices, __info)) \
  __KL_SPARSE_AS(cusparse##P##csrilu02, (__KL_ILU(T), cusparseSolvePolicy_t __how, void* __buffer), \
                 __kl_incomplete_lu(__h, __rows, __count, __kind->base, __values, type, __bounds, __indices, __info))
__KL_ILU_CALLS(S, float, CUDA_R_32F)
__KL_ILU_CALLS(D, double, CUDA_R_64F)
__KL_SPARSE_AS(cusparseXcsrilu02_zeroPivot, (cusparseHandle_t __h, csrilu02Info_t __info, int* __row),
               *__row = __info->after_zero - 1, *__row < 0 ? __kl_sparse_check(__h) : CUSPARSE_STATUS_ZERO_PIVOT)
// clang-format on
