// NumPy's functions that read and write by positions and masks, on `gather` and `scatter`.
#include "kernlink/indexing.hpp"

#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink {
namespace {

void require_integers(const Array& positions, std::string_view name) {
  if (is_inexact(positions.dtype()) && positions.size() > 0)
    fail("{}: positions must be integers, not {}", name, positions.dtype().name());
}

/// Positions from 0 up to `count`, in int64. Here a negative one does not count from the end.
Array within(const Array& positions, std::int64_t count, IndexMode mode, std::string_view name) {
  require_integers(positions, name);
  Array wide = positions.astype(int64);
  if (wide.size() == 0) return wide;
  if (mode == IndexMode::wrap && count > 0) return wide % count;
  if (mode == IndexMode::clip && count > 0) return clip(wide, 0, count - 1);
  if (any(wide < 0 || wide >= count).item<bool>()) {
    const auto least = min(wide).item<std::int64_t>();
    fail<IndexError>("{}: {} is not from 0 up to {}", name,
                     least < 0 ? least : max(wide).item<std::int64_t>(), count);
  }
  return wide;
}

/// `array.flat[pick] = value`.
void scatter_flat(const Array& array, const Pick& pick, const Operand& value) {
  detail::require_distinct(array, "assign");
  const Array row = flat(array);
  scatter(row, {pick}, value);
  if (View::of(row, {}).storage != View::of(array, {}).storage) array.assign(row.reshape(array.shape()));
}

Array mask_for(const Array& array, const Array& mask, std::string_view name) {
  if (mask.size() != array.size()) {
    fail("{}: a mask of shape {} does not fit shape {}", name, shape_text(mask.shape()),
         shape_text(array.shape()));
  }
  return as_type(mask, bool_).reshape(array.shape());
}

/// The distance between positions along each axis.
Shape strides_in(Shape shape, Order order, std::string_view name) {
  if (order != Order::C && order != Order::F) fail("{}: the order must be 'C' or 'F'", name);
  checked_size(shape, bool_);
  if (order == Order::F) std::ranges::reverse(shape);
  Shape strides = contiguous_strides(shape, 1);
  if (order == Order::F) std::ranges::reverse(strides);
  return strides;
}

}  // namespace

Array take(const Array& a, const Array& indices, const TakeOptions& options) {
  const Array source = flat_unless(options.axis, a);
  const int axis = resolve_axis(options.axis.value_or(0), source.shape(), "take");
  Array positions = indices.dtype() == bool_ ? indices.astype(uint8) : indices;
  if (options.mode != IndexMode::raise)
    positions = within(indices, source.shape()[axis], options.mode, "take");
  return selected(source, picks_along(axis, positions), "take").read();
}

void put(const Array& a, const Array& ind, const Array& v, IndexMode mode) {
  if (v.size() == 0) return;
  const Array positions = flat(mode == IndexMode::raise ? ind : within(ind, a.size(), mode, "put"));
  scatter_flat(a, positions.dtype() == bool_ ? positions.astype(uint8) : positions,
               v.size() == 1 ? v.reshape({}) : resize(v, positions.shape()));
}

void put_along_axis(const Array& arr, const Array& indices, const Operand& values, std::optional<int> axis) {
  constexpr std::string_view name = "put_along_axis";
  if (indices.ndim() != (axis ? arr.ndim() : 1))
    fail("{}: shapes {} and {} differ in rank", name, shape_text(arr.shape()), shape_text(indices.shape()));
  if (!indices.dtype().is_integer())
    fail<IndexError>("{}: positions must be integers, not {}", name, indices.dtype().name());
  if (!axis) return scatter_flat(arr, indices, as_assigned(values, arr.dtype()));
  std::vector<Pick> picks;
  picks.reserve(arr.ndim());
  for (int each = 0; each < arr.ndim(); ++each)
    picks.emplace_back(laid_along(positions_beside(arr, arr.shape()[each]), each, arr.ndim()));
  picks[resolve_axis(*axis, arr.shape(), name)] = indices;
  scatter(arr, picks, as_assigned(values, arr.dtype()));
}

Array flatnonzero(const Array& a) {
  require_numbers(a, "flatnonzero");
  return positions_of(as_type(a, bool_), "flatnonzero");
}

