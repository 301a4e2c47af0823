// Copies that repeat elements.
#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink {
namespace {

std::int64_t checked_count(std::int64_t count, std::string_view name) {
  if (count < 0) fail("{}: the count {} is negative", name, count);
  return count;
}

Array repeated_evenly(const Array& array, std::int64_t count, int axis) {
  const Array apart = expand_dims(array, {axis + 1});
  const Array repeated = broadcast_to(apart, with_extent(apart.shape(), axis + 1, count));
  return copied(repeated).reshape(with_extent(array.shape(), axis, array.shape()[axis] * count));
}

}  // namespace

Array tile(const Array& a, Shape reps) {
  const Array source = with_rank(a, static_cast<int>(reps.size()));
  reps.insert(reps.begin(), source.ndim() - reps.size(), 1);
  // An axis that counts the copies goes before each that is repeated.
  std::vector<Index> picks;
  Shape spread, shape = source.shape();
  for (std::size_t axis = 0; axis < reps.size(); ++axis) {
    if (checked_count(reps[axis], "tile") != 1) {
      picks.emplace_back(NewAxis{});
      spread.push_back(reps[axis]);
    }
    picks.emplace_back(Slice{});
    spread.push_back(shape[axis]);
  }
  const Array copies = copied(broadcast_to(source.slice(picks), spread));
  for (std::size_t axis = 0; axis < reps.size(); ++axis) shape[axis] *= reps[axis];
  return copies.reshape(shape);
}

Array repeat(const Array& a, const Operand& repeats, std::optional<int> axis) {
  const Array source = atleast_1d(flat_unless(axis, a));
  const int along = resolve_axis(axis.value_or(0), source.shape(), "repeat");
  if (repeats.scalar() != nullptr) {
    const double count = std::min(as_double(*repeats.scalar(), "repeat"), 2.0 * max_bytes);
    return repeated_evenly(source, checked_count(static_cast<std::int64_t>(std::max(-1.0, count)), "repeat"),
                           along);
  }
  const Array& counts = *repeats.array();
  if (is_inexact(counts.dtype()) && counts.size() > 0)
    fail("repeat: the counts must be integers, not {}", counts.dtype().name());
  if (counts.size() == 1 && counts.ndim() <= 1) return repeat(a, counts.item(), axis);
  if (counts.shape() != Shape{source.shape()[along]}) {
    fail("repeat: counts of shape {} do not fit axis {} of shape {}", shape_text(counts.shape()), along,
         shape_text(source.shape()));
  }
  settled_home(std::array{source, counts}, "repeat");
  const Array wide = counts.astype(int64), bounds = bounds_of(wide);
  checked_count(min(wide, {.initial = 0}).item<std::int64_t>(), "repeat");
  const auto total = bounds.slice(-1).item<std::int64_t>();
  if (total == 0) return repeated_evenly(source, 0, along);
  const Array positions = laid_along(segments_of(bounds, total, "repeat"), along, source.ndim());
  return along_axis(source, positions, along, "repeat").read();
}

Array resize(const Array& a, const Shape& new_shape) {
  const std::int64_t size = checked_size(new_shape, a.dtype());
  if (a.size() == 0 || size == 0) return zeros(new_shape, beside(a, a.dtype()));
  if (size <= a.size()) return copied(flat(a).slice(Slice{0, size})).reshape(new_shape);
  return tile(flat(a), {divided_up(size, a.size())}).slice(Slice{0, size}).reshape(new_shape);
}

}  // namespace kernlink
