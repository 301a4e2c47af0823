#pragma once

#include <complex>

#include "programs/runtime/streams.hpp"
// After the runtime's declarations.
#include "programs/headers/sparse_calls.cuh"

// What cuSPARSE's handles stand for. A call works on copies of them, since a graph may keep it.

struct cusparseContext {
  cudaStream_t stream = nullptr;
  cusparsePointerMode_t pointers = CUSPARSE_POINTER_MODE_HOST;
};

struct cusparseSpMatDescr {
  /// An array of indices or bounds, which are read and written as if they began at 0.
  struct Indices {
    void* data;
    bool is_wide;
    int base;

    std::int64_t operator[](std::int64_t at) const {
      return (is_wide ? static_cast<std::int64_t*>(data)[at] : static_cast<std::int32_t*>(data)[at]) - base;
    }
    void set(std::int64_t at, std::int64_t value) const;
    void advance(std::int64_t count) { data = static_cast<char*>(data) + count * (is_wide ? 8 : 4); }
  };

  cusparseFormat_t format;
  std::int64_t rows, columns, count;
  /// As `__kl_sparse_matrix` takes them.
  Indices first, second;
  void* values;
  cudaDataType type;
  cusparseFillMode_t fill = CUSPARSE_FILL_MODE_LOWER;
  cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
  std::int64_t batch = 1, bounds_step = 0, values_step = 0;

  /// The transpose, in the same memory.
  cusparseSpMatDescr transposed() const;
  /// A matrix of the batch. Where there is one, it stands for all.
  cusparseSpMatDescr item(std::int64_t index) const;

  /// Calls `visit(row, column, place among the values)` for the elements of some rows in CSR, and of some
  /// columns in CSC. In COO it counts elements.
  template <class Visit>
  void visit(std::int64_t from, std::int64_t end, const Visit& visit) const {
    for (std::int64_t line = from; line < end; ++line) {
      if (format == CUSPARSE_FORMAT_COO) {
        visit(first[line], second[line], line);
        continue;
      }
      for (std::int64_t at = first[line], last = first[line + 1]; at < last; ++at)
        format == CUSPARSE_FORMAT_CSR ? visit(line, second[at], at) : visit(second[at], line, at);
    }
  }
  std::int64_t lines() const {
    if (format == CUSPARSE_FORMAT_COO) return count;
    return format == CUSPARSE_FORMAT_CSR ? rows : columns;
  }
};

struct cusparseDnMatDescr {
  /// The strides count elements.
  std::int64_t rows, columns, down, across;
  void* values;
  cudaDataType type;
  std::int64_t batch = 1, step = 0;

  cusparseDnMatDescr transposed() const { return {columns, rows, across, down, values, type, batch, step}; }
  template <class T>
  T& at(std::int64_t row, std::int64_t column, std::int64_t item = 0) const {
    return static_cast<T*>(values)[item * step + row * down + column * across];
  }
};

namespace kernlink::runtime {

using SparseMatrix = cusparseSpMatDescr;
using DenseMatrix = cusparseDnMatDescr;

// These throw Refusal for a handle that is none.
cusparseContext& context_of(cusparseHandle_t handle);
SparseMatrix& matrix_of(cusparseConstSpMatDescr_t handle);
DenseMatrix& matrix_of(cusparseConstDnMatDescr_t handle);

/// As `answered`, with cuSPARSE's codes.
cusparseStatus_t sparse_answer(const std::function<void()>& work);

/// Calls `work` with a zero of the type that all of `types` name. Throws Refusal unless it is a real or
/// complex float or double.
template <class Work>
void with_number(std::initializer_list<cudaDataType> types, const Work& work) {
  const cudaDataType type = *types.begin();
  for (const cudaDataType each : types) require(each == type, cudaErrorNotSupported);
  switch (type) {
    case CUDA_R_32F: return work(0.0F);
    case CUDA_R_64F: return work(0.0);
    case CUDA_C_32F: return work(std::complex<float>());
    case CUDA_C_64F: return work(std::complex<double>());
    default: throw Refusal{cudaErrorNotSupported};
  }
}

/// Queues `work` on the handle's stream. It writes the allocations of `outputs`.
void enqueue_sparse(cusparseHandle_t handle, const std::vector<const void*>& outputs, Work work);

}  // namespace kernlink::runtime
