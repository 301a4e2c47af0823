#include <algorithm>

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/axes.hpp"

namespace kernlink {
namespace {

/// `name` is for errors, which give the shapes as the caller had them.
Array joined(const std::vector<Array>& arrays, int along, bool on_new_axis, std::string_view name) {
  if (arrays.empty()) fail("{}: there are no arrays to join", name);
  Context& context = settled_home(arrays, name);
  const Shape& first = arrays[0].shape();
  Shape shape = first;
  if (on_new_axis) shape.push_back(0);
  const int axis = resolve_axis(along, shape, name);
  if (on_new_axis) std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
  shape[axis] = 0;
  DType type = arrays[0].dtype();
  for (const Array& array : arrays) {
    Shape own = array.shape();
    if (!on_new_axis && own.size() == first.size()) own[axis] = first[axis];
    if (own != first) {
      fail("{}: shapes {} and {} {}", name, shape_text(first), shape_text(array.shape()),
           on_new_axis ? "differ" : fmt::format("differ in more than axis {}", axis));
    }
    shape[axis] += on_new_axis ? 1 : array.shape()[axis];
    type = supported_type(result_type(type, array.dtype()), &context);
    checked_size(shape, type);
  }
  if (element_count(shape) == 0) return zeros(shape, {type, context.device()});
  const Array result = View::fresh(type, shape, &context);
  std::int64_t at = 0;
  for (const Array& array : arrays) {
    const std::int64_t start = std::exchange(at, at + (on_new_axis ? 1 : array.shape()[axis]));
    part_along(result, axis, on_new_axis ? Index(start) : Slice{start, at}).assign(array);
  }
  return result;
}

/// Channels that have moved no longer fit their names, their colours or alpha, and so make a plain array.
std::optional<ImageProperties> rolled_image(const Array& array, const Shape& moves) {
  if (!array.image()) return {};
  const std::string names = array.image()->axis_names();
  for (std::size_t axis = 0; axis < moves.size(); ++axis) {
    if (moves[axis] != 0 && (names[axis] == 'C' || names[axis] == 'S')) return {};
  }
  return array.image();
}

}  // namespace

Array concat(const std::vector<Array>& arrays, const JoinOptions& options) {
  return joined(arrays, options.axis, false, "concat");
}

Array stack(const std::vector<Array>& arrays, const JoinOptions& options) {
  return joined(arrays, options.axis, true, "stack");
}

Array roll(const Array& array, Shape shift, std::vector<int> axes) {
  const Shape& shape = View::of(array, "roll").shape;
  if (axes.empty()) return roll(array.reshape({array.size()}), std::move(shift), {0}).reshape(shape);
  if (shift.size() == 1) shift.resize(axes.size(), shift[0]);
  if (axes.size() == 1 && !shift.empty()) axes.resize(shift.size(), axes[0]);
  if (shift.size() != axes.size()) fail("roll: there are {} shifts for {} axes", shift.size(), axes.size());
  Shape moves(shape.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const int axis = resolve_axis(axes[index], shape, "roll");
    if (const std::int64_t length = shape[axis]; length > 0)
      moves[axis] = (moves[axis] + shift[index] % length + length) % length;
  }
  if (array.size() == 0) return array.astype(array.dtype());

  // Each axis that moves cuts every piece in two.
  const Array result =
      View::fresh(array.dtype(), shape, &settled_home(array, "roll"), rolled_image(array, moves));
  std::vector<std::pair<Array, Array>> pieces{{result, array}};
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (moves[axis] == 0) continue;
    const std::int64_t by = moves[axis];
    for (const auto& [to, from] : std::exchange(pieces, {})) {
      pieces.emplace_back(part_along(to, axis, Slice{by}), part_along(from, axis, Slice{0, -by}));
      pieces.emplace_back(part_along(to, axis, Slice{0, by}), part_along(from, axis, Slice{-by}));
    }
  }
  for (const auto& [to, from] : pieces) to.assign(from);
  return result;
}

}  // namespace kernlink
