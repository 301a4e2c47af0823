#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernlink/error.hpp"
#include "kernlink/products.hpp"

// Factorings and norms, as NumPy has them, where leading axes are a batch. Integers and bool become `real`,
// and float16 becomes float32. Most wait for the device, to learn of a failure. They throw DeviceError, with
// what to install, where the device's library is absent.
#pragma GCC visibility push(default)
namespace kernlink::linalg {

/// A matrix cannot be factored: it has the wrong shape or kind, or it holds NaN or infinity.
class LinAlgError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// The `x` with `a @ x == b`, where `b` is one vector, or matrices. Throws LinAlgError if a matrix is
/// singular, or so near it that a pivot is no more than its own rounding error.
Array solve(const Array& a, const Array& b);
/// The inverse of each matrix. A singular one is an error.
Array inv(const Array& a);
/// The determinant of each matrix.
Array det(const Array& a);
struct Slogdet {
  Array sign;
  Array logabsdet;
};
/// The sign of each determinant and the logarithm of its magnitude, which do not overflow.
Slogdet slogdet(const Array& a);
/// Each matrix to an integer power, by repeated squaring.
Array matrix_power(const Array& a, std::int64_t n);
/// The product of several matrices, in the order that takes least work. The first and last may be vectors.
/// @python arrays, *, out
Array multi_dot(const std::vector<Array>& arrays);

struct CholeskyOptions {
  bool upper = false;
};
/// The triangular factor, from that triangle of `a`. Throws LinAlgError unless `a` is positive definite.
Array cholesky(const Array& a, const CholeskyOptions& options = {});

struct QrOptions {
  /// Whether `q` is square, rather than having only as many columns as `a`'s shorter side.
  bool complete = false;
};
/// @fields Q R
struct Qr {
  Array q;
  Array r;
};
/// A matrix of orthonormal columns and an upper triangle, whose product is `a`.
Qr qr(const Array& a, const QrOptions& options = {});

struct Eigen {
  Array eigenvalues;
  /// A column of length 1 for each.
  Array eigenvectors;
};
/// The lower triangle or the upper.
enum class Triangle { L, U };
/// The ascending eigenvalues and the eigenvectors of each Hermitian matrix, from one triangle of it.
/// @python a, triangle|UPLO
Eigen eigh(const Array& a, Triangle triangle = Triangle::L);
/// The eigenvalues of `eigh` alone.
/// @python a, triangle|UPLO
Array eigvalsh(const Array& a, Triangle triangle = Triangle::L);
/// The eigenvalues and the eigenvectors of each square matrix. They are real if `a` and all of them are.
Eigen eig(const Array& a);
/// The eigenvalues of `eig` alone.
Array eigvals(const Array& a);

struct SvdOptions {
  /// Whether `u` and `vh` are square, rather than having a vector for each of `s`.
  bool full_matrices = true;
};
/// @fields U S Vh
struct Svd {
  Array u;
  /// In descending order.
  Array s;
  Array vh;
};
/// The singular value decomposition.
Svd svd(const Array& a, const SvdOptions& options = {});
/// The singular values, in descending order.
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
/// The shortest `x` that makes `a @ x - b` least, for one matrix `a`, with the residuals, the rank and the
/// singular values.
Lstsq lstsq(const Array& a, const Array& b, const LstsqOptions& options = {});
/// The pseudo-inverse. A singular value counts as 0 up to the share `rtol` of the greatest, which is by
/// default the longer side times epsilon.
/// @python a, rtol|rcond, hermitian
Array pinv(const Array& a, const std::optional<Operand>& rtol = {});

/// @python tol, hermitian
struct RankOptions {
  /// The greatest singular value that counts as 0.
  std::optional<Operand> tol = {};
  /// The same as a share of the greatest. By default the longer side times epsilon.
  std::optional<Operand> rtol = {};
};
/// How many singular values are not zero.
/// @python a|A
Array matrix_rank(const Array& a, const RankOptions& options = {});

/// A number, which may be infinite, or for matrices "fro" or "nuc".
using NormOrder = std::variant<double, std::string>;
struct NormOptions {
  /// By default, the root of the sum of squares.
  std::optional<NormOrder> ord = {};
  Axes axis = {};
  bool keepdims = false;
};
/// The norm of vectors along one axis, or of matrices along two.
Array norm(const Array& x, const NormOptions& options = {});
/// The norm of the elements along any axes, taken as one vector.
/// @python x, *
Array vector_norm(const Array& x, const NormOptions& options = {});
/// The norm of each matrix, along the last two axes.
/// @python x, * @without axis
Array matrix_norm(const Array& x, const NormOptions& options = {});
/// The norm of each matrix times that of its inverse. It is infinite for a singular matrix.
Array cond(const Array& x, const std::optional<NormOrder>& p = {});

/// A view of a diagonal of each matrix.
Array diagonal(const Array& x, std::int64_t offset = 0);
/// The sum along a diagonal of each matrix.
Array trace(const Array& x, std::int64_t offset = 0, std::optional<DType> dtype = {});
/// The outer product of two rows.
Array outer(const Array& x1, const Array& x2);

}  // namespace kernlink::linalg
#pragma GCC visibility pop
