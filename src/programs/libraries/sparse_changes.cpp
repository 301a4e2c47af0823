// cuSPARSE's calls that move elements, and its incomplete factoring.
#include <algorithm>
#include <numeric>

#include "programs/libraries/sparse_matrices.hpp"

namespace kernlink::runtime {
namespace {

/// Gives the number of elements that are not zero. `to` is in CSR or COO.
template <class T>
std::int64_t compress(const DenseMatrix& from, const SparseMatrix& to, bool writes) {
  const bool has_bounds = to.format == CUSPARSE_FORMAT_CSR && to.first.data != nullptr;
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < from.rows; ++row) {
    if (has_bounds) to.first.set(row, count);
    for (std::int64_t column = 0; column < from.columns; ++column) {
      if (from.at<T>(row, column) == T()) continue;
      if (writes && !has_bounds) to.first.set(count, row);
      if (writes) to.second.set(count, column), static_cast<T*>(to.values)[count] = from.at<T>(row, column);
      ++count;
    }
  }
  if (has_bounds) to.first.set(from.rows, count);
  return count;
}

/// Gaussian elimination that drops what falls outside the matrix's own elements, whose columns rise in each
/// row. It gives the first row with no pivot, or -1.
template <class T>
std::int64_t factor_incompletely(const SparseMatrix& matrix) {
  T* const values = static_cast<T*>(matrix.values);
  // Where each row has its pivot, and where the row at hand has each column.
  std::vector<std::int64_t> pivots(matrix.rows), places(matrix.rows, -1);
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    matrix.visit(row, row + 1, [&](auto, auto column, auto at) { places[column] = at; });
    matrix.visit(row, row + 1, [&](auto, auto earlier, auto at) {
      if (earlier >= row || values == nullptr) return;
      values[at] /= values[pivots[earlier]];
      matrix.visit(earlier, earlier + 1, [&](auto, auto column, auto above) {
        if (column > earlier && places[column] >= 0) values[places[column]] -= values[at] * values[above];
      });
    });
    pivots[row] = places[row];
    if (pivots[row] < 0 || (values != nullptr && values[pivots[row]] == T())) return row;
    matrix.visit(row, row + 1, [&](auto, auto column, auto) { places[column] = -1; });
  }
  return -1;
}

/// Copies the elements that `sparse` has to or from their places in `dense`.
void exchange(cusparseHandle_t handle, const SparseMatrix& sparse, const DenseMatrix& dense, bool gathers) {
  require(sparse.rows == dense.rows);
  with_number({sparse.type, dense.type}, [&]<class T>(T) {
    enqueue_sparse(handle, {gathers ? sparse.values : dense.values}, [=] {
      sparse.visit(0, sparse.lines(), [&](auto row, auto column, auto at) {
        T &packed = static_cast<T*>(sparse.values)[at],
          &placed = dense.at<T>(row, dense.columns > 1 ? column : 0);
        (gathers ? packed : placed) = gathers ? placed : packed;
      });
    });
  });
}

}  // namespace
}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cusparseStatus_t __kl_to_sparse(cusparseHandle_t handle, cusparseConstDnMatDescr_t a, cusparseSpMatDescr_t b,
                                int writes) {
  return sparse_answer([&] {
    const bool by_columns = matrix_of(b).format == CUSPARSE_FORMAT_CSC;
    const DenseMatrix from = by_columns ? matrix_of(a).transposed() : matrix_of(a);
    const SparseMatrix to = by_columns ? b->transposed() : *b;
    require(from.rows == to.rows && from.columns == to.columns);
    with_number({from.type, to.type}, [&]<class T>(T) {
      enqueue_sparse(handle, {to.first.data, to.second.data, to.values}, [=] {
        const std::int64_t count = compress<T>(from, to, writes != 0);
        if (writes == 0) matrix_of(b).count = count;
      });
    });
  });
}

cusparseStatus_t cusparseSparseToDense(cusparseHandle_t handle, cusparseConstSpMatDescr_t a,
                                       cusparseDnMatDescr_t b, cusparseSparseToDenseAlg_t /*method*/,
                                       void* /*buffer*/) {
  return sparse_answer([&] {
    const DenseMatrix out = matrix_of(b).across == 1 ? *b : b->transposed();
    require(matrix_of(a).rows == b->rows && a->columns == b->columns);
    with_number({a->type, out.type}, [&]<class T>(T) {
      enqueue_sparse(handle, {}, [=] {
        for (std::int64_t row = 0; row < out.rows; ++row) std::fill_n(&out.at<T>(row, 0), out.columns, T());
      });
    });
    exchange(handle, *a, *b, false);
  });
}

cusparseStatus_t cusparseGather(cusparseHandle_t handle, cusparseConstDnVecDescr_t from,
                                cusparseSpVecDescr_t to) {
  return sparse_answer([&] { exchange(handle, matrix_of(to), matrix_of(from), true); });
}
cusparseStatus_t cusparseScatter(cusparseHandle_t handle, cusparseConstSpVecDescr_t from,
                                 cusparseDnVecDescr_t to) {
  return sparse_answer([&] { exchange(handle, matrix_of(from), matrix_of(to), false); });
}

cusparseStatus_t cusparseCreateIdentityPermutation(cusparseHandle_t handle, int count, int* order) {
  return sparse_answer([&] {
    require(count >= 0);
    enqueue_sparse(handle, {order}, [=] { std::iota(order, order + count, 0); });
  });
}

cusparseStatus_t cusparseXcsrsort(cusparseHandle_t handle, int rows, int /*columns*/, int /*count*/,
                                  cusparseMatDescr_t kind, const int* bounds, int* indices, int* order,
                                  void* /*buffer*/) {
  return sparse_answer([&] {
    enqueue_sparse(handle, {}, [=, base = result(kind).base] {
      std::vector<std::pair<int, int>> pairs;
      for (int row = 0; row < rows; ++row, pairs.clear()) {
        int at = bounds[row] - base;
        for (int each = at; each < bounds[row + 1] - base; ++each)
          pairs.emplace_back(indices[each], order[each]);
        std::ranges::stable_sort(pairs, {}, &std::pair<int, int>::first);
        for (const auto& [index, place] : pairs) indices[at] = index, order[at++] = place;
      }
    });
  });
}

cusparseStatus_t __kl_incomplete_lu(cusparseHandle_t handle, int rows, int count, cusparseIndexBase_t base,
                                    void* values, cudaDataType type, const int* bounds, const int* indices,
                                    csrilu02Info_t info) {
  return sparse_answer([&] {
    require(rows >= 0 && info != nullptr);
    const SparseMatrix matrix{CUSPARSE_FORMAT_CSR,
                              rows,
                              rows,
                              count,
                              {const_cast<int*>(bounds), false, base},
                              {const_cast<int*>(indices), false, base},
                              values,
                              type};
    with_number({type}, [&]<class T>(T) {
      enqueue_sparse(handle, {}, [=] {
        const std::int64_t row = factor_incompletely<T>(matrix);
        info->after_zero = row < 0 ? 0 : static_cast<int>(row) + base + 1;
      });
    });
  });
}
