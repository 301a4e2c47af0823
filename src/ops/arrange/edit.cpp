// Copies with entries put in or left out.
#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// A position from 0 up to `end`, where a negative one counts from `length`.
std::int64_t place_along(std::int64_t position, std::int64_t length, std::int64_t end,
                         std::string_view name) {
  if (position < -length || position >= end)
    fail<IndexError>("{}: index {} is outside an axis of {} entries", name, position, length);
  return position < 0 ? position + length : position;
}

Array inserted_at(const Array& array, std::int64_t position, const Array& values, int axis) {
  const std::int64_t length = array.shape()[axis], at = place_along(position, length, length + 1, "insert");
  const Array middle = broadcast_to(values, with_extent(array.shape(), axis, values.shape()[axis]));
  return concat({part_along(array, axis, Slice{0, at}), middle, part_along(array, axis, Slice{at})}, {axis});
}

}  // namespace

Array append(const Array& arr, const Array& values, std::optional<int> axis) {
  return concat({arr, values}, {axis});
}

Array insert(const Array& arr, const Pick& obj, const Array& values, std::optional<int> axis) {
  const Array array = flat_unless(axis, arr);
  const int along = resolve_axis(axis.value_or(0), array.shape(), "insert");
  const std::int64_t length = array.shape()[along];
  const Array added = with_rank(as_type(values, array.dtype()), array.ndim());
  // As in NumPy, the first axis of what goes to one position counts the new entries.
  if (const auto* position = std::get_if<std::int64_t>(&obj))
    return inserted_at(array, *position, moveaxis(added, {0}, {along}), along);

  const auto* given = std::get_if<Array>(&obj);
  Array positions = given != nullptr ? *given : gather(positions_beside(array, length), {obj});
  require_row(positions, "obj", "insert");
  if (positions.dtype() == bool_) positions = flatnonzero(positions);
  if (is_inexact(positions.dtype()) && positions.size() > 0)
    fail<IndexError>("insert: the positions must be integers, not {}", positions.dtype().name());
  if (positions.size() == 1) return inserted_at(array, positions.item<std::int64_t>(), added, along);
  positions = positions.astype(int64);
  for (const Array& end : {min(positions, {.initial = 0}), max(positions, {.initial = 0})})
    place_along(end.item<std::int64_t>(), length, length + 1, "insert");
  positions = where(positions < 0, positions + length, positions);
  // Each new entry is pushed on by those that go before it.
  positions = positions + argsort(argsort(positions));
  const Array is_old = ones({length + positions.size()}, beside(array, bool_));
  scatter(is_old, {positions}, false);
  const Array sources = maximum(cumsum(is_old, {.dtype = is_old.size() <= INT32_MAX ? int32 : int64}) - 1, 0);
  Array result = length > 0
                     ? along_axis(array, laid_along(sources, along, array.ndim()), along, "insert").read()
                     : zeros(with_extent(array.shape(), along, is_old.size()), beside(array, array.dtype()));
  scatter(result, picks_along(along, positions), added);
  return result;
}

Array delete_(const Array& arr, const Pick& obj, std::optional<int> axis) {
  const Array array = flat_unless(axis, arr);
  const int along = resolve_axis(axis.value_or(0), array.shape(), "delete");
  const std::int64_t length = array.shape()[along];
  if (const auto* position = std::get_if<std::int64_t>(&obj)) {
    const std::int64_t at = place_along(*position, length, length, "delete");
    return concat({part_along(array, along, Slice{0, at}), part_along(array, along, Slice{at + 1})}, {along});
  }
  const auto* mask = std::get_if<Array>(&obj);
  if (mask != nullptr && mask->dtype() == bool_ && mask->shape() != Shape{length})
    fail("delete: a mask of shape {} does not fit an axis of {} entries", shape_text(mask->shape()), length);
  const Array stays = ones({length}, beside(array, bool_));
  scatter(stays, {obj}, false);
  return gather(array, picks_along(along, stays));
}

Array trim_zeros(const Array& filt, std::string_view trim, const Axes& axis) {
  const std::string ends = lowercase(trim);
  if (!among(ends, "f b fb bf")) fail("trim_zeros: `trim` must be 'f', 'b' or 'fb', not '{}'", trim);
  std::vector<Index> kept(filt.ndim(), Slice{});
  for (const int along : resolve_axes(axis, filt.shape(), "trim_zeros")) {
    std::vector<int> others = resolve_axes(Axes(), filt.shape(), "trim_zeros");
    std::erase(others, along);
    const Array filled = any(filt, {others});
    Slice& part = kept[along].emplace<Slice>(Slice{0, 0});
    if (!any(filled).item<bool>()) continue;
    part = {};
    if (ends != "b") part.start = argmax(filled).item<std::int64_t>();
    if (ends != "f") part.stop = filled.size() - argmax(flip(filled)).item<std::int64_t>();
  }
  return filt.slice(kept);
}

}  // namespace kernlink
