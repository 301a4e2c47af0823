#pragma once

#include <optional>
#include <vector>

#include "kernlink/create.hpp"
#include "kernlink/views.hpp"

// Diagonals and triangles. Diagonal `k` lies so far above the main one, or below it if `k` is negative.
#pragma GCC visibility push(default)
namespace kernlink {

/// @python columns|M, k, dtype, order, *, like
struct EyeOptions {
  /// As many as the rows by default.
  std::optional<std::int64_t> columns = {};
  /// An integer of any size.
  Scalar k = 0;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
};
/// A matrix with ones on diagonal `k`, and zeros elsewhere.
/// @python rows|N
Array eye(std::int64_t rows, const EyeOptions& options = {});
/// A matrix with ones on and below diagonal `k`, and zeros above it.
/// @python rows|N
Array tri(std::int64_t rows, const EyeOptions& options = {});
/// A square matrix with ones on its diagonal.
Array identity(std::int64_t n, const ArrayOptions& options = {});

/// A matrix with the row `v` as diagonal `k`, or a view of that diagonal if `v` is a matrix.
/// @makes
Array diag(const Array& v, std::int64_t k = 0);
/// A matrix with all the elements of `v` as diagonal `k`.
/// @makes
Array diagflat(const Array& v, std::int64_t k = 0);
/// A copy of each matrix with zeros above diagonal `k`.
/// @makes
Array tril(const Array& m, std::int64_t k = 0);
/// A copy of each matrix with zeros below diagonal `k`.
/// @makes
Array triu(const Array& m, std::int64_t k = 0);

struct VanderOptions {
  /// As many as `x` has elements by default.
  std::optional<std::int64_t> columns = {};
  bool increasing = false;
};
/// A matrix whose columns are the powers of `x`, down to the power 0.
/// @makes @python x, columns|N, increasing
Array vander(const Array& x, const VanderOptions& options = {});

/// @python offset, axis1, axis2, dtype, out
struct TraceOptions {
  std::int64_t offset = 0;
  int axis1 = 0;
  int axis2 = 1;
  std::optional<DType> dtype = {};
};
/// The sum along a diagonal.
/// @method
Array trace(const Array& a, const TraceOptions& options = {});
/// Writes the main diagonal, repeating `val` as needed. With `wrap`, it starts again in a tall matrix.
/// @writes
void fill_diagonal(const Array& a, const Operand& val, bool wrap = false);

/// The positions of the main diagonal of `ndim` axes that have `n` entries each.
std::vector<Array> diag_indices(std::int64_t n, int ndim = 2);
/// The rows and the columns of the elements on and below diagonal `k` of an `n` by `m` matrix.
std::vector<Array> tril_indices(std::int64_t n, std::int64_t k = 0, std::optional<std::int64_t> m = {});
/// The rows and the columns of the elements on and above diagonal `k` of an `n` by `m` matrix.
std::vector<Array> triu_indices(std::int64_t n, std::int64_t k = 0, std::optional<std::int64_t> m = {});
/// `diag_indices` for the shape of `arr`.
std::vector<Array> diag_indices_from(const Array& arr);
/// `tril_indices` for the shape of `arr`.
std::vector<Array> tril_indices_from(const Array& arr, std::int64_t k = 0);
/// `triu_indices` for the shape of `arr`.
std::vector<Array> triu_indices_from(const Array& arr, std::int64_t k = 0);

}  // namespace kernlink
#pragma GCC visibility pop
