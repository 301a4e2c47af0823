#include "ops/reduce/find.hpp"

#include <algorithm>
#include <cmath>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "interpret/interpreter.hpp"
#include "ops/builtin.hpp"

namespace kernlink {
namespace {

/// find.kl's struct.
struct ReduceArguments {
  std::array<std::byte, 16> identity;
  Lines lines;
  std::int64_t span = 0, chunks = 0, blocks = 0;
  std::int32_t width = 1, depth = 1, slabs = 1, unused = 0;
};

constexpr std::int64_t most_steps = 256;
constexpr std::int64_t short_slab = 32;

void divide_for_cpu(ReduceArguments& arguments) {
  constexpr std::int64_t run = 1024, lanes = 64, least_elements = 16384;
  const auto [outer, length, inner] = arguments.lines;
  arguments.blocks = divided_up(inner, run);
  arguments.width = static_cast<std::int32_t>(std::min(inner, run));
  arguments.depth = static_cast<std::int32_t>(power_at_most(std::min(lanes / inner, length / 4)));
  arguments.span = inner == 1 ? 4 * least_elements : arguments.depth * most_steps;
  arguments.slabs = static_cast<std::int32_t>(
      divided_up(least_elements, std::min(length, arguments.span) * arguments.width));
}

void divide_for_gpu(ReduceArguments& arguments, std::int64_t group, int vector, std::int64_t units) {
  const auto [outer, length, inner] = arguments.lines;
  const std::int64_t step = inner == 1 ? vector : 1, columns = inner == 1 ? 1 : inner / vector;
  arguments.depth = static_cast<std::int32_t>(
      power_at_most(std::min(group / std::min<std::int64_t>(columns, 64), length / step / 2)));
  arguments.blocks = divided_up(columns, group / arguments.depth);
  arguments.width = static_cast<std::int32_t>(std::min(columns, group / arguments.depth));
  arguments.slabs = static_cast<std::int32_t>(group / (arguments.width * arguments.depth));
  // Enough groups to even out the multiprocessors' loads.
  const std::int64_t steps = outer * length * inner / (vector * group * units * 32);
  arguments.span = arguments.depth * step * std::clamp<std::int64_t>(rounded_up(steps, 8), 32, most_steps);
}

/// The same from statements that the interpreter has: the least position at which the extreme, or a NaN, is.
Array places_by_statements(const Array& array, DType type, const Lines& lines, const Reduction& reduction) {
  const OneStatement statement;
  const Shape shape{lines.outer, lines.length, lines.inner};
  const Array values = array.reshape(shape);
  Array is_extreme =
      values == reduced_lazily(values, {1, 2}, type, reduction).reshape({lines.outer, 1, lines.inner});
  if (type.is_floating()) is_extreme = is_extreme | isnan(values);
  const Array positions = counter_array(shape, {0, 1, 0}, View::of(values, {}).home());
  return reduced_lazily(where(is_extreme, positions, lines.length), {1, 2}, int64,
                        {reduction.name, operators::minimum, INFINITY});
}

}  // namespace

Array places_of_extremes(const Array& array, DType type, const Lines& lines, const Reduction& reduction,
                         const Array& earlier) {
  Context& context = settled_home(array, reduction.name);
  if (View::is_empty_handle(earlier) && array.size() <= most_interpreted_elements &&
      Interpreter::of(context) != nullptr)
    return places_by_statements(array, type, lines, reduction);
  const int group = context.work_shape().group;
  const int vector = vector_for(context, array, type, lines.inner == 1 ? lines.length : lines.inner);
  ReduceArguments arguments{number_bytes(nearest(reduction.identity, type), type).value(), lines};
  if (group == 1) {
    divide_for_cpu(arguments);
  } else {
    divide_for_gpu(arguments, group, vector, context.info().compute_units);
  }
  arguments.chunks = divided_up(lines.length, arguments.span);

  const Shape shape{lines.outer, arguments.chunks, lines.inner};
  const Array totals = View::fresh(type, shape, &context);
  Array places = View::fresh(int64, shape, &context);
  Builtin(context, reduction.name, "ops/reduce/find.kl", group)
      .input(array, type, vector)
      .define("FINDS", reduction.identity < 0 ? 1 : -1)
      .define("LATER", !View::is_empty_handle(earlier))
      .define("ALONG_LINE", group > 1 && lines.inner == 1)
      .define("SHORT_SLABS", group == 1 && lines.length * lines.inner <= short_slab)
      .define("LONG_ROWS", group == 1 && lines.inner == 1)
      .define("IS_FLOAT", type.is_floating())
      .define("Key", type.size() == 8 ? int64 : int32)
      .launch(divided_up(lines.outer, arguments.slabs) * arguments.chunks * arguments.blocks,
              {{totals, Access::overwrite}, {places, Access::overwrite}, {earlier}}, arguments);
  if (arguments.chunks == 1) return places;
  return places_of_extremes(totals, type, {lines.outer, arguments.chunks, lines.inner}, reduction, places);
}

}  // namespace kernlink
