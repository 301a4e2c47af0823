// Pixels first drain into basins. Then, as in Borůvka's method, each basin spills over its lowest pass and
// merges with the one beyond, again and again. A pixel's level is the highest spill of a basin that held it
// before that basin joined the sources.
#include "ops/objects/flood.hpp"

#include <cmath>

#include "base/convert.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/objects/forest.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink::image {
namespace {

struct Passes {
  /// A row of two basins for each.
  Array ends;
  Array heights;
};

Passes passes_between(const Scene& scene, const Array& basins, const Array& heights, const Array& kinds,
                      const Array& seeds) {
  const bool has_seeds = !View::is_empty_handle(seeds);
  const auto run = [&](const Array& counts, const Passes& passes, bool writes) {
    scene.pixel_kernel("ops/objects/passes.kl")
        .define("Value", heights.dtype())
        .define("HAS_SEEDS", has_seeds)
        .define("WRITES", writes)
        .launch(scene.pixel_groups(),
                {{counts, writes ? Access::read : Access::overwrite},
                 {passes.ends, Access::overwrite},
                 {passes.heights, Access::overwrite},
                 {basins},
                 {heights},
                 {has_seeds ? seeds : heights},
                 {kinds}},
                scene.arguments());
  };
  Array counts = View::fresh(int64, {scene.pixel_groups() * scene.group()}, &scene.context);
  run(counts, {}, false);
  counts = cumsum(counts);
  const auto count = counts.slice(-1).item<std::int64_t>();
  if (count >= UINT32_MAX)
    fail("{}: the {} passes between basins are past the limit of 2^32; smooth the image", scene.name(),
         count);
  Passes passes{View::fresh(uint32, {count, 2}, &scene.context),
                View::fresh(heights.dtype(), {count}, &scene.context)};
  if (count > 0) run(counts, passes, true);
  return passes;
}

/// The level of each of `count` basins. That of basin 0 is the least value of the type.
Array basin_levels(const Scene& scene, std::int64_t count, Passes passes) {
  const auto pick = [&](const Array& row, const Array& places) { return picked(row, places, scene.name()); };
  const DType type = passes.heights.dtype();
  const Scalar least = nearest(-INFINITY, type);
  if (passes.heights.size() == 0) return full({count}, least, {type, scene.context.device()});

  const Array lowest = full({count}, UINT32_MAX, {uint32, scene.context.device()});
  const std::int64_t span = scene.group() > 1 ? scene.group() : 16384;
  Builtin(scene.context, scene.name(), "ops/objects/lowest_pass.kl", scene.group())
      .define("Value", type)
      .define("SPAN", span)
      .launch(divided_up(passes.heights.size(), span),
              {{lowest, Access::write}, {passes.ends}, {passes.heights}},
              SceneArguments{passes.heights.size()});
  Array spills, merged;
  std::int64_t merged_count = 0;
  {
    const Array self = node_numbers(scene, count), has_pass = lowest != UINT32_MAX,
                pass = where(has_pass, lowest, 0);
    const Array other_end = pick(passes.ends({}, 0), pass) ^ pick(passes.ends({}, 1), pass) ^ self;
    const Array beyond = where(has_pass, other_end, self);
    spills = where(has_pass, pick(passes.heights, pass), least);
    evaluate(beyond, spills);
    // Of two basins that spill into each other, the first is the root.
    const Array roots =
        flattened(scene, where((pick(beyond, beyond) == self) & (self < beyond), self, beyond));
    const Array numbers = cumsum(roots == self, {.dtype = uint32});
    merged = pick(numbers, roots) - 1;
    evaluate(merged);
    merged_count = numbers.slice(-1).item<std::int64_t>();
    const Array ends = pick(merged, flat(passes.ends)).reshape({-1, 2});
    evaluate(ends);
    const Array kept = positions_of(ends({}, 0) != ends({}, 1), scene.name());
    passes = {along_axis(ends, expand_dims(kept, {1}), 0, scene.name()).read(), pick(passes.heights, kept)};
    evaluate(passes.ends, passes.heights);
  }
  Array levels = maximum(spills, pick(basin_levels(scene, merged_count, std::move(passes)), merged));
  evaluate(levels);
  return levels;
}

}  // namespace

Array as_heights(const Scene& scene, const Array& values, std::string_view parameter) {
  const DType type = values.dtype() == bool_ ? uint8 : working_type_of(values.dtype());
  Array heights = addressable(scene.context, as_type(values, type));
  evaluate(heights);
  if (type.is_floating() && any(isnan(heights)).item<bool>())
    fail("{}: `{}` holds NaN, which is neither high nor low; replace it with nan_to_num", scene.name(),
         parameter);
  return heights;
}

Array descents(const Scene& scene, const Array& heights, const Array& kinds, const Array& stamps) {
  Array parents = View::fresh(uint32, {heights.size()}, &scene.context);
  scene.pixel_kernel("ops/objects/descent.kl")
      .define("Value", heights.dtype())
      .define("STAMPS", !View::is_empty_handle(stamps))
      .launch(scene.pixel_groups(),
              {{parents, Access::overwrite}, {stamps, Access::overwrite}, {heights}, {kinds}},
              scene.arguments());
  return parents;
}

Array flood_levels(const Scene& scene, const Array& heights, const Array& kinds, const Array& seeds) {
  Array basins;
  std::int64_t count = 0;
  {
    const Array roots = flattened(scene, descents(scene, heights, kinds));
    const Array is_pit = (roots == node_numbers(scene, roots.size())) & (flat(kinds) == int{FLOOD_FREE});
    const Array numbers = cumsum(is_pit, {.dtype = uint32});
    count = numbers.slice(-1).item<std::int64_t>() + 1;
    if (count == 1) return heights;
    const Array has_pit = picked(flat(kinds), roots, scene.name()) == int{FLOOD_FREE};
    basins = where(has_pit, picked(numbers, roots, scene.name()), 0);
    evaluate(basins);
  }
  const Array levels = basin_levels(scene, count, passes_between(scene, basins, heights, kinds, seeds));
  Array result = maximum(flat(heights), picked(levels, basins, scene.name())).reshape(heights.shape());
  evaluate(result);
  return result;
}

}  // namespace kernlink::image
