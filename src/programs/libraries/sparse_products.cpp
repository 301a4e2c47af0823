// cuSPARSE's products and its triangular solver.
#include <algorithm>

#include "base/thread_pool.hpp"
#include "programs/libraries/sparse_matrices.hpp"

namespace kernlink::runtime {
namespace {

/// A factor, which is read at once from the host, or from the device when its turn comes.
template <class T>
class Factor {
 public:
  Factor(cusparseHandle_t handle, const void* given) : value_(result(static_cast<const T*>(given))) {
    if (context_of(handle).pointers == CUSPARSE_POINTER_MODE_DEVICE) later_ = static_cast<const T*>(given);
  }
  T operator()() const { return later_ != nullptr ? *later_ : value_; }

 private:
  T value_;
  const T* later_ = nullptr;
};

template <class Matrix>
Matrix turned(const Matrix& matrix, cusparseOperation_t operation) {
  return operation == CUSPARSE_OPERATION_NON_TRANSPOSE ? matrix : matrix.transposed();
}

template <class T>
T conjugated(T value, cusparseOperation_t operation) {
  if constexpr (!std::is_floating_point_v<T>) {
    if (operation == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE) return std::conj(value);
  }
  return value;
}

/// An output whose factor is 0 is not read.
template <class T>
T scaled(const T& old, T beta) {
  return beta == T() ? T() : beta * old;
}

/// The lines that are worth a core, where each element takes `steps`.
std::int64_t grain_of(const SparseMatrix& matrix, std::int64_t steps) {
  return 1 + 50000 * matrix.lines() / (1 + (matrix.count + matrix.lines()) * steps);
}

template <class T>
void multiply_dense(const SparseMatrix& a, cusparseOperation_t on_a, const DenseMatrix& b,
                    cusparseOperation_t on_b, const DenseMatrix& c, std::int64_t item, T alpha, T beta) {
  const auto scale = [&](std::int64_t row, std::int64_t end) {
    for (; row < end; ++row) {
      for (std::int64_t column = 0; column < c.columns; ++column)
        c.at<T>(row, column, item) = scaled(c.at<T>(row, column, item), beta);
    }
  };
  const auto add = [&](std::int64_t row, std::int64_t inner, std::int64_t at) {
    const T factor = alpha * conjugated(static_cast<const T*>(a.values)[at], on_a);
    for (std::int64_t column = 0; column < c.columns; ++column)
      c.at<T>(row, column, item) += factor * conjugated(b.at<T>(inner, column, item), on_b);
  };
  if (a.format != CUSPARSE_FORMAT_CSR) return scale(0, c.rows), a.visit(0, a.lines(), add);
  parallel_spans(a.rows, grain_of(a, c.columns), [&](std::int64_t row, std::int64_t end) {
    scale(row, end);
    a.visit(row, end, add);
  });
}

/// `a` is in CSR or CSC, and `y` starts as the right-hand side.
template <class T>
void solve_triangle(const SparseMatrix& a, cusparseOperation_t on_a, T* y) {
  const bool is_lower = a.fill == CUSPARSE_FILL_MODE_LOWER;
  const auto value = [&](std::int64_t at) { return conjugated(static_cast<const T*>(a.values)[at], on_a); };
  for (std::int64_t step = 0; step < a.rows; ++step) {
    const std::int64_t line = is_lower ? step : a.rows - 1 - step;
    const auto eliminate = [&](std::int64_t row, std::int64_t column, std::int64_t at) {
      if (is_lower ? column < row : column > row) y[row] -= value(at) * y[column];
    };
    if (a.format == CUSPARSE_FORMAT_CSR) a.visit(line, line + 1, eliminate);
    if (a.diagonal == CUSPARSE_DIAG_TYPE_NON_UNIT) {
      T pivot{};
      a.visit(line, line + 1,
              [&](auto row, auto column, auto at) { pivot += row == column ? value(at) : T(); });
      y[line] /= pivot;
    }
    if (a.format == CUSPARSE_FORMAT_CSC) a.visit(line, line + 1, eliminate);
  }
}

/// Gustavson's method. It gives the number of elements, and with `factors` writes them.
template <class T>
std::int64_t multiply_sparse(const SparseMatrix& a, const SparseMatrix& b, const SparseMatrix& c,
                             const std::pair<T, T>* factors) {
  std::vector<T> sums(b.columns);
  std::vector<std::int64_t> last_rows(b.columns, -1), columns;
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < a.rows; ++row, columns.clear()) {
    a.visit(row, row + 1, [&](auto, auto inner, auto left) {
      b.visit(inner, inner + 1, [&](auto, auto column, auto right) {
        if (std::exchange(last_rows[column], row) != row) columns.push_back(column), sums[column] = T();
        sums[column] += static_cast<const T*>(a.values)[left] * static_cast<const T*>(b.values)[right];
      });
    });
    if (factors == nullptr) {
      count += std::ssize(columns);
      continue;
    }
    c.first.set(row, count);
    std::ranges::sort(columns);
    for (const std::int64_t column : columns) {
      T& value = static_cast<T*>(c.values)[count];
      value = factors->first * sums[column] + scaled(value, factors->second);
      c.second.set(count++, column);
    }
  }
  if (factors != nullptr) c.first.set(a.rows, count);
  return count;
}

void require_batches(std::int64_t first, std::int64_t second, std::int64_t all) {
  require((first == 1 || first == all) && (second == 1 || second == all));
}

}  // namespace
}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t on_a, cusparseOperation_t on_b,
                              const void* alpha, cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                              const void* beta, cusparseDnMatDescr_t c, cudaDataType type,
                              cusparseSpMMAlg_t /*method*/, void* /*buffer*/) {
  return sparse_answer([&] {
    const SparseMatrix left = turned(matrix_of(a), on_a);
    const DenseMatrix right = turned(matrix_of(b), on_b), out = matrix_of(c);
    require(left.rows == out.rows && left.columns == right.rows && right.columns == out.columns);
    require_batches(left.batch, right.batch, out.batch);
    with_number({type, left.type, right.type, out.type}, [&]<class T>(T) {
      enqueue_sparse(handle, {out.values},
                     [=, first = Factor<T>(handle, alpha), second = Factor<T>(handle, beta)] {
                       for (std::int64_t item = 0; item < out.batch; ++item)
                         multiply_dense(left.item(item), on_a, right, on_b, out, item, first(), second());
                     });
    });
  });
}

