// Thresholds that follow the image.
#include "base/convert.hpp"
#include "base/image_properties.hpp"
#include "ops/compose.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/planes.hpp"

namespace kernlink::image {
namespace {

Array levels_of(const Subject& own, const PerAxis& radius, const LocalOptions& options) {
  const std::vector<int> axes = axes_for_rank(own, options.axes, static_cast<int>(radius.values.size()));
  const Shape radii = own.radii(radius, axes.size());
  const DType real = floats_for(own), wide = supported_type(float64, &own.context());
  const Array& values = own.samples;
  const Padding& padding = options.padding;
  if (options.method == LocalMethod::median)
    return image::median(values, radius, {.axes = axes, .padding = padding}).astype(real) - options.offset;
  if (options.method == LocalMethod::mean)
    return box_filter(values, radius, {.axes = axes, .padding = padding, .dtype = real}) - options.offset;
  if (options.method == LocalMethod::gaussian) {
    std::vector<double> sigmas(radii.begin(), radii.end());
    for (double& sigma : sigmas) sigma /= 3;
    return gaussian(values, sigmas, {.axes = axes, .padding = padding, .dtype = real}) - options.offset;
  }
  // The variance is a difference of two large numbers.
  const double fill = as_double(padding.value(), own.operation);
  const Padding for_squares = padding.mode() == Padding::Mode::constant ? Padding(fill * fill) : padding;
  const Array mean = box_filter(values, radius, {.axes = axes, .padding = padding, .dtype = wide});
  const Array squares =
      box_filter(square(values.astype(wide)), radius, {.axes = axes, .padding = for_squares});
  const Array deviation = sqrt(maximum(squares - square(mean), 0));
  if (options.method == LocalMethod::niblack)
    return (mean - options.k * deviation - options.offset).astype(real);
  const Finish range = own.finish();
  const double r = options.r.value_or(own.dtype.is_floating() ? own.white : (range.high - range.low) / 2);
  if (!(r > 0)) fail("{}: `r` must be above 0, not {}", own.operation, r);
  return (mean * (1 + options.k * (deviation / r - 1)) - options.offset).astype(real);
}

}  // namespace

Array local_level(const Array& image, const PerAxis& radius, const LocalOptions& options) {
  const Subject own(image, "image.local_level");
  return own.deliver(levels_of(own, radius, options), {});
}

Array local_threshold(const Array& image, const PerAxis& radius, const LocalOptions& options) {
  const Subject own(image, "image.local_threshold");
  const Array levels = levels_of(own, radius, options);
  // A level that is the mean of equal values may be a few roundings below them.
  const double slack = options.method == LocalMethod::median ? 0 : 4 * epsilon_of(levels.dtype());
  Array above = own.samples > levels + abs(levels) * slack;
  if (own.has_alpha()) above = with_alpha_of(own.samples > own.white / 2, above);
  return own.deliver(above, {}, own.image ? std::optional(mask_properties(*own.image)) : std::nullopt);
}

}  // namespace kernlink::image
