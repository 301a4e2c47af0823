#include "ops/axes.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace kernlink {
namespace {

std::vector<int> order_with_last(int rank, std::span<const int> axes) {
  std::vector<int> order;
  for (int axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  return order;
}

}  // namespace

int resolve_axis(int axis, const Shape& shape, std::string_view operation) {
  return resolve_axes(std::vector{axis}, shape, operation)[0];
}

std::vector<int> resolve_axes(const Axes& axes, const Shape& shape, std::string_view operation) {
  if (axes.list && axes.list->empty()) return {};
  std::vector<int> resolved = resolve_axes(axes.list.value_or(std::vector<int>()), shape, operation);
  std::ranges::sort(resolved);
  return resolved;
}

std::int64_t extent_of(const Shape& shape, std::span<const int> axes) {
  std::int64_t count = 1;
  for (const int axis : axes) count *= shape[axis];
  return count;
}

Shape reduced_shape(const Shape& shape, std::span<const int> axes, bool keepdims) {
  Shape result;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const bool reduced = std::ranges::count(axes, axis) > 0;
    if (!reduced || keepdims) result.push_back(reduced ? 1 : shape[axis]);
  }
  return result;
}

Array part_along(const Array& array, int axis, const Index& part) {
  std::vector<Index> indices(axis, Slice{});
  indices.push_back(part);
  return array.slice(indices);
}

Array moved_last(const Array& array, std::span<const int> axes) {
  return transpose(array, order_with_last(array.ndim(), axes));
}

Array moved_back(const Array& array, std::span<const int> axes) {
  const std::vector<int> order = order_with_last(array.ndim(), axes);
  std::vector<int> back(order.size());
  for (int place = 0; place < std::ssize(order); ++place) back[order[place]] = place;
  return transpose(array, back);
}

Array plain(const Array& array) {
  if (!array.image()) return array;
  View view = View::of(array, {});
  view.image.reset();
  return View::wrap(std::move(view));
}

DType inexact_type(DType type, Context& context) {
  return is_inexact(type) ? type : supported_type(float64.vector(type.width()), &context);
}

void require_numbers(const Array& array, std::string_view operation, bool complex) {
  const DType type = View::of(array, operation).dtype;
  if (type.width() > 1) fail("{} does not take {}; pass its components()", operation, type.name());
  if (type.is_complex() && !complex) fail("{} does not take {}, which has no order", operation, type.name());
}

}  // namespace kernlink
