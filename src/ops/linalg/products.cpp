// The products that are composed from `matmul` and sums.
#include "kernlink/products.hpp"

#include <numeric>

#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// Each axis counted from the front, in the order given.
std::vector<int> contracted_axes(const std::vector<int>& axes, const Array& array) {
  return axes.empty() ? axes : resolve_axes(axes, array.shape(), "tensordot");
}

/// The last axis of `vectors`, of two or three entries. A missing third is zero.
std::array<Array, 3> entries_of(const Array& vectors) {
  const std::int64_t length = vectors.shape().back();
  if (length != 2 && length != 3) fail("cross: the vectors have {} entries, not 2 or 3", length);
  const auto entry = [&](std::int64_t at) { return along_last_axis(vectors, at); };
  return {entry(0), entry(1), length == 3 ? entry(2) : zeros({}, {vectors.dtype()})};
}

}  // namespace

Array tensordot(const Array& a, const Array& b, const Contraction& axes) {
  std::vector<int> of_a, of_b;
  if (const int* count = std::get_if<int>(&axes)) {
    if (*count < 0 || *count > std::min(a.ndim(), b.ndim()))
      fail<IndexError>("tensordot: shapes {} and {} do not both have {} axes", shape_text(a.shape()),
                       shape_text(b.shape()), *count);
    of_a.resize(*count), of_b.resize(*count);
    std::iota(of_a.begin(), of_a.end(), a.ndim() - *count);
    std::iota(of_b.begin(), of_b.end(), 0);
  } else {
    of_a = contracted_axes(std::get<1>(axes).first, a), of_b = contracted_axes(std::get<1>(axes).second, b);
  }
  if (!std::ranges::equal(of_a, of_b,
                          [&](int left, int right) { return a.shape()[left] == b.shape()[right]; })) {
    fail("tensordot: the axes that are summed differ in shapes {} and {}", shape_text(a.shape()),
         shape_text(b.shape()));
  }
  Shape shape = reduced_shape(a.shape(), of_a, false);
  const Shape columns = reduced_shape(b.shape(), of_b, false);
  const std::int64_t depth = extent_of(a.shape(), of_a);
  const Array right = moveaxis(b, of_b, resolve_axes(Axes(), Shape(of_b.size()), "tensordot"));
  // One sum of products needs no copy of a view.
  if (shape.empty() && columns.empty() && a.ndim() > 1 && a.dtype() == b.dtype() && a.dtype().size() >= 4 &&
      a.dtype().width() == 1) {
    const OneStatement statement;
    return sum(moved_last(a, of_a) * right, {.dtype = a.dtype()});
  }
  const Array left = moved_last(a, of_a).reshape({element_count(shape), depth});
  shape.insert(shape.end(), columns.begin(), columns.end());
  return matmul(left, right.reshape({depth, element_count(columns)})).reshape(shape);
}

Array inner(const Array& a, const Array& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  return tensordot(a, b, std::pair(std::vector{-1}, std::vector{-1}));
}

Array outer(const Array& a, const Array& b) { return laid_along(a, 0, 2) * flat(b); }

Array vdot(const Array& a, const Array& b) { return dot(conjugated(flat(a)), flat(b)); }

Array vecdot(const Array& x1, const Array& x2, int axis) {
  const Array left = moveaxis(x1, {axis}, {-1}), right = moveaxis(x2, {axis}, {-1});
  if (left.shape().back() != right.shape().back())
    fail("vecdot: shapes {} and {} differ along axis {}", shape_text(x1.shape()), shape_text(x2.shape()),
         axis);
  const Array products = conjugated(left) * right;
  return sum(products, {.axis = -1, .dtype = products.dtype()});
}

Array matvec(const Array& x1, const Array& x2) {
  if (x1.ndim() < 2 || x2.ndim() < 1)
    fail("matvec: shapes {} and {} are not of matrices and vectors", shape_text(x1.shape()),
         shape_text(x2.shape()));
  return squeeze(matmul(x1, expand_dims(x2, {-1})), -1);
}

Array vecmat(const Array& x1, const Array& x2) {
  if (x1.ndim() < 1 || x2.ndim() < 2)
    fail("vecmat: shapes {} and {} are not of vectors and matrices", shape_text(x1.shape()),
         shape_text(x2.shape()));
  return squeeze(matmul(expand_dims(conjugated(x1), {-2}), x2), -2);
}

Array kron(const Array& a, const Array& b) {
  const Array left = with_rank(a, b.ndim()), right = with_rank(b, a.ndim());
  // Each axis of `a` is followed by that of `b`, and the two then become one.
  Shape of_left, of_right, shape;
  for (int axis = 0; axis < left.ndim(); ++axis) {
    of_left.insert(of_left.end(), {left.shape()[axis], 1});
    of_right.insert(of_right.end(), {1, right.shape()[axis]});
  }
  const Array products = left.reshape(of_left) * right.reshape(of_right);
  shape.reserve(left.ndim());
  for (int axis = 0; axis < left.ndim(); ++axis) shape.push_back(left.shape()[axis] * right.shape()[axis]);
  return products.reshape(shape);
}

Array cross(const Array& a, const Array& b, const CrossOptions& options) {
  const Array left = moveaxis(a, {options.axis.value_or(options.axisa)}, {-1});
  const Array right = moveaxis(b, {options.axis.value_or(options.axisb)}, {-1});
  const auto [ax, ay, az] = entries_of(left);
  const auto [bx, by, bz] = entries_of(right);
  Array z = ax * by - ay * bx;
  if (left.shape().back() == 2 && right.shape().back() == 2) return z;
  return stack({ay * bz - az * by, az * bx - ax * bz, z}, {options.axis.value_or(options.axisc)});
}

}  // namespace kernlink
