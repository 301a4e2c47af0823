#include "programs/libraries/sparse_matrices.hpp"

#include <cstring>

void cusparseSpMatDescr::Indices::set(std::int64_t at, std::int64_t value) const {
  if (is_wide) {
    static_cast<std::int64_t*>(data)[at] = value + base;
  } else {
    static_cast<std::int32_t*>(data)[at] = static_cast<std::int32_t>(value + base);
  }
}

cusparseSpMatDescr cusparseSpMatDescr::transposed() const {
  cusparseSpMatDescr turned = *this;
  std::swap(turned.rows, turned.columns);
  turned.fill = fill == CUSPARSE_FILL_MODE_LOWER ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
  if (format == CUSPARSE_FORMAT_COO) {
    std::swap(turned.first, turned.second);
  } else {
    turned.format = format == CUSPARSE_FORMAT_CSR ? CUSPARSE_FORMAT_CSC : CUSPARSE_FORMAT_CSR;
  }
  return turned;
}

cusparseSpMatDescr cusparseSpMatDescr::item(std::int64_t index) const {
  cusparseSpMatDescr own = *this;
  own.first.advance(index * bounds_step);
  own.second.advance(index * values_step);
  kernlink::runtime::with_number(
      {type}, [&]<class T>(T) { own.values = static_cast<T*>(values) + index * values_step; });
  return own;
}

namespace kernlink::runtime {

using SparseContexts = Handles<cusparseContext, cudaErrorInitializationError>;
using SparseMatrices = Handles<SparseMatrix, cudaErrorInvalidValue>;
using DenseMatrices = Handles<DenseMatrix, cudaErrorInvalidValue>;

cusparseContext& context_of(cusparseHandle_t handle) { return SparseContexts::at(handle); }
SparseMatrix& matrix_of(cusparseConstSpMatDescr_t handle) { return SparseMatrices::at(handle); }
DenseMatrix& matrix_of(cusparseConstDnMatDescr_t handle) { return DenseMatrices::at(handle); }

cusparseStatus_t sparse_answer(const std::function<void()>& work) {
  const cudaError_t last = cudaPeekAtLastError(), error = answered(work);
  if (error == cudaSuccess) return CUSPARSE_STATUS_SUCCESS;
  __kl_restore_last_error(last);
  switch (error) {
    case cudaErrorInitializationError: return CUSPARSE_STATUS_NOT_INITIALIZED;
    case cudaErrorMemoryAllocation: return CUSPARSE_STATUS_ALLOC_FAILED;
    case cudaErrorInvalidValue: return CUSPARSE_STATUS_INVALID_VALUE;
    case cudaErrorNotSupported: return CUSPARSE_STATUS_NOT_SUPPORTED;
    default: return CUSPARSE_STATUS_EXECUTION_FAILED;
  }
}

void enqueue_sparse(cusparseHandle_t handle, const std::vector<const void*>& outputs, Work work) {
  enqueue(context_of(handle).stream, [outputs, work = std::move(work)] {
    for (const void* output : outputs) {
      if (output != nullptr) __kl_note_written(output);
    }
    work();
  });
}

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  return sparse_answer([&] { result(handle) = SparseContexts::add(std::make_unique<cusparseContext>()); });
}
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  return sparse_answer([&] { SparseContexts::erase(handle); });
}
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  return sparse_answer([&] { context_of(handle).stream = stream; });
}
cusparseStatus_t cusparseSetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t mode) {
  return sparse_answer([&] { context_of(handle).pointers = mode; });
}
cusparseStatus_t __kl_sparse_check(cusparseHandle_t handle) {
  return sparse_answer([&] { context_of(handle); });
}

cusparseStatus_t __kl_sparse_matrix(cusparseSpMatDescr_t* matrix, cusparseFormat_t format, int64_t rows,
                                    int64_t columns, int64_t count, const void* first, const void* second,
                                    const void* values, cusparseIndexType_t first_type,
                                    cusparseIndexType_t second_type, cusparseIndexBase_t base,
                                    cudaDataType type) {
  return sparse_answer([&] {
    require(matrix != nullptr && rows >= 0 && columns >= 0 && count >= 0);
    const auto indices = [&](const void* data, cusparseIndexType_t kind) {
      return SparseMatrix::Indices{const_cast<void*>(data), kind == CUSPARSE_INDEX_64I, base};
    };
    *matrix = SparseMatrices::add(std::make_unique<SparseMatrix>(
        SparseMatrix{format, rows, columns, count, indices(first, first_type), indices(second, second_type),
                     const_cast<void*>(values), type}));
  });
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  return sparse_answer([&] { SparseMatrices::erase(matrix); });
}

cusparseStatus_t cusparseCsrSetPointers(cusparseSpMatDescr_t matrix, void* first, void* second,
                                        void* values) {
  return sparse_answer([&] {
    SparseMatrix& own = matrix_of(matrix);
    own.first.data = first, own.second.data = second, own.values = values;
  });
}

cusparseStatus_t cusparseCsrSetStridedBatch(cusparseSpMatDescr_t matrix, int batch, int64_t bounds_step,
                                            int64_t values_step) {
  return sparse_answer([&] {
    SparseMatrix& own = matrix_of(matrix);
    require(batch > 0 && own.format == CUSPARSE_FORMAT_CSR);
    // A lone matrix serves every item of a product's batch.
    if (batch == 1) bounds_step = values_step = 0;
    own.batch = batch, own.bounds_step = bounds_step, own.values_step = values_step;
  });
}

cusparseStatus_t cusparseSpMatGetSize(cusparseConstSpMatDescr_t matrix, int64_t* rows, int64_t* columns,
                                      int64_t* count) {
  return sparse_answer([&] {
    const SparseMatrix& own = matrix_of(matrix);
    result(rows) = own.rows, result(columns) = own.columns, result(count) = own.count;
  });
}

cusparseStatus_t cusparseSpMatSetAttribute(cusparseSpMatDescr_t matrix, cusparseSpMatAttribute_t attribute,
                                           void* value, size_t bytes) {
  return sparse_answer([&] {
    SparseMatrix& own = matrix_of(matrix);
    require(value != nullptr && bytes == sizeof own.fill);
    std::memcpy(attribute == CUSPARSE_SPMAT_FILL_MODE ? static_cast<void*>(&own.fill) : &own.diagonal, value,
                bytes);
  });
}

cusparseStatus_t __kl_dense_matrix(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns,
                                   int64_t leading, const void* values, cudaDataType type,
                                   cusparseOrder_t order) {
  return sparse_answer([&] {
    const bool by_rows = order == CUSPARSE_ORDER_ROW;
    require(matrix != nullptr && rows >= 0 && columns >= 0 && leading >= (by_rows ? columns : rows));
    *matrix = DenseMatrices::add(std::make_unique<DenseMatrix>(DenseMatrix{
        rows, columns, by_rows ? leading : 1, by_rows ? 1 : leading, const_cast<void*>(values), type}));
  });
}

cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix) {
  return sparse_answer([&] { DenseMatrices::erase(matrix); });
}
cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void* values) {
  return sparse_answer([&] { matrix_of(matrix).values = values; });
}
cusparseStatus_t cusparseDnMatSetStridedBatch(cusparseDnMatDescr_t matrix, int batch, int64_t step) {
  return sparse_answer([&] {
    require(batch > 0);
    matrix_of(matrix).batch = batch, matrix->step = batch > 1 ? step : 0;
  });
}
