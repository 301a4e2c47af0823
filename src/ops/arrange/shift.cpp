// A roll is a gather whose positions are computed, so a stencil that is written with rolls fuses.
#include "ops/arrange/shift.hpp"

#include <algorithm>

#include "array/apply.hpp"
#include "array/lazy.hpp"
#include "array/pieces.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/axes.hpp"

namespace kernlink {
namespace {

/// Channels that have moved no longer fit their names, their colours or alpha, and so make a plain array.
std::optional<ImageProperties> rolled_image(const Array& array, const Shape& moves) {
  if (!array.image()) return {};
  const std::string names = array.image()->axis_names();
  for (std::size_t axis = 0; axis < moves.size(); ++axis) {
    if (moves[axis] != 0 && (names[axis] == 'C' || names[axis] == 'S')) return {};
  }
  return array.image();
}

/// A gather needs all its source on the device, whereas copies of slices can run in pieces.
Array rolled_by_copies(const Array& array, const Shape& moves, Context& context) {
  Array result = View::fresh(array.dtype(), array.shape(), &context, rolled_image(array, moves));
  // Each axis that moves cuts every part in two.
  std::vector<std::pair<Array, Array>> parts{{result, array}};
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (moves[axis] == 0) continue;
    const std::int64_t by = moves[axis];
    for (const auto& [to, from] : std::exchange(parts, {})) {
      parts.emplace_back(part_along(to, axis, Slice{by}), part_along(from, axis, Slice{0, -by}));
      parts.emplace_back(part_along(to, axis, Slice{0, by}), part_along(from, axis, Slice{-by}));
    }
  }
  for (const auto& [to, from] : parts) to.assign(from);
  return result;
}

}  // namespace

Array coordinates_along(const Shape& shape, int axis, Context& context) {
  Shape own(shape.size() - axis, 1), steps(own.size(), 0);
  own[0] = shape[axis];
  steps[0] = 1;
  // Narrow numbers are quicker on a GPU, but would hide from a CPU's compiler that the interior lies in
  // order.
  const bool is_narrow = context.work_shape().group > 1 && shape[axis] < (1 << 29);
  return counter_array(own, steps, &context, is_narrow ? int32 : int64);
}

Array shifted(const Operator& shift, const Array& coordinates, std::int64_t by, std::int64_t length) {
  const Operand first(coordinates), second(by), third(length);
  return apply_operator(shift, {&first, &second, &third});
}

Array roll(const Array& array, Shape shift, const Axes& along) {
  const Shape& shape = View::of(array, "roll").shape;
  if (!along.list) return roll(array.reshape({array.size()}), std::move(shift), 0).reshape(shape);
  std::vector<int> axes = *along.list;
  if (shift.size() == 1) shift.resize(axes.size(), shift[0]);
  if (axes.size() == 1 && !shift.empty()) axes.resize(shift.size(), axes[0]);
  if (shift.size() != axes.size()) fail("roll: there are {} shifts for {} axes", shift.size(), axes.size());
  Shape moves(shape.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const int axis = resolve_axis(axes[index], shape, "roll");
    if (const std::int64_t length = shape[axis]; length > 0)
      moves[axis] = (moves[axis] + shift[index] % length + length) % length;
  }
  if (array.size() == 0) return copied(array);

  Context& context = settled_home(array, "roll");
  // Only a copy reads a transposed array in its own order.
  const View& view = View::of(array, "roll");
  const bool is_transposed = !view.contiguous && view.size >= 1 << 16 && !is_walked_in_order(view);
  if (is_transposed || Pieces::needed(context, {&array, 1}, context.limit() / 2))
    return rolled_by_copies(array, moves, context);
  View base = view;
  std::vector<Positions> positions;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (moves[axis] == 0) continue;
    // The shorter way round leaves the larger interior.
    const std::int64_t length = shape[axis], by = (2 * moves[axis] > length ? length : 0) - moves[axis];
    positions.push_back(
        {shifted(operators::shift_around, coordinates_along(shape, axis, context), by, length),
         std::exchange(base.strides[axis], 0), length});
  }
  return gathered(base, positions, "roll", rolled_image(array, moves));
}

}  // namespace kernlink
