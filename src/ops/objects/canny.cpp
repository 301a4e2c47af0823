// Canny's edges: the ridges of the gradient that are connected to a strong one.
#include <cmath>

#include "base/convert.hpp"
#include "ops/image/linear.hpp"
#include "ops/image/window.hpp"
#include "ops/objects/objects.hpp"

namespace kernlink::image {
namespace {

/// A Gaussian blur in which what lies beyond the edges has no weight.
Array blurred_inside(const Scene& scene, double sigma, DType real) {
  const int rank = scene.values.ndim();
  Array weights = ones({}, {real, scene.context.device()});
  std::vector<Pass> passes;
  for (const int axis : {rank - 2, rank - 1}) {
    const Pass& pass = passes.emplace_back(gaussian_pass(axis, sigma));
    std::vector<double> running{0}, inside(scene.values.shape()[axis]);
    for (const double weight : pass.weights) running.push_back(running.back() + weight);
    for (std::int64_t at = 0; at < std::ssize(inside); ++at) {
      inside[at] = running[std::min(pass.taps, pass.before + std::ssize(inside) - at)] -
                   running[std::max<std::int64_t>(pass.before - at, 0)];
    }
    const Array scales = 1 / load(inside, {.device = scene.context.device()}).astype(real);
    evaluate(scales);
    weights = weights * laid_along(scales, axis, rank);
  }
  return filtered_by(Subject(scene.values, scene.name()), std::move(passes), 0, real) * weights;
}

}  // namespace

Array canny(const Array& image, const CannyOptions& options) {
  const Subject own(without_alpha(image), "image.canny");
  if (own.has_channels() && own.samples.shape().back() > 1 && options.axes.is_default() &&
      (!own.image || !own.image->counts))
    fail("image.canny takes a gray image, but this has {} channels; see `grayscale`",
         own.samples.shape().back());
  const Scene scene(image, own.operation, own.axes(options.axes), {});
  if (scene.planes.rank != 2) fail("image.canny works in a plane of two axes, not {}", scene.planes.rank);
  const double sigma = own.per_axis(options.sigma, 1, "sigma", 1e6)[0];
  const double low = options.low.value_or(0.1 * own.white), high = options.high.value_or(0.2 * own.white);
  if (!(low <= high)) fail("image.canny: `low` is {}, which must not be above `high`, {}", low, high);
  if (image.size() == 0) return scene.deliver_measured(scene.values.astype(bool_));
  // Integers are blurred in float64, since a ridge is often decided by a small difference.
  const DType real = own.dtype.is_floating() ? floats_for(own) : supported_type(float64, &scene.context);

  return scene.needing(static_cast<double>(real.size()) + 3, [&] {
    Volume volume = scene.planes.volume;
    volume.before = {0, 2, 2};
    const int group = scene.group();
    const Job job{scene.context, own.operation, Combine::sum, real, Padding::Mode::edge, 0};
    WindowKernel ridges(job, "ops/objects/canny.kl", group, volume, real, real,
                        {group > 1 ? 24 : 32, group > 1 ? 64 : 128}, {5, 5});
    ridges.arguments.low = bits_of(nearest(low, real), real);
    ridges.arguments.high = bits_of(nearest(high, real), real);
    const Array strengths = View::fresh(uint8, scene.values.shape(), &scene.context);
    ridges.launch(strengths, addressable(scene.context, blurred_inside(scene, sigma, real)));
    const Objects edges(scene, strengths);
    return scene.deliver_measured(edges.painted(edges.touch(strengths == 2)));
  });
}

}  // namespace kernlink::image
