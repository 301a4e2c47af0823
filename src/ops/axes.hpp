#pragma once

#include <span>

#include "array/view.hpp"
#include "base/types.hpp"
#include "graph/statement.hpp"
#include "kernlink/reduce.hpp"
#include "kernlink/views.hpp"

// Views along axes, which most operations on arrays need.
namespace kernlink {

int resolve_axis(int axis, const Shape& shape, std::string_view operation);
/// Ascending, and counted from the front.
std::vector<int> resolve_axes(const Axes& axes, const Shape& shape, std::string_view operation);
/// The product of `shape`'s extents at `axes`.
std::int64_t extent_of(const Shape& shape, std::span<const int> axes);
/// `shape` without `axes`, or with one entry at each.
Shape reduced_shape(const Shape& shape, std::span<const int> axes, bool keepdims);

Array part_along(const Array& array, int axis, const Index& part);
/// A view with `axes` last, in that order.
Array moved_last(const Array& array, std::span<const int> axes);
/// The inverse of that.
Array moved_back(const Array& array, std::span<const int> axes);

/// `array` with no image properties, which what is derived from it would otherwise keep.
Array plain(const Array& array);
/// `array` in `type`, without the copy that `astype` makes of an array that has it already.
inline Array as_type(const Array& array, DType type) {
  return array.dtype() == type ? array : array.astype(type);
}
/// `type`, or `real` for integers and bool.
DType inexact_type(DType type, Context& context);
/// Throws ArgumentError for a vector type, and unless `complex` for a complex one.
void require_numbers(const Array& array, std::string_view operation, bool complex = true);

}  // namespace kernlink