cusparseStatus_t cusparseSDDMM(cusparseHandle_t handle, cusparseOperation_t on_a, cusparseOperation_t on_b,
                               const void* alpha, cusparseConstDnMatDescr_t a, cusparseConstDnMatDescr_t b,
                               const void* beta, cusparseSpMatDescr_t c, cudaDataType type,
                               cusparseSDDMMAlg_t /*method*/, void* /*buffer*/) {
  return sparse_answer([&] {
    const DenseMatrix left = turned(matrix_of(a), on_a), right = turned(matrix_of(b), on_b);
    const SparseMatrix all = matrix_of(c);
    require(left.rows == all.rows && left.columns == right.rows && right.columns == all.columns);
    require_batches(left.batch, right.batch, all.batch);
    with_number({type, left.type, right.type, all.type}, [&]<class T>(T) {
      enqueue_sparse(handle, {all.values},
                     [=, first = Factor<T>(handle, alpha), second = Factor<T>(handle, beta)] {
                       for (std::int64_t item = 0; item < all.batch; ++item) {
                         const SparseMatrix out = all.item(item);
                         const auto sample = [&](std::int64_t row, std::int64_t column, std::int64_t at) {
                           T sum{}, &value = static_cast<T*>(out.values)[at];
                           for (std::int64_t inner = 0; inner < left.columns; ++inner)
                             sum += conjugated(left.at<T>(row, inner, item), on_a) *
                                    conjugated(right.at<T>(inner, column, item), on_b);
                           value = first() * sum + scaled(value, second());
                         };
                         kernlink::parallel_spans(
                             out.lines(), grain_of(out, left.columns),
                             [&](std::int64_t line, std::int64_t end) { out.visit(line, end, sample); });
                       }
                     });
    });
  });
}

cusparseStatus_t cusparseSpSV_solve(cusparseHandle_t handle, cusparseOperation_t on_a, const void* alpha,
                                    cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x,
                                    cusparseDnVecDescr_t y, cudaDataType type, cusparseSpSVAlg_t /*method*/,
                                    cusparseSpSVDescr_t /*state*/) {
  return sparse_answer([&] {
    const SparseMatrix matrix = turned(matrix_of(a), on_a);
    const DenseMatrix given = matrix_of(x), out = matrix_of(y);
    require(matrix.rows == matrix.columns && given.rows == matrix.rows && out.rows == matrix.rows);
    require(matrix.format != CUSPARSE_FORMAT_COO, cudaErrorNotSupported);
    with_number({type, matrix.type, given.type, out.type}, [&]<class T>(T) {
      enqueue_sparse(handle, {out.values}, [=, factor = Factor<T>(handle, alpha)] {
        for (std::int64_t row = 0; row < out.rows; ++row) out.at<T>(row, 0) = factor() * given.at<T>(row, 0);
        solve_triangle(matrix, on_a, static_cast<T*>(out.values));
      });
    });
  });
}

cusparseStatus_t __kl_sparse_product(cusparseHandle_t handle, const void* alpha, cusparseConstSpMatDescr_t a,
                                     cusparseConstSpMatDescr_t b, const void* beta, cusparseSpMatDescr_t c,
                                     int writes) {
  return sparse_answer([&] {
    const SparseMatrix left = matrix_of(a), right = matrix_of(b), out = matrix_of(c);
    require(left.rows == out.rows && left.columns == right.rows && right.columns == out.columns);
    for (const SparseMatrix* each : {&left, &right, &out})
      require(each->format == CUSPARSE_FORMAT_CSR, cudaErrorNotSupported);
    with_number({left.type, right.type, out.type}, [&]<class T>(T) {
      if (writes == 0) return void(c->count = multiply_sparse<T>(left, right, out, nullptr));
      enqueue_sparse(handle, {out.first.data, out.second.data, out.values},
                     [=, first = Factor<T>(handle, alpha), second = Factor<T>(handle, beta)] {
                       const std::pair factors(first(), second());
                       multiply_sparse(left, right, out, &factors);
                     });
    });
  });
}
