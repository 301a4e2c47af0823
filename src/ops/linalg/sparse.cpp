#include "kernlink/sparse.hpp"

#include <algorithm>

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/sorting.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/builtin.hpp"
#include "ops/reduce/scan.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink {
namespace sparse {

/// A sparse array as a matrix, whatever its rank.
struct Rows {
  static constexpr std::string_view name = "sparse";

  Rows(const CsrArray& array)
      : height(array.ndim() == 2 ? array.shape_[0] : 1),
        width(array.ndim() > 0 ? array.shape_.back() : 1),
        data(array.data_),
        indices(array.indices_),
        indptr(array.indptr_) {}

  /// From elements whose row-major `positions` rise.
  Rows(std::int64_t height, std::int64_t width, const Array& positions, Array values)
      : height(height), width(width), data(std::move(values)) {
    const DType type = std::max(width, data.size()) <= INT32_MAX ? int32 : int64;
    const std::int64_t divisor = std::max<std::int64_t>(width, 1);
    indices = (positions % divisor).astype(type);
    indptr = bounds_of(counts_of(floor_divide(positions, divisor), height, name)).astype(type);
    evaluate(data, indices, indptr);
  }

  /// The same where they come in any order, and may be repeated.
  static Rows summed(std::int64_t height, std::int64_t width, const Array& positions, const Array& values) {
    if (values.size() == 0) return {height, width, positions, values};
    const auto [sorted, order] = sorted_keys(positions, height * width, name);
    const Array changes = sorted.slice(Slice{1}) != sorted.slice(Slice{0, -1}), end = full({1}, true);
    const Array bounds = positions_of(concat({end, changes, end}), name);
    return {height, width, picked(sorted, bounds.slice(Slice{0, -1}), name).astype(int64),
            segment_sums(bounds, picked(values, order, name), name)};
  }

  Array row_of_each() const { return segments_of(indptr, data.size(), name); }
  Rows transposed() const {
    return summed(width, height, indices.astype(int64) * height + row_of_each(), data);
  }

  CsrArray with_shape(Shape shape) const {
    CsrArray array;
    array.shape_ = std::move(shape);
    array.data_ = data;
    array.indices_ = indices;
    array.indptr_ = indptr;
    return array;
  }