Array argwhere(const Array& a) {
  if (a.ndim() == 0) return zeros({flatnonzero(a).size(), 0}, beside(a, int64));
  return stack(nonzero(a), {1});
}

Array compress(const Array& condition, const Array& a, std::optional<int> axis) {
  require_row(condition, "condition", "compress");
  settled_home(std::array{condition, a}, "compress");
  if (!axis && condition.size() == a.size()) return gather(flat(a), {as_type(condition, bool_)});
  return take(a, flatnonzero(condition), {axis});
}

Array extract(const Array& condition, const Array& arr) { return compress(flat(condition), arr); }

void place(const Array& arr, const Array& mask, const Array& vals) {
  settled_home(std::array{arr, mask}, "place");
  const Array positions = flatnonzero(mask_for(arr, mask, "place"));
  if (vals.size() == 0 && positions.size() > 0) fail("place: there are no values to write");
  put(arr, positions, vals);
}

void putmask(const Array& a, const Array& mask, const Array& values) {
  const Array chosen = mask_for(a, mask, "putmask");
  if (values.size() == 0) return;
  copyto(a, values.size() == 1 ? values.reshape({}) : resize(values, a.shape()), {Casting::unsafe, chosen});
}

Array choose(const Array& a, const std::vector<Operand>& choices, IndexMode mode) {
  if (choices.empty()) fail("choose: there are no choices");
  const Array chosen = within(a, std::ssize(choices), mode, "choose");
  const DType type = supported_beside(a, common_type(choices));
  Array result = as_assigned(choices[0], type);
  for (std::size_t index = 0; index < choices.size(); ++index)
    result = where(chosen == index, as_assigned(choices[index], type), result);
  return result;
}

Array select(const std::vector<Array>& condlist, const std::vector<Operand>& choicelist,
             const Operand& default_) {
  if (condlist.size() != choicelist.size() || condlist.empty()) {
    fail("select needs a choice for each of at least one condition, but there are {} for {}",
         choicelist.size(), condlist.size());
  }
  std::vector<Operand> values = choicelist;
  values.push_back(default_);
  const DType type = supported_beside(condlist[0], common_type(values));
  Array result = as_assigned(default_, type);
  for (std::size_t index = condlist.size(); index-- > 0;) {
    if (condlist[index].dtype() != bool_)
      fail("select: condition {} is {}, not bool", index, condlist[index].dtype().name());
    result = where(condlist[index], as_assigned(values[index], type), result);
  }
  return result;
}

std::vector<Array> ix_(const std::vector<Array>& rows) {
  std::vector<Array> laid;
  for (Array row : rows) {
    require_row(row, "rows", "ix_");
    if (row.dtype() == bool_) row = flatnonzero(row);
    if (row.size() == 0) row = row.astype(int64);
    laid.push_back(laid_along(row, static_cast<int>(laid.size()), static_cast<int>(rows.size())));
  }
  return laid;
}

std::vector<Array> unravel_index(const Array& indices, const Shape& shape, Order order) {
  const Shape strides = strides_in(shape, order, "unravel_index");
  const Array positions = within(indices, element_count(shape), IndexMode::raise, "unravel_index");
  std::vector<Array> coordinates;
  coordinates.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    coordinates.push_back(floor_divide(positions, strides[axis]) % shape[axis]);
  return coordinates;
}

Array ravel_multi_index(const std::vector<Array>& multi_index, const Shape& dims,
                        const RavelIndexOptions& options) {
  constexpr std::string_view name = "ravel_multi_index";
  const std::vector<IndexMode>& modes = options.mode;
  if (multi_index.size() != dims.size() || (modes.size() != 1 && modes.size() != dims.size())) {
    fail("{}: there are {} coordinates and {} modes for shape {}", name, multi_index.size(), modes.size(),
         shape_text(dims));
  }
  const Shape strides = strides_in(dims, options.order, name);
  Array positions = zeros({}, {int64});
  for (std::size_t axis = 0; axis < dims.size(); ++axis)
    positions =
        positions + within(multi_index[axis], dims[axis], modes[axis % modes.size()], name) * strides[axis];
  return positions;
}

}  // namespace kernlink
