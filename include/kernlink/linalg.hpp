#pragma once

#include <optional>

#include "kernlink/array.hpp"
#include "kernlink/error.hpp"

// Products and factorings, as NumPy has them, where leading axes are a batch. They throw ArgumentError, with
// both shapes, where those do not fit, and DeviceError, with what to install, where the device's library is
// absent.
#pragma GCC visibility push(default)
namespace kernlink {

struct ProductOptions {
  /// Lets a CUDA GPU round float32 factors to 10 bits of mantissa, which is several times as fast.
  bool allow_tf32 = false;
};
/// Transposed views and slices of rows or columns are read where they lie. Integers wrap.
Array matmul(const Array& a, const Array& b, const ProductOptions& options = {});
/// The sum of products over the last axis of `a` and the last but one, or only, axis of `b`.
Array dot(const Array& a, const Array& b, const ProductOptions& options = {});

/// Integers and bool become `real`, and float16 becomes float32. These wait for the device, to learn of a
/// failure.
namespace linalg {

/// A matrix cannot be factored: it has the wrong shape or kind, or it holds NaN or infinity.
class LinAlgError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// `x` with `a @ x == b`, where `b` is one vector, or matrices. Throws LinAlgError if a matrix is singular,
/// or so near it that a pivot is no more than its own rounding error.
Array solve(const Array& a, const Array& b);
Array inv(const Array& a);

struct CholeskyOptions {
  bool upper = false;
};
/// The triangular factor, from that triangle of `a`. Throws LinAlgError unless `a` is positive definite.
Array cholesky(const Array& a, const CholeskyOptions& options = {});

struct SvdOptions {
  /// Whether `u` and `vh` are square, rather than having a vector for each of `s`.
  bool full_matrices = true;
};
struct Svd {
  Array u;
  /// In descending order.
  Array s;
  Array vh;
};
Svd svd(const Array& a, const SvdOptions& options = {});
Array svdvals(const Array& a);

struct LstsqOptions {
  /// A singular value counts as 0 up to this share of the greatest. By default the longer side times epsilon.
  std::optional<double> rcond = {};
};
struct Lstsq {
  Array x;
  /// The squared error of each column. It is empty unless `a` has full rank and more rows than columns.
  Array residuals;
  std::int64_t rank;
  Array s;
};
/// The shortest `x` that makes `a @ x - b` least, for one matrix `a`.
Lstsq lstsq(const Array& a, const Array& b, const LstsqOptions& options = {});

}  // namespace linalg
}  // namespace kernlink
#pragma GCC visibility pop
