// Rolls and pads. They are gathers whose positions are computed, so a stencil that is written with them
// fuses.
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

/// `a + b` modulo `c`, for numbers below `c`, with no division.
constexpr Operator add_around{
    {"add_around", 3, {}}, Rule::same, {"", "a < c - b ? a + b : a + b - c", "", ""}};

/// The coordinates along one axis of `shape`, in an array that broadcasts to it.
Array coordinates(const Shape& shape, int axis, Context& context) {
  Shape own(shape.size() - axis, 1), steps(own.size(), 0);
  own[0] = shape[axis];
  steps[0] = 1;
  return counter_array(own, steps, &context, shape[axis] < (1 << 29) ? int32 : int64);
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

/// The position within an axis of `length` that stands for each of `places`, which may lie outside it.
Array folded_inside(const Array& places, std::int64_t length, std::int64_t widest, PadMode mode) {
  if (mode == PadMode::constant || mode == PadMode::edge || length == 1) return clip(places, 0, length - 1);
  // Padding that is narrower than the array turns back only once, and so needs no division.
  const bool is_near = widest < length;
  if (mode == PadMode::wrap) {
    if (!is_near) return places % length;
    return where(places < 0, places + length, where(places >= length, places - length, places));
  }
  // `reflect` turns on the end elements, and `symmetric` just past them.
  const std::int64_t past = mode == PadMode::symmetric ? 1 : 0, period = 2 * (length - 1 + past);
  const Array forward = is_near ? maximum(places, -past - places) : places % period;
  return minimum(forward, period - past - forward);
}

}  // namespace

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

  Context& context = settled_home(array, "roll");
  if (Pieces::needed(context, {&array, 1}, context.limit() / 2))
    return rolled_by_copies(array, moves, context);
  View base = View::of(array, "roll");
  std::vector<Positions> positions;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (moves[axis] == 0) continue;
    const Operand places(coordinates(shape, axis, context)), back(shape[axis] - moves[axis]),
        length(shape[axis]);
    positions.push_back({apply_operator(add_around, {&places, &back, &length}),
                         std::exchange(base.strides[axis], 0), shape[axis]});
  }
  return gathered(base, positions, "roll", rolled_image(array, moves));
}

Array pad(const Array& array, std::vector<PadWidth> widths, const PadOptions& options) {
  Context& context = settled_home(array, "pad");
  View base = View::of(array, "pad");
  const std::size_t rank = base.shape.size();
  if (widths.size() == 1) widths.resize(rank, widths[0]);
  if (widths.size() != rank)
    fail("pad: there are widths for {} axes, but the array has shape {}", widths.size(),
         shape_text(base.shape));
  std::vector<PadValues> values = options.values;
  if (values.size() == 1) values.resize(rank, values[0]);
  if (values.size() != rank)
    fail("pad: there are values for {} axes, but the array has shape {}", values.size(),
         shape_text(base.shape));
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto [before, after] = widths[axis];
    if (std::min(before, after) < 0 || std::max(before, after) > max_bytes)
      fail("pad: the widths ({}, {}) of axis {} must be from 0 to 2^56", before, after, axis);
    if (base.shape[axis] == 0 && before + after > 0 && options.mode != PadMode::constant)
      fail("pad: axis {} of shape {} is empty, so it has no values to repeat", axis,
           shape_text(array.shape()));
    base.shape[axis] += before + after;
  }

  const OneStatement statement;
  std::vector<Array> places(rank);
  std::vector<Positions> positions;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const auto [before, after] = widths[axis];
    if (before + after == 0) continue;
    places[axis] = coordinates(base.shape, axis, context) - before;
    const std::int64_t length = array.shape()[axis];
    if (length == 0) continue;
    positions.push_back({folded_inside(places[axis], length, std::max(before, after), options.mode),
                         std::exchange(base.strides[axis], 0), length});
  }
  Array result = array.size() > 0 ? gathered(base, positions, "pad")
                                  : constant_array(0, base.dtype, base.shape, &context);
  // As in NumPy, a corner takes the value of its last axis.
  for (int axis = 0; axis < array.ndim() && options.mode == PadMode::constant; ++axis) {
    const auto filler = [&](const Scalar& value) {
      if (!number_bytes(value, base.dtype))
        fail("pad: {} cannot hold the value {}", base.dtype.name(), scalar_text(value));
      return constant_array(value, base.dtype.component(), {}, &context);
    };
    if (widths[axis].before > 0) result = where(places[axis] < 0, filler(values[axis].before), result);
    if (widths[axis].after > 0)
      result = where(places[axis] >= array.shape()[axis], filler(values[axis].after), result);
  }
  return statement.finish(result);
}

}  // namespace kernlink
