#include "ops/reduce/along_axes.hpp"

#include <algorithm>
#include <bit>

#include "array/execute.hpp"
#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "ops/builtin.hpp"
#include "ops/reduce/in_pieces.hpp"

namespace kernlink {
namespace {

/// reduce.kl's struct.
struct ReduceArguments {
  std::array<std::byte, 16> identity;
  Lines lines;
  std::int64_t span = 0, chunks = 0, blocks = 0;
  std::int32_t width = 1, depth = 1, slabs = 1, unused = 0;
};

/// A total's rounding error grows with the values that one lane adds in a row.
constexpr std::int64_t most_steps = 256;
constexpr std::int64_t short_slab = 32;

std::int32_t power_below(std::int64_t value) {
  return static_cast<std::int32_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(value, 1))));
}

void divide_for_cpu(ReduceArguments& arguments) {
  constexpr std::int64_t run = 1024, lanes = 64, least_elements = 16384;
  const auto [outer, length, inner] = arguments.lines;
  arguments.blocks = divided_up(inner, run);
  arguments.width = static_cast<std::int32_t>(std::min(inner, run));
  arguments.depth = power_below(std::min(lanes / inner, length / 4));
  arguments.span = arguments.depth * most_steps;
  arguments.slabs = static_cast<std::int32_t>(
      divided_up(least_elements, std::min(length, arguments.span) * arguments.width));
}

void divide_for_gpu(ReduceArguments& arguments, std::int64_t group, int vector, std::int64_t units) {
  const auto [outer, length, inner] = arguments.lines;
  const std::int64_t step = inner == 1 ? vector : 1, columns = inner == 1 ? 1 : inner / vector;
  arguments.depth = power_below(std::min(group / std::min<std::int64_t>(columns, 64), length / step / 2));
  arguments.blocks = divided_up(columns, group / arguments.depth);
  arguments.width = static_cast<std::int32_t>(std::min(columns, group / arguments.depth));
  arguments.slabs = static_cast<std::int32_t>(group / (arguments.width * arguments.depth));
  // Enough groups to even out the multiprocessors' loads.
  const std::int64_t steps = outer * length * inner / (vector * group * units * 32);
  arguments.span = arguments.depth * step * std::clamp<std::int64_t>(rounded_up(steps, 8), 32, most_steps);
}

/// Of shape (outer, 1, inner). `earlier` has the places of the feed's values, if they are totals themselves.
Array reduce_lines(Feed& feed, const Lines& lines, const Reduction& reduction, const Array& earlier = {}) {
  Context& context = feed.context();
  const DType type = feed.type().component();
  const int group = context.work_shape().group,
            vector = feed.vector(lines.inner == 1 ? lines.length : lines.inner);
  ReduceArguments arguments{constant_node(nearest(reduction.identity, type), type)->value, lines};
  if (group == 1) {
    divide_for_cpu(arguments);
  } else {
    divide_for_gpu(arguments, group, vector, context.info().compute_units);
  }
  arguments.chunks = divided_up(lines.length, arguments.span);

  const Shape shape{lines.outer, arguments.chunks, lines.inner};
  const Array totals = View::fresh(type, shape, &context);
  const Array places = reduction.finds ? View::fresh(int64, shape, &context) : Array();
  Builtin(context, reduction.name, "ops/reduce/reduce.kl", group)
      .feed(feed, vector, {&reduction.combine})
      .define("FINDS", !reduction.finds         ? 0
                       : reduction.identity < 0 ? 1
                                                : -1)
      .define("LATER", !View::is_empty_handle(earlier))
      .define("ALONG_LINE", group > 1 && lines.inner == 1)
      .define("SHORT_SLABS", group == 1 && lines.length * lines.inner <= short_slab)
      .launch(divided_up(lines.outer, arguments.slabs) * arguments.chunks * arguments.blocks,
              {{totals, Access::overwrite}, {places, Access::overwrite}, {earlier}}, arguments);
  if (arguments.chunks == 1) return reduction.finds ? places : totals;
  Feed next(totals, type, reduction.name);
  return reduce_lines(next, {lines.outer, arguments.chunks, lines.inner}, reduction, places);
}

/// With no order to keep, the expression's own walk can take the elements as they lie, whatever their count.
Array reduce_whole(const Array& array, DType type, const Reduction& reduction) {
  Context& context = settled_home(array, reduction.name);
  const NodePtr identity = constant_node(nearest(reduction.identity, type), type);
  while (true) {
    const auto total = reduce(context, cast_of(array, type, reduction.name), reduction.combine, *identity);
    if (total) return *total;
  }
}

Array reduce_at_once(const Array& array, std::span<const int> axes, DType type, const Reduction& reduction) {
  const Shape& shape = array.shape();
  if (axes.size() == shape.size() && type.width() == 1 && !reduction.finds)
    return reduce_whole(array, type, reduction);

  // The axes that stay, and that lie within the reduced ones in memory, are the inner ones.
  Feed feed(array, type, reduction.name);
  const std::vector<int> in_memory = feed.memory_order();
  std::vector<int> outer, reduced, inner;
  for (const int axis : in_memory) {
    if (std::ranges::count(axes, axis) == 0) {
      inner.push_back(axis);
    } else {
      reduced.push_back(axis);
      if (shape[axis] > 1) outer.insert(outer.end(), inner.begin(), inner.end()), inner.clear();
    }
  }
  if (reduction.finds) std::ranges::sort(reduced);
  std::vector<int> order = outer, kept = outer;
  order.insert(order.end(), reduced.begin(), reduced.end());
  order.insert(order.end(), inner.begin(), inner.end());
  kept.insert(kept.end(), inner.begin(), inner.end());
  feed.reorder(order);
  const Array totals = reduce_lines(
      feed, {extent_of(shape, outer), extent_of(shape, reduced), extent_of(shape, inner) * type.width()},
      reduction);

  Shape laid_out;
  for (const int axis : kept) laid_out.push_back(shape[axis]);
  std::vector<int> back;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (const auto place = std::ranges::find(kept, axis); place != kept.end())
      back.push_back(static_cast<int>(place - kept.begin()));
  }
  return transpose(View::over(View::of(totals, {}).storage, totals.dtype().vector(type.width()), laid_out),
                   back);
}

}  // namespace

Array reduce_along(const Array& array, std::span<const int> axes, DType type, const Reduction& reduction) {
  return Pieces::choose(
      needs_pieces(array, reduction.name), [&] { return reduce_at_once(array, axes, type, reduction); },
      [&] { return reduce_in_pieces(array, axes, type, reduction); });
}

}  // namespace kernlink
