// Most pads are gathers whose positions are computed, so a stencil that is written with them fuses.
#include "ops/arrange/shift.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// The position within an axis of `length` that stands for each coordinate of the padded axis.
Array folded_inside(const Array& coordinates, std::int64_t length, const PadWidth& width, PadMode mode) {
  if (mode == PadMode::constant || mode == PadMode::edge || length == 1)
    return shifted(operators::shift_to_edge, coordinates, -width.before, length);
  const Operator* shift = &operators::shift_around;
  std::int64_t period = length;
  if (mode == PadMode::reflect) shift = &operators::shift_reflected, period = 2 * length - 2;
  if (mode == PadMode::symmetric) shift = &operators::shift_mirrored, period = 2 * length;
  // Padding that is narrower than the array turns back only once, and so needs no division.
  if (std::max(width.before, width.after) < length)
    return shifted(*shift, coordinates, -width.before, length);
  return shifted(*shift, (coordinates - width.before) % period, 0, length);
}

/// A setting for each axis, from one for each or one for all.
template <class T>
std::vector<T> for_each_axis(std::vector<T> settings, const Array& array, std::string_view name) {
  if (settings.size() == 1) settings.resize(array.ndim(), settings[0]);
  if (std::ssize(settings) != array.ndim()) {
    fail("pad: `{}` is for {} axes, but the array has shape {}", name, settings.size(),
         shape_text(array.shape()));
  }
  return settings;
}

bool is_one_value(const PadValues& values) {
  // Zeros may be equal and differ in sign, which their bytes tell.
  return values.before.value() == values.after.value() &&
         number_bytes(values.before, complex128) == number_bytes(values.after, complex128);
}

Array padded_by_gather(const Array& array, const std::vector<PadWidth>& widths, PadMode mode,
                       const std::vector<PadValues>& constants) {
  Context& context = settled_home(array, "pad");
  View base = View::of(array, "pad");
  for (int axis = 0; axis < array.ndim(); ++axis)
    base.shape[axis] += widths[axis].before + widths[axis].after;

  const OneStatement statement;
  std::vector<Array> coordinates(array.ndim());
  std::vector<Positions> positions;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (base.shape[axis] == array.shape()[axis]) continue;
    coordinates[axis] = coordinates_along(base.shape, axis, context);
    const std::int64_t length = array.shape()[axis];
    if (length == 0) continue;
    positions.push_back({folded_inside(coordinates[axis], length, widths[axis], mode),
                         std::exchange(base.strides[axis], 0), length});
  }
  Array result = array.size() > 0 ? gathered(base, positions, "pad")
                                  : constant_array(0, base.dtype, base.shape, &context);
  const auto filler = [&](const Scalar& given) {
    const Scalar value = detail::assignable(given, base.dtype.component());
    require_fits(value, base.dtype.component(), "pad");
    return constant_array(value, base.dtype.component(), {}, &context);
  };
  // As in NumPy, a corner takes the value of its last axis.
  for (int axis = 0; axis < array.ndim() && mode == PadMode::constant; ++axis) {
    const auto [before, after] = widths[axis];
    if (before + after == 0) continue;
    Array outside = filler(before > 0 ? constants[axis].before : constants[axis].after);
    if (before > 0 && after > 0 && !is_one_value(constants[axis]))
      outside = where(coordinates[axis] < before, outside, filler(constants[axis].after));
    result = where(shifted(operators::lands_inside, coordinates[axis], -before, array.shape()[axis]), result,
                   outside);
  }
  return statement.finish(result);
}

// These three give the entries that go before an axis. Those that go after are theirs for the flipped array.

Array ramp_before(const Array& array, int axis, std::int64_t width, const Scalar& end) {
  return linspace(end, part_along(array, axis, 0), width,
                  {.endpoint = false, .dtype = array.dtype(), .axis = axis});
}