  std::int64_t height, width;
  Array data, indices, indptr;
};

namespace {

void require_shape(const Shape& shape, std::string_view name) {
  const auto fits = [](std::int64_t extent) { return extent >= 0 && extent < INT32_MAX; };
  if (shape.empty() || shape.size() > 2 || !std::ranges::all_of(shape, fits))
    fail("{}: a sparse array has one or two extents from 0 to {}, not {}", name, INT32_MAX - 1,
         shape_text(shape));
}

Array placed(const Array& array, const ArrayOptions& options) {
  return options.device ? array.to(*options.device) : array;
}

Array as_data(const Array& values, const ArrayOptions& options) {
  require_numbers(values, "sparse.load");
  return values.astype(resolve_type(options.dtype.value_or(values.dtype()), options.precision,
                                    &settled_home(values, "sparse.load")));
}

}  // namespace

Array CsrArray::to_dense() const {
  const Rows rows(*this);
  const Array dense = zeros({checked_size(shape_, dtype())}, {dtype(), device()});
  along_axis(dense, rows.row_of_each() * rows.width + rows.indices, 0, "to_dense").write(data_);
  return dense.reshape(shape_);
}

CsrArray CsrArray::to(Device device) const {
  CsrArray moved = *this;
  for (Array* part : {&moved.data_, &moved.indices_, &moved.indptr_}) *part = part->to(device);
  return moved;
}

CsrArray load(const Array& dense, const ArrayOptions& options) {
  const Shape& shape = View::of(dense, "sparse.load").shape;
  require_shape(shape, "sparse.load");
  const Array row = as_data(placed(dense, options).reshape({dense.size()}), options);
  const Array positions = positions_of(row.astype(bool_), "sparse.load");
  return Rows(shape.size() == 2 ? shape[0] : 1, shape.back(), positions,
              picked(row, positions, "sparse.load"))
      .with_shape(shape);
}

CsrArray load(const Array& data, const Array& indices, const Array& indptr, const Shape& shape,
              const ArrayOptions& options) {
  constexpr std::string_view name = "sparse.load";
  require_shape(shape, name);
  const std::array parts{placed(data, options), placed(indices, options), placed(indptr, options)};
  settled_home(parts, name);
  const std::int64_t height = shape.size() == 2 ? shape[0] : 1, width = shape.back(), count = data.size();
  if (data.ndim() != 1 || indices.shape() != data.shape() || indptr.shape() != Shape{height + 1}) {
    fail("{}: shape {} needs `data` and `indices` of one length and `indptr` of {}, not shapes {}, {} and {}",
         name, shape_text(shape), height + 1, shape_text(data.shape()), shape_text(indices.shape()),
         shape_text(indptr.shape()));
  }
  if (!indptr.dtype().is_integer() || (count > 0 && !indices.dtype().is_integer()))
    fail("{}: `indices` and `indptr` must hold integers, not {} and {}", name, indices.dtype().name(),
         indptr.dtype().name());
  const Array columns = parts[1].astype(int64), bounds = parts[2].astype(int64);
  if ((bounds.slice(0) != 0 || bounds.slice(-1) != count ||
       any(bounds.slice(Slice{1}) < bounds.slice(Slice{0, -1})))
          .item<bool>())
    fail("{}: `indptr` must rise from 0 to {}, the length of `data`", name, count);
  if (any(columns < 0 || columns >= width).item<bool>())
    fail("{}: `indices` has a column outside shape {}", name, shape_text(shape));

  const Array positions = segments_of(bounds, count, name) * width + columns,
              values = as_data(parts[0], options);
  const bool rising = all(positions.slice(Slice{1}) > positions.slice(Slice{0, -1})).item<bool>();
  return (rising ? Rows(height, width, positions, values) : Rows::summed(height, width, positions, values))
      .with_shape(shape);
}

}  // namespace sparse

namespace {

using sparse::Rows;

/// The shape of the product.
Shape require_fit(const Shape& a, const Shape& b) {
  if (a.empty() || b.empty() || a.size() > 2 || b.size() > 2 || a.back() != b[0])
    fail("dot: shapes {} and {} are not vectors or matrices that fit", shape_text(a), shape_text(b));
  Shape shape(a.begin(), a.end() - 1);
  shape.insert(shape.end(), b.begin() + 1, b.end());
  return shape;
}

DType promoted(const Array& a, const Array& b) {
  require_numbers(b, "dot");
  return supported_type(result_type(a.dtype(), b.dtype()), &settled_home(std::array{a, b}, "dot"));
}

Array times_dense(const Rows& rows, const Array& matrix) {
  const DType type = promoted(rows.data, matrix);
  return segment_products(rows.indptr, as_type(rows.data, type), rows.indices, matrix, "dot");
}

/// The product on a CPU, in `type`. `bounds` has the running count of products at each element of `left`.
Rows multiplied_by_rows(const Rows& left, const Rows& right, const Array& bounds, std::int64_t count,
                        DType type) {
  constexpr std::string_view name = "dot";
  Context& context = settled_home(left.data, name);
  const Device device = context.device();
  const std::int64_t leaves = divided_up(right.width, 64), branches = divided_up(leaves, 64);
  const struct {
    std::int64_t leaves, branches, roots;
  } arguments{leaves, branches, divided_up(branches, 64)};
  // The groups have about equal work, and their dense rows are together no longer than the products.
  const std::int64_t groups = std::clamp<std::int64_t>(count / right.width, 1, context.info().compute_units);
  const Array firsts = searchsorted(picked(bounds, left.indptr, name),
                                    floor_divide(arange(groups + 1, {.device = device}) * count, groups));
  const Array bits = zeros({groups, leaves + branches + arguments.roots}, {int64, device});
  const Array sums = zeros({groups, 64 * leaves}, {type, device});
  const auto run = [&](const Array& counts, const Array& columns, const Array& values, bool writes) {
    const auto part = [&](const Array& array, DType as) {
      return Builtin::Buffer{addressable(context, as_type(array, as))};
    };
    product_kernel(context, "ops/linalg/sparse_product.kl", type, name)
        .define("Position", int32)
        .define("WRITES", writes)
        .launch(groups,
                {{counts, Access::write},
                 {columns, writes ? Access::overwrite : Access::write},
                 {values, Access::overwrite},
                 {bits, Access::write},
                 {sums, Access::write},
                 {firsts},
                 part(left.indptr, int32),
                 part(left.indices, int32),
                 part(left.data, type),
                 part(right.indptr, int32),
                 part(right.indices, int32),
                 part(right.data, type)},
                arguments);
  };
  const Array counts = zeros({left.height}, {int64, device});
  run(counts, zeros(sums.shape(), {int32, device}), View::fresh(type, {1}, &context), false);
  const Array starts = bounds_of(counts);
  const Shape stored{starts.slice(-1).item<std::int64_t>()};
  Rows result = left;
  result.width = right.width;
  result.indices = View::fresh(int32, stored, &context);
  result.data = View::fresh(type, stored, &context);
  run(starts, result.indices, result.data, true);
  result.indptr = starts.astype(int32);
  return result;
}

}  // namespace

