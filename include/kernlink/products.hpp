#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "kernlink/copies.hpp"

// Products, as NumPy has them. They throw ArgumentError, with both shapes, where those do not fit, and
// DeviceError, with what to install, where the device's library is absent.
#pragma GCC visibility push(default)
namespace kernlink {

struct ProductOptions {
  /// Lets a CUDA GPU round float32 factors to 10 bits of mantissa, which is several times as fast.
  bool allow_tf32 = false;
};
/// The product of vectors, matrices or batches of them. Transposed views and slices of rows or columns are
/// read where they lie. Integers wrap.
Array matmul(const Array& a, const Array& b, const ProductOptions& options = {});
/// The sum of products over the last axis of `a` and the last but one, or only, axis of `b`.
Array dot(const Array& a, const Array& b, const ProductOptions& options = {});
/// The sum of products over the last axes of both.
Array inner(const Array& a, const Array& b);
/// The matrix of every element of `a` times every element of `b`.
/// @python a, b, out
Array outer(const Array& a, const Array& b);
/// The sum of the products of all elements of `b` and the conjugates of those of `a`.
Array vdot(const Array& a, const Array& b);
/// `vdot` along one axis. The other axes broadcast.
/// @also linalg.vecdot @python x1, x2, out, *, axis
Array vecdot(const Array& x1, const Array& x2, int axis = -1);
/// Each matrix of `x1` times each vector of `x2`.
/// @python x1, x2, out
Array matvec(const Array& x1, const Array& x2);
/// The conjugate of each vector of `x1` times each matrix of `x2`.
/// @python x1, x2, out
Array vecmat(const Array& x1, const Array& x2);

/// So many last axes of one array and first axes of another, or a list of axes for each.
using Contraction = std::variant<int, std::pair<std::vector<int>, std::vector<int>>>;
/// The sum of products over pairs of axes.
/// @also linalg.tensordot
Array tensordot(const Array& a, const Array& b, const Contraction& axes = 2);
/// The Kronecker product, in which each element of `a` scales a copy of `b`.
Array kron(const Array& a, const Array& b);

struct CrossOptions {
  int axisa = -1;
  int axisb = -1;
  int axisc = -1;
  /// One axis for the vectors of both factors and of the result.
  std::optional<int> axis = {};
};
/// The cross product of vectors of three entries. For vectors of two, it is the one entry that is not zero.
/// @also linalg.cross
Array cross(const Array& a, const Array& b, const CrossOptions& options = {});

struct EinsumOptions {
  std::optional<DType> dtype = {};
  Casting casting = Casting::safe;
};
/// A sum of products in Einstein's notation, such as "ij,jk->ik". It multiplies two operands at a time, in
/// the order that takes least work, and by matrix products where it can.
Array einsum(std::string_view subscripts, const std::vector<Array>& operands,
             const EinsumOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
