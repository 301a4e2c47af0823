#include "ops/reduce/along_axes.hpp"

#include <algorithm>

#include "array/facts.hpp"
#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "ops/reduce/find.hpp"
#include "ops/reduce/in_pieces.hpp"

namespace kernlink {
namespace {

/// An array's axes in the order in which a reduction walks them.
struct Walk {
  std::vector<int> outer, reduced, inner;
};

/// The axes that stay, and that lie within the reduced ones in memory, are the inner ones. `in_memory` has
/// all the axes, slowest first.
Walk walk_for(const Shape& shape, const std::vector<int>& in_memory, std::span<const int> axes) {
  Walk walk;
  for (const int axis : in_memory) {
    if (std::ranges::count(axes, axis) == 0) {
      walk.inner.push_back(axis);
      continue;
    }
    walk.reduced.push_back(axis);
    if (shape[axis] == 1) continue;
    walk.outer.insert(walk.outer.end(), walk.inner.begin(), walk.inner.end());
    walk.inner.clear();
  }
  return walk;
}

/// A CPU's vectors would be nearly empty across fewer columns.
constexpr std::int64_t least_columns = 8;

/// The axes as a range, if they are neighbours and can be walked just as they are.
std::optional<ir::AxisRange> range_for(const View& view, std::span<const int> axes) {
  if (axes.empty() || axes.back() - axes.front() + 1 != std::ssize(axes) || view.dtype.width() > 1) return {};
  std::int64_t across = 1;
  for (std::size_t axis = axes.back() + 1; axis < view.shape.size(); ++axis) across *= view.shape[axis];
  const bool is_long = extent_of(view.shape, axes) > ir::longest_unrolled_line;
  if ((is_long && across > 1 && across < least_columns) || !is_walked_in_order(view)) return {};
  return ir::AxisRange{axes.front(), axes.back() + 1};
}

Array reduce_whole(const Array& array, std::span<const int> axes, DType type, const Reduction& reduction);

/// A reduction for each entry of a short axis, such as the three coordinates of many points. They fuse as
/// siblings, so one lane takes all the entries of a point, and computes once what they have in common.
Array reduce_each_entry(const Array& array, int short_axis, std::span<const int> axes, DType type,
                        const Reduction& reduction) {
  Array result =
      View::fresh(type, reduced_shape(array.shape(), axes, false), &settled_home(array, reduction.name));
  const auto axes_before = static_cast<int>(std::ranges::lower_bound(axes, short_axis) - axes.begin());
  const std::int64_t entries = array.shape()[short_axis];
  const auto entry_of = [](const Array& whole, int axis, std::int64_t entry) {
    return part_along(whole, axis, Slice{entry, entry + 1});
  };
  std::vector<Array> totals;
  totals.reserve(entries);
  for (std::int64_t entry = 0; entry < entries; ++entry)
    totals.push_back(reduce_whole(entry_of(plain(array), short_axis, entry), axes, type, reduction));
  for (std::int64_t entry = 0; entry < entries; ++entry)
    entry_of(result, short_axis - axes_before, entry).assign(std::exchange(totals[entry], {}));
  return result;
}

Array reduce_whole(const Array& array, std::span<const int> axes, DType type, const Reduction& reduction) {
  Context& context = settled_home(array, reduction.name);
  require_castable(array.dtype(), type, reduction.name);
  if (const auto range = range_for(View::of(array, reduction.name), axes); range && !reduction.finds)
    return reduced_lazily(array, *range, type, reduction);

  // A vector's components are one more axis, which stays last.
  std::vector<int> in_memory = order_for(View::of(array, reduction.name));
  if (type.width() > 1) in_memory.push_back(array.ndim());
  const Array components = type.width() > 1 ? array.components() : array;
  const Shape& shape = components.shape();

  Walk walk = walk_for(shape, in_memory, axes);
  if (reduction.finds) std::ranges::sort(walk.reduced);
  const std::int64_t across = extent_of(shape, walk.inner);
  const bool is_long = extent_of(shape, walk.reduced) > ir::longest_unrolled_line && !reduction.finds;
  if (is_long && across > 1 && across <= 4 && type.width() == 1) {
    const int short_axis = std::ranges::max(walk.inner, {}, [&](int axis) { return shape[axis]; });
    return reduce_each_entry(array, short_axis, axes, type, reduction);
  }
  // A CPU takes so few columns as rows.
  if (is_long && across < least_columns && context.work_shape().group == 1) {
    walk.outer.insert(walk.outer.end(), walk.inner.begin(), walk.inner.end());
    walk.inner.clear();
  }
  std::vector<int> order = walk.outer, kept = walk.outer;
  order.insert(order.end(), walk.reduced.begin(), walk.reduced.end());
  order.insert(order.end(), walk.inner.begin(), walk.inner.end());
  kept.insert(kept.end(), walk.inner.begin(), walk.inner.end());
  const Array walked = std::ranges::is_sorted(order) ? components : transpose(plain(components), order);

  Array totals;
  if (reduction.finds) {
    const Lines lines{extent_of(shape, walk.outer), extent_of(shape, walk.reduced),
                      extent_of(shape, walk.inner)};
    totals = places_of_extremes(walked, type.component(), lines, reduction);
    remember_bounds(totals, {0, lines.length - 1}, version_of(totals));
  } else {
    const int first = static_cast<int>(walk.outer.size());
    totals = reduced_lazily(walked, {first, first + static_cast<int>(walk.reduced.size())}, type.component(),
                            reduction);
  }

  if (type.width() > 1) kept.pop_back();
  Shape laid_out;
  for (const int axis : kept) laid_out.push_back(shape[axis]);
  Array result =
      View::over(View::of(totals, {}).storage, totals.dtype().vector(type.width()), std::move(laid_out));
  if (std::ranges::is_sorted(kept)) return result;
  std::vector<int> back;
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (const auto place = std::ranges::find(kept, axis); place != kept.end())
      back.push_back(static_cast<int>(place - kept.begin()));
  }
  return transpose(result, back);
}

}  // namespace

Array reduce_along(const Array& array, std::span<const int> axes, DType type, const Reduction& reduction) {
  return Pieces::choose(
      needs_pieces(array, reduction.name), [&] { return reduce_whole(array, axes, type, reduction); },
      [&] { return reduce_in_pieces(array, axes, type, reduction); });
}

}  // namespace kernlink