sparse::CsrArray transpose(const sparse::CsrArray& array) {
  return array.ndim() < 2 ? array : Rows(array).transposed().with_shape({array.shape()[1], array.shape()[0]});
}

Array dot(const sparse::CsrArray& a, const Array& b) {
  const Shape shape = require_fit(a.shape(), b.shape());
  return times_dense(a, b.ndim() == 1 ? expand_dims(b, {1}) : b).reshape(shape);
}

Array dot(const Array& a, const sparse::CsrArray& b) {
  require_fit(a.shape(), b.shape());
  return transpose(dot(transpose(b), transpose(a)));
}

/// Every product of an element of `a` with one in the row of `b` that it names is formed, sorted by position
/// and summed. A CPU goes a row at a time instead, unless most of a dense row would stay unused.
sparse::CsrArray dot(const sparse::CsrArray& a, const sparse::CsrArray& b) {
  constexpr std::string_view name = "dot";
  const Shape shape = require_fit(a.shape(), b.shape());
  const Rows left(a), right = b.ndim() == 1 ? Rows(b).transposed() : Rows(b);
  const DType type = promoted(left.data, right.data), working = product_type(type);
  const Array starts = picked(right.indptr, left.indices, name);
  const Array bounds = bounds_of(picked(right.indptr.slice(Slice{1}), left.indices, name) - starts);
  const auto count = bounds.slice(-1).item<std::int64_t>();
  if (count >= INT32_MAX)
    fail("dot: the {} products of stored elements are past the limit of {}", count, INT32_MAX - 1);

  const bool is_on_cpu = settled_home(left.data, name).work_shape().group == 1;
  const bool are_narrow = left.indptr.dtype() == int32 && right.indptr.dtype() == int32;
  if (is_on_cpu && are_narrow && b.ndim() == 2 && count > std::max<std::int64_t>(right.width, 4096) &&
      left.height * (right.width >> 18) <= count) {
    Rows result = multiplied_by_rows(left, right, bounds, count, working);
    result.data = as_type(result.data, type);
    return result.with_shape(shape);
  }

  Array positions, values;
  {
    const Array from_left = segments_of(bounds, count, name);
    const Array from_right = picked(starts - bounds.slice(Slice{0, -1}), from_left, name) + arange(count);
    positions =
        picked(left.row_of_each(), from_left, name) * right.width + picked(right.indices, from_right, name);
    values = picked(left.data, from_left, name).astype(working) *
             picked(right.data, from_right, name).astype(working);
    evaluate(positions, values);
  }
  // A vector is one row, whichever way it came.
  Rows result = b.ndim() == 1 ? Rows::summed(1, left.height, positions, values)
                              : Rows::summed(left.height, right.width, positions, values);
  result.data = as_type(result.data, type);
  return result.with_shape(shape);
}

}  // namespace kernlink
