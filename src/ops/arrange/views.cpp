#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "ops/axes.hpp"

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

Array expand_dims(const Array& array, std::vector<int> axes) {
  const std::size_t rank = View::of(array, "expand_dims").shape.size() + axes.size();
  std::vector<Index> indices(rank, Slice{});
  for (int& axis : axes) {
    if (axis < -std::ssize(indices) || axis >= std::ssize(indices))
      fail("expand_dims: a result of rank {} has no axis {}", rank, axis);
    if (std::holds_alternative<NewAxis>(std::exchange(indices[(axis + rank) % rank], NewAxis{})))
      fail("expand_dims: axis {} is given twice", axis);
  }
  return array.slice(indices);
}

Array squeeze(const Array& array, std::vector<int> axes) {
  const Shape& shape = View::of(array, "squeeze").shape;
  const bool all = axes.empty();
  std::vector<Index> indices(shape.size(), Slice{});
  for (const int axis : resolve_axes(std::move(axes), shape, "squeeze")) {
    if (shape[axis] == 1) indices[axis] = 0;
    if (shape[axis] != 1 && !all)
      fail("squeeze: axis {} of shape {} has more than one entry", axis, shape_text(shape));
  }
  return array.slice(indices);
}

Array matrix_transpose(const Array& array) {
  const Shape& shape = View::of(array, "matrix_transpose").shape;
  if (shape.size() < 2) fail("matrix_transpose: shape {} has fewer than two axes", shape_text(shape));
  return moved_last(array, std::array{array.ndim() - 2});
}

}  // namespace kernlink