Array statistic_before(const Array& array, int axis, std::int64_t width, std::int64_t length, PadMode mode) {
  if (length < 1) fail("pad: `stat_length` must be at least 1, not {}", length);
  const Array near = part_along(array, axis, Slice{0, length});
  Array value;
  if (mode == PadMode::maximum) value = max(near, {axis, true});
  if (mode == PadMode::minimum) value = min(near, {axis, true});
  if (mode == PadMode::mean) value = mean(near, {axis, true});
  if (mode == PadMode::median) value = median(near, {axis, true});
  if (array.dtype().is_integer()) value = round(value);
  return broadcast_to(value.astype(array.dtype()), with_extent(array.shape(), axis, width));
}

Array odd_reflection_before(const Array& array, int axis, std::int64_t width, PadMode mode) {
  const std::int64_t length = array.shape()[axis], skipped = mode == PadMode::reflect ? 1 : 0;
  // Each round mirrors whole periods about the new edge, and so doubles what the next can mirror.
  Array grown = array;
  while (grown.shape()[axis] < length + width) {
    const Array edge = part_along(grown, axis, Slice{0, 1});
    const Array mirrored = length == 1 ? grown : flip(part_along(grown, axis, Slice{skipped}), axis);
    grown = concat({as_type(2 * edge - mirrored, array.dtype()), grown}, {axis});
  }
  return part_along(grown, axis, Slice{-length - width, -length});
}

}  // namespace

Array pad(const Array& array, std::vector<PadWidth> pad_width, const PadOptions& options) {
  const PadMode mode = options.mode == PadMode::empty ? PadMode::constant : options.mode;
  const bool reflects = mode == PadMode::reflect || mode == PadMode::symmetric;
  const bool is_odd = options.reflect_type == Reflection::odd, is_statistic = mode > PadMode::linear_ramp;
  if (options.constant_values && options.mode != PadMode::constant)
    fail("pad: `constant_values` goes only with the mode 'constant'");
  if (options.end_values && mode != PadMode::linear_ramp)
    fail("pad: `end_values` goes only with the mode 'linear_ramp'");
  if (options.stat_length && !is_statistic) fail("pad: `stat_length` goes only with a statistic");
  if (is_odd && !reflects) fail("pad: `reflect_type` goes only with the modes 'reflect' and 'symmetric'");
  const auto widths = for_each_axis(std::move(pad_width), array, "pad_width");
  const auto& given_values = options.constant_values ? options.constant_values : options.end_values;
  const auto values =
      for_each_axis(given_values.value_or(std::vector<PadValues>(1)), array, "constant_values");
  const auto lengths =
      for_each_axis(options.stat_length.value_or(std::vector<PadWidth>(1, max_bytes)), array, "stat_length");
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const auto [before, after] = widths[axis];
    if (std::min(before, after) < 0 || std::max(before, after) > max_bytes)
      fail("pad: the widths ({}, {}) of axis {} must be from 0 to 2^56", before, after, axis);
    if (array.shape()[axis] == 0 && before + after > 0 && mode != PadMode::constant)
      fail("pad: axis {} of shape {} is empty, so it has no values to repeat", axis,
           shape_text(array.shape()));
  }
  if (array.size() == 0) return padded_by_gather(array, widths, PadMode::constant, values);
  if (mode < PadMode::linear_ramp && !is_odd) return padded_by_gather(array, widths, mode, values);

  Array result = copied(array);
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const auto entries_before = [&](const Array& lines, std::int64_t width, const Scalar& end,
                                    std::int64_t length) {
      if (is_odd) return odd_reflection_before(lines, axis, width, mode);
      return is_statistic ? statistic_before(lines, axis, width, length, mode)
                          : ramp_before(lines, axis, width, end);
    };
    const Array front =
        entries_before(result, widths[axis].before, values[axis].before, lengths[axis].before);
    const Array back =
        entries_before(flip(result, axis), widths[axis].after, values[axis].after, lengths[axis].after);
    result = concat({front, result, flip(back, axis)}, {axis});
  }
  return result;
}

}  // namespace kernlink
