// Reconstruction, and the local maxima.
#include <cmath>
#include <numeric>

#include "base/convert.hpp"
#include "ops/objects/flood.hpp"
#include "ops/objects/objects.hpp"

namespace kernlink::image {
namespace {

/// The same values in the opposite order, with nothing lost. It is its own inverse.
Array upside_down(const Array& values) { return values.dtype().is_floating() ? -values : ~values; }

/// The reconstruction by erosion, of arrays of one type.
Array eroded_down_to(const Scene& scene, const Array& seed, const Array& floor) {
  if (seed.dtype() == bool_) {
    const Objects hollows(scene, !floor);
    return hollows.painted(!hollows.touch(!seed), 1);
  }
  const Array heights = as_heights(scene, floor, "mask"), seeds = as_heights(scene, seed, "seed");
  const Array kinds = (seeds == heights).astype(uint8) + int{FLOOD_FREE};
  evaluate(kinds);
  return flood_levels(scene, heights, kinds, seeds).astype(seed.dtype());
}

Array dilated_up_to(const Scene& scene, const Array& seed, const Array& ceiling) {
  return upside_down(eroded_down_to(scene, upside_down(seed), upside_down(ceiling)));
}

double bytes_to_reconstruct(DType type) {
  return type == bool_ ? 2 : 14 + 3 * static_cast<double>(type.size());
}

}  // namespace

Array reconstruct(const Array& seed, const Array& mask, const ReconstructOptions& options) {
  const Scene scene(with_axes_from(mask, {seed}), "image.reconstruct", options.axes, options.connectivity);
  const DType type =
      supported_type(result_type(seed.dtype().component(), scene.values.dtype()), &scene.context);
  const Array start = as_type(scene.matching(seed, "seed"), type), bound = as_type(scene.values, type);
  if (type != bool_) scene.require_numbered();
  if (mask.size() == 0) return scene.deliver(copied(bound));
  const bool dilates = options.method == Growth::dilation;
  return scene.needing(bytes_to_reconstruct(type), [&] {
    if (any(dilates ? start > bound : start < bound).item<bool>()) {
      fail("image.reconstruct: by {}, `seed` must be nowhere {} `mask`", dilates ? "dilation" : "erosion",
           dilates ? "above" : "below");
    }
    const Array result = dilates ? dilated_up_to(scene, start, bound) : eroded_down_to(scene, start, bound);
    return type == scene.values.dtype() ? scene.deliver(result) : scene.deliver_measured(result);
  });
}

Array local_maxima(const Array& image, const MaximaOptions& options) {
  const Scene scene(image, "image.local_maxima", options.axes, options.connectivity);
  if (options.height && !(*options.height > 0 && std::isfinite(*options.height)))
    fail("image.local_maxima: `height` must be above 0, not {}", *options.height);
  if (options.height) scene.require_numbered();
  if (image.size() == 0) return scene.deliver_measured(scene.values.astype(bool_));
  std::vector<int> axes(scene.planes.rank);
  std::iota(axes.begin(), axes.end(), scene.values.ndim() - scene.planes.rank);
  const double bytes = options.height ? bytes_to_reconstruct(floats_for(scene.own)) : 0;
  return scene.needing(bytes + 3 + 2 * static_cast<double>(scene.values.dtype().size()), [&] {
    Array values = scene.values;
    // NaN is no maximum, and hides none.
    if (values.dtype().is_floating()) values = fmax(values, -INFINITY);
    const Array given = values;
    if (options.height) {
      const Array real = as_type(values, floats_for(scene.own));
      values = dilated_up_to(scene, real - *options.height, real);
    }
    const MorphologyOptions touching{.mask = scene.neighbourhood(scene.connectivity), .axes = axes};
    const Array is_top = values == dilate(values, touching);
    evaluate(is_top);
    // A plateau is no maximum if it goes on into a pixel that has a higher neighbour, or is all that there
    // is.
    const Array others = where(is_top, min(values, {axes, true}), values);
    const Objects plateaus(scene, is_top);
    Array is_kept = !plateaus.touch(dilate(others, touching) == values);
    if (options.radius)
      is_kept = is_kept & plateaus.touch(given == dilate(given, *options.radius, {.axes = axes}));
    if (options.level) is_kept = is_kept & plateaus.touch(given > *options.level);
    return scene.deliver_measured(plateaus.painted(is_kept));
  });
}

}  // namespace kernlink::image
