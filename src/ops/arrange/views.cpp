#include "kernlink/views.hpp"

#include <algorithm>
#include <numeric>

#include "ops/compose.hpp"

namespace kernlink {

Array broadcast_to(const Array& array, const Shape& shape) {
  const View& from = View::of(array, "broadcast_to");
  checked_size(shape, from.dtype);
  if (!stretches(from.shape, shape))
    fail("broadcast_to: shape {} does not stretch to {}", shape_text(from.shape), shape_text(shape));
  Shape strides(shape.size());
  for (std::size_t axis = 0; axis < from.shape.size(); ++axis) {
    const std::size_t place = axis + shape.size() - from.shape.size();
    if (from.shape[axis] == shape[place]) strides[place] = from.strides[axis];
  }
  return View::wrap({from.storage, from.dtype, shape, std::move(strides), from.offset});
}

std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays) {
  Shape shape;
  for (const Array& array : arrays) shape = broadcast_shapes(shape, array.shape(), "broadcast_arrays");
  std::vector<Array> views;
  views.reserve(arrays.size());
  for (const Array& array : arrays) views.push_back(broadcast_to(array, shape));
  return views;
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  Shape common;
  for (const Shape& shape : shapes) {
    checked_size(shape, bool_);
    common = broadcast_shapes(common, shape, "broadcast_shapes");
  }
  return common;
}

Array expand_dims(const Array& array, std::vector<int> axes) {
  const std::size_t rank = View::of(array, "expand_dims").shape.size() + axes.size();
  std::vector<Index> indices(rank, Slice{});
  for (int& axis : axes) {
    if (axis < -std::ssize(indices) || axis >= std::ssize(indices))
      fail<AxisError>("expand_dims: a result of rank {} has no axis {}", rank, axis);
    if (std::holds_alternative<NewAxis>(std::exchange(indices[(axis + rank) % rank], NewAxis{})))
      fail("expand_dims: axis {} is given twice", axis);
  }
  return array.slice(indices);
}

Array squeeze(const Array& array, const Axes& axes) {
  const Shape& shape = View::of(array, "squeeze").shape;
  const bool all = !axes.list;
  std::vector<Index> indices(shape.size(), Slice{});
  for (const int axis : resolve_axes(axes, shape, "squeeze")) {
    if (shape[axis] == 1) indices[axis] = 0;
    if (shape[axis] != 1 && !all)
      fail("squeeze: axis {} of shape {} has more than one entry", axis, shape_text(shape));
  }
  return array.slice(indices);
}

Array atleast_1d(const Array& array) { return array.ndim() >= 1 ? array : expand_dims(array); }

Array atleast_2d(const Array& array) { return array.ndim() >= 2 ? array : expand_dims(atleast_1d(array)); }

Array atleast_3d(const Array& array) {
  return array.ndim() >= 3 ? array : expand_dims(atleast_2d(array), {2});
}

Array matrix_transpose(const Array& array) {
  const Shape& shape = View::of(array, "matrix_transpose").shape;
  if (shape.size() < 2) fail("matrix_transpose: shape {} has fewer than two axes", shape_text(shape));
  return moved_last(array, std::array{array.ndim() - 2});
}

Array swapaxes(const Array& array, int first, int second) {
  const Shape& shape = View::of(array, "swapaxes").shape;
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[resolve_axis(first, shape, "swapaxes")], order[resolve_axis(second, shape, "swapaxes")]);
  return transpose(array, order);
}

Array moveaxis(const Array& array, std::vector<int> source, std::vector<int> destination) {
  const Shape& shape = View::of(array, "moveaxis").shape;
  if (source.size() != destination.size())
    fail("moveaxis: there are {} axes to move, but {} places for them", source.size(), destination.size());
  if (source.empty()) return array;
  source = resolve_axes(std::move(source), shape, "moveaxis");
  destination = resolve_axes(std::move(destination), shape, "moveaxis");
  constexpr int vacant = -1;
  std::vector<int> order(shape.size(), vacant);
  for (std::size_t index = 0; index < source.size(); ++index) order[destination[index]] = source[index];
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(source, axis) == 0) *std::ranges::find(order, vacant) = axis;
  }
  return transpose(array, order);
}

Array rollaxis(const Array& array, int axis, int start) {
  const Shape& shape = View::of(array, "rollaxis").shape;
  axis = resolve_axis(axis, shape, "rollaxis");
  // The place after the last axis is a valid start too.
  if (start != std::ssize(shape)) start = resolve_axis(start, shape, "rollaxis");
  return moveaxis(array, {axis}, {start > axis ? start - 1 : start});
}

Array fliplr(const Array& array) { return flip(array, {resolve_axis(1, array.shape(), "fliplr")}); }

Array flipud(const Array& array) { return flip(array, {resolve_axis(0, array.shape(), "flipud")}); }

Array rot90(const Array& array, std::int64_t turns, std::vector<int> axes) {
  if (axes.size() != 2) fail("rot90: a turn is in the plane of two axes, not {}", axes.size());
  axes = resolve_axes(std::move(axes), View::of(array, "rot90").shape, "rot90");
  Array turned = array;
  for (std::int64_t left = (turns % 4 + 4) % 4; left > 0; --left)
    turned = swapaxes(flip(turned, {axes[1]}), axes[0], axes[1]);
  return turned;
}

Array diagonal(const Array& array, const DiagonalOptions& options) {
  const std::vector<int> axes =
      resolve_axes(std::vector{options.axis1, options.axis2}, View::of(array, "diagonal").shape, "diagonal");
  // The corner that is left has the diagonal as its main one.
  const Array corner = options.offset >= 0
                           ? part_along(array, axes[1], Slice{options.offset})
                           : part_along(array, axes[0], Slice{-std::max(options.offset, -INT64_MAX)});
  View view = View::of(plain(moved_last(corner, axes)), "diagonal");
  const std::size_t rows = view.shape.size() - 2;
  view.shape[rows] = std::min(view.shape[rows], view.shape.back());
  view.strides[rows] += view.strides.back();
  view.shape.pop_back();
  view.strides.pop_back();
  return View::wrap(std::move(view));
}

Array sliding_window_view(const Array& array, const Shape& window, const Axes& along) {
  constexpr std::string_view name = "sliding_window_view";
  View view = View::of(plain(array), name);
  const std::vector<int> axes = along.list.value_or(resolve_axes(Axes(), view.shape, name));
  if (window.size() != axes.size())
    fail("{}: the window {} needs an extent for each of {} axes", name, shape_text(window), axes.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const int axis = resolve_axis(axes[index], array.shape(), name);
    if (window[index] < 0 || window[index] > view.shape[axis])
      fail("{}: the window {} does not fit shape {}", name, shape_text(window), shape_text(array.shape()));
    view.shape[axis] -= window[index] - 1;
    view.shape.push_back(window[index]);
    view.strides.push_back(view.strides[axis]);
  }
  checked_size(view.shape, view.dtype);
  return View::wrap(std::move(view));
}

}  // namespace kernlink
