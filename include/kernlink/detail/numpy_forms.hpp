#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernlink/copies.hpp"
#include "kernlink/detail/operations.hpp"
#include "kernlink/linalg.hpp"
#include "kernlink/signals.hpp"
#include "kernlink/sorting.hpp"
#include "kernlink/statistics.hpp"

// NumPy's calls that no typed function can be, mostly because an argument decides what kind of result there
// is. Each takes the place of the C++ function of its name, in Python and in `kernlink eval`.
#pragma GCC visibility push(default)
namespace kernlink::detail::forms {

/// The extents.
Shape shape(const Array& a);
/// The number of axes.
int ndim(const Array& a);
/// The number of elements, along the axes given or all.
std::int64_t size(const Array& a, const Axes& axis = {});

/// @python dtype, *, subok, like
struct NewArrayOptions {
  std::optional<DType> dtype = {};
  /// With None, it copies only where it must. With False, having to copy is an error.
  std::optional<bool> copy = true;
  Order order = Order::K;
  /// Axes of one entry are put in front until there are so many.
  int ndmin = 0;
  std::optional<Device> device = {};
};
/// An Array with its own copy of any data.
/// @loads
Array array(const Array& object, const NewArrayOptions& options = {});
/// An array of one number, or of an array that is repeated to fill it. For integers, a fraction is dropped.
/// @makes
Array full(Shape shape, const Operand& fill_value, const ArrayOptions& options = {});
/// Evenly spaced values from `start` up to but not including `stop`, or from 0 up to the one bound given.
Array arange(std::optional<Scalar> start = {}, std::optional<Scalar> stop = {}, Scalar step = 1,
             const ArrayOptions& options = {});
/// `num` evenly spaced values from `start` to `stop`, and with `retstep` the distance between them.
/// @makes @python start, stop, num, endpoint, retstep, dtype, axis
Value linspace(const Operand& start, const Operand& stop, std::int64_t num = 50, bool retstep = false,
               const LinspaceOptions& options = {});
/// Each element's position along each axis: as one array, or with `sparse` as a row for each axis.
/// @python dimensions, dtype, sparse
Value indices(const Shape& dimensions, bool sparse = false, const ArrayOptions& options = {});

/// A view of each array with at least one axis.
/// @python *arrays
Value atleast_1d(const std::vector<Array>& arrays);
/// A view of each array with at least two axes.
/// @python *arrays
Value atleast_2d(const std::vector<Array>& arrays);
/// A view of each array with at least three axes.
/// @python *arrays
Value atleast_3d(const std::vector<Array>& arrays);
/// A view of each entry along an axis, without that axis. The elements of a row are copies.
std::vector<Array> unstack(const Array& x, int axis = 0);
/// A view of the real parts.
Array real(const Array& val);
/// A view of the imaginary parts, or zeros that cannot be written.
Array imag(const Array& val);

/// `a`, held between the bounds that are given.
/// @method @python a, min|a_min, max|a_max, out
Array clip(const Operand& a, const std::optional<Operand>& min = {}, const std::optional<Operand>& max = {});
/// `x` where `condition` is true, and `y` elsewhere. With the condition alone, it is `nonzero`.
Value where(const Operand& condition, const std::optional<Operand>& x = {},
            const std::optional<Operand>& y = {});
/// The elements that `indices`, such as `argsort` gives, name along an axis, or in all as one row.
/// @python arr|a
Array take_along_axis(const Array& arr, const Array& indices, std::optional<int> axis = -1);

struct UniqueFlags {
  bool return_index = false;
  bool return_inverse = false;
  bool return_counts = false;
};
/// The distinct values, sorted. If they are asked for, there follow where each first occurs, the position
/// among them of each element, and their counts.
/// @python ar, return_index, return_inverse, return_counts, axis, *, equal_nan, sorted
Value unique(const Array& ar, const UniqueFlags& flags = {}, const UniqueOptions& options = {});
/// The distinct values that are in both arrays, and with `return_indices` where each first occurs in them.
/// @python ar1, ar2, assume_unique, return_indices
Value intersect1d(const Array& ar1, const Array& ar2, bool return_indices = false);

/// The weighted mean, and with `returned` the sum of the weights.
/// @python a, axis, weights, returned
Value average(const Array& a, bool returned = false, const AverageOptions& options = {});
/// A histogram of points in several dimensions: the rows of an array, or a list of their coordinates.
Value histogramdd(const Value& sample, const GridHistogramOptions& options = {});
/// The derivative along each axis, by central differences. A spacing is a distance or a row of coordinates.
/// @python f, *spacing
Value gradient(const Array& f, const std::vector<Operand>& spacing, const GradientOptions& options = {});

/// @python rcond, full, w, cov
struct FitOptions {
  std::optional<double> rcond = {};
  /// Whether the residuals, the rank, the singular values and `rcond` follow the coefficients.
  bool full = false;
  /// What each point's error is multiplied by.
  std::optional<Array> w = {};
  /// Whether their covariance follows. Unless it is 'unscaled', it is scaled by the errors that are left.
  std::variant<bool, std::string> cov = false;
};
/// The polynomial of degree `deg` with the least squared error at the points `(x, y)`, highest power first.
Value polyfit(const Array& x, const Array& y, std::int64_t deg, const FitOptions& options = {});

using Factor = std::variant<Operand, kernlink::sparse::CsrArray>;
using Product = std::variant<Array, kernlink::sparse::CsrArray>;
/// The product of vectors, matrices or batches of them, dense or sparse.
/// @also linalg.matmul @python a, b, out
Product matmul(const Factor& a, const Factor& b, const ProductOptions& options = {});
/// The sum of products over the last axis of `a` and the last but one, or only, axis of `b`.
/// @method @python a, b, out
Product dot(const Factor& a, const Factor& b, const ProductOptions& options = {});
/// A sum of products in Einstein's notation, such as `einsum("ij,jk->ik", a, b)`, or with a list of axis
/// numbers after each operand. It always chooses the order that takes least work.
/// @python *operands, out, order, optimize
Array einsum(const std::vector<Value>& operands, const EinsumOptions& options = {});

namespace linalg {

/// The singular value decomposition: U, S and Vh, or S alone.
/// @python a, full_matrices, compute_uv, hermitian
std::variant<Array, kernlink::linalg::Svd> svd(const Array& a, bool full_matrices = true,
                                               bool compute_uv = true);
enum class QrMode { reduced, complete, r };
/// Q, of orthonormal columns, and the upper triangle R, whose product is `a`. The mode 'r' gives R alone.
std::variant<Array, kernlink::linalg::Qr> qr(const Array& a, QrMode mode = QrMode::reduced);

}  // namespace linalg

namespace sparse {

/// A sparse vector or matrix, from a dense one or from its compressed rows.
/// @makes @python data, indices, indptr, shape, * @without precision
kernlink::sparse::CsrArray load(const Array& data, const std::optional<Array>& indices = {},
                                const std::optional<Array>& indptr = {},
                                const std::optional<Shape>& shape = {}, const ArrayOptions& options = {});

}  // namespace sparse

/// An Array's methods that differ from the functions of their names.
namespace methods {

/// A view where the strides allow one, otherwise a copy. One extent may be -1.
/// @python a, *shape
Array reshape(const Array& a, const std::vector<Shape>& shape, const ReshapeOptions& options = {});
/// A view with its axes in the order given, or reversed.
/// @python a, *axes
Array transpose(const Array& a, const std::vector<Axes>& axes);
/// A copy, which keeps the image properties.
/// @makes
Array copy(const Array& a, Order order = Order::C);
/// A plain array of another type. Integers wrap; floats that become integers saturate.
/// @makes
Array astype(const Array& a, DType dtype, const AsTypeOptions& options = {});
/// A copy of all the elements as one row.
Array flatten(const Array& a, Order order = Order::C);
/// A view of the same bytes, as another type if one is given.
Array view(const Array& a, std::optional<DType> dtype = {});
/// Writes `value` to every element.
/// @writes
void fill(const Array& a, const Operand& value);
/// Sorts in place.
/// @writes
void sort(const Array& a, const SortOptions& options = {});
/// `partition`, in place.
/// @writes @python a, kth, axis, kind, order
void partition(const Array& a, const Shape& kth, int axis = -1);
/// The entries of an axis, or the elements, for which a row of conditions is true.
/// @python a, condition, axis, out
Array compress(const Array& a, const Array& condition, std::optional<int> axis = {});
/// The complex conjugate. A real array is its own.
/// @also Array.conjugate
Array conj(const Array& a);

}  // namespace methods

}  // namespace kernlink::detail::forms
#pragma GCC visibility pop
