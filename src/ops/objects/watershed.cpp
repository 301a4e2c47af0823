// A flood reaches a pixel from the neighbour that it reached first, which is the one with the lowest level.
// So once the levels are known, each pixel's label is that of the marker to which it descends.
#include <numeric>

#include "ops/arrange/selection.hpp"
#include "ops/objects/flood.hpp"
#include "ops/objects/forest.hpp"
#include "ops/objects/objects.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink::image {
namespace {

/// The values of plateau.kl's STAGE.
enum class PlateauStage { start, spread, adopt };

/// Gives each connected part of what the search has left to one of the pixels that it stamped last.
void share_the_rest(const Scene& scene, const Array& parents, const Array& stamps, std::int64_t last) {
  const Array is_left = (stamps >= last) & (stamps != FLOOD_BARRED);
  const Array parts = flat(Objects(scene, is_left.reshape(scene.values.shape())).labels());
  const Array front = positions_of(stamps == last, scene.name());
  const Array ways_out = full({max(parts).item<std::int64_t>() + 1}, -1, {int64, scene.context.device()});
  ufunc::at("maximum", ways_out, {picked(parts, front, scene.name())}, front);
  const Array way_out = picked(ways_out, parts, scene.name());
  parents.assign(where((stamps == FLOOD_UNREACHED) & (way_out >= 0), way_out, parents));
}

/// Points the pixels of plateaus towards their nearest edges. A search goes as far as the image's sides are
/// long together, so that a winding plateau takes no longer than an open one.
void cross_plateaus(const Scene& scene, const Array& parents, const Array& stamps, const Array& levels) {
  const Array flats = positions_of(stamps == FLOOD_UNREACHED, scene.name());
  if (flats.size() == 0) return;
  const auto& extent = scene.planes.volume.extent;
  const std::int64_t most_steps = std::clamp<std::int64_t>(extent[0] + extent[1] + extent[2], 4096, 1 << 24);
  const Array fronts = View::fresh(uint32, {2, flats.size()}, &scene.context);
  const Array counts = zeros({most_steps + 2}, {uint32, scene.context.device()});
  const int group = scene.group();
  const auto run = [&](const Builtin& kernel, std::int64_t lanes, std::int64_t first, std::int64_t last,
                       Access to_fronts = Access::write) {
    const std::int64_t groups = group > 1 ? divided_up(lanes, group) : 1;
    struct {
      SceneArguments scene;
      std::int64_t room, lanes;
    } arguments{scene.arguments(), flats.size(), groups * group};
    arguments.scene.first = first, arguments.scene.last = last;
    kernel.launch(groups,
                  {{parents, Access::write},
                   {stamps, Access::write},
                   {fronts, to_fronts},
                   {counts, Access::write},
                   {flats},
                   {levels}},
                  arguments);
  };
  const auto kernel_for = [&](PlateauStage stage) {
    return scene.kernel("ops/objects/plateau.kl")
        .define("Value", levels.dtype())
        .define("STAGE", static_cast<int>(stage));
  };
  run(kernel_for(PlateauStage::start), flats.size(), 0, 0, Access::overwrite);

  const Builtin spread = kernel_for(PlateauStage::spread);
  std::int64_t stamp = 1, front = counts.slice(1).item<std::int64_t>();
  while (front > 0 && stamp <= most_steps) {
    // The host looks ever less often whether the search has ended.
    const std::int64_t last =
        group > 1 ? std::min(stamp + std::min<std::int64_t>(stamp + 3, 256), most_steps) : most_steps;
    for (; group > 1 && stamp <= last; ++stamp)
      run(spread, std::max<std::int64_t>(front, 8192), stamp, stamp);
    if (group == 1) run(spread, 1, std::exchange(stamp, last + 1), last);
    front = counts.slice(stamp).item<std::int64_t>();
  }
  run(kernel_for(PlateauStage::adopt), flats.size(), 0, 0);
  if (front > 0) share_the_rest(scene, parents, stamps, stamp);
}

/// The markers as integer labels, laid out as the scene's values.
Array markers_for(const Scene& scene, const std::optional<Array>& given, const Array& heights,
                  const Array& inside) {
  if (!given) {
    std::vector<int> axes(scene.planes.rank);
    std::iota(axes.begin(), axes.end(), heights.ndim() - scene.planes.rank);
    const Array depths = heights.dtype().is_floating() ? -heights : ~heights;
    const Array pits = local_maxima(depths, {.connectivity = scene.connectivity, .axes = axes});
    return Objects(scene, pits & inside).labels();
  }
  Array markers = scene.matching(*given, "markers");
  if (markers.dtype().is_floating())
    fail("image.watershed: `markers` are integer labels or a bool mask, not {}", markers.dtype().name());
  if (markers.dtype() != bool_) return addressable(scene.context, markers);
  return Objects(Scene(scene.own.samples, scene.name(), scene.axes, {}), markers).labels();
}

}  // namespace

Array watershed(const Array& image, const std::optional<Array>& markers, const WatershedOptions& options) {
  const Scene scene(with_axes_from(image, {options.mask, markers}), "image.watershed", options.axes,
                    options.connectivity);
  scene.require_numbered();
  const Array inside = options.mask ? as_type(scene.matching(*options.mask, "mask"), bool_)
                                    : ones({}, {bool_, scene.context.device()});
  if (scene.values.size() == 0) return scene.deliver_measured(scene.values.astype(int32));
  return scene.needing(18 + 2 * static_cast<double>(scene.values.dtype().size()), [&] {
    const Array heights = as_heights(scene, scene.values, "image");
    const Array labels = markers_for(scene, markers, heights, inside);
    const Array kinds = inside.astype(uint8) + (inside & (labels != 0));
    evaluate(labels, kinds);
    Array parents;
    {
      const Array levels = flood_levels(scene, heights, kinds);
      const Array stamps = View::fresh(uint32, {levels.size()}, &scene.context);
      parents = descents(scene, levels, kinds, stamps);
      cross_plateaus(scene, parents, stamps, levels);
    }
    const Array reached = picked(flat(labels), flattened(scene, parents), scene.name());
    const Array result = where(flat(kinds) != int{FLOOD_OUTSIDE}, reached, 0).reshape(labels.shape());
    evaluate(result);
    return scene.deliver_measured(result);
  });
}

}  // namespace kernlink::image
