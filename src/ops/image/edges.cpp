// Derivatives, and the bilateral filter.
#include <cmath>

#include "base/convert.hpp"
#include "ops/compose.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/in_pieces.hpp"
#include "ops/image/linear.hpp"
#include "ops/image/planes.hpp"

namespace kernlink::image {
namespace {

/// The derivative of `order` along `along`: that of a Gaussian blur along all `axes`, or with no `sigma`
/// Sobel's or the plain second difference.
Array derivative(const Subject& own, const std::vector<int>& axes, int along, int order,
                 const std::optional<PerAxis>& sigma, const Padding& padding) {
  const std::vector<double> sigmas = own.per_axis(sigma.value_or(1), axes.size(), "sigma", 1e6);
  std::vector<Pass> passes;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const int axis = axes[index];
    if (sigma) {
      if (axis == along && sigmas[index] == 0) fail("{}: sigma must be above 0", own.operation);
      passes.push_back(gaussian_pass(axis, sigmas[index], axis == along ? order : 0));
    } else if (axis == along) {
      passes.push_back({axis, 3, 1, order == 1 ? std::vector{-1.0, 0.0, 1.0} : std::vector{1.0, -2.0, 1.0}});
    } else if (order == 1) {
      passes.push_back({axis, 3, 1, {1, 2, 1}});
    }
  }
  return filtered_by(own, std::move(passes), padding, floats_for(own));
}

/// Alpha stays as it is.
Array delivered_in_floats(const Subject& own, const std::vector<int>& axes, const Array& result) {
  return own.deliver(
      mixes_alpha(own, axes) ? with_alpha_of(own.samples.astype(result.dtype()), result) : result, {});
}

/// bilateral.kl's struct.
struct BilateralArguments {
  FilterArguments filter;
  std::int64_t sharpness;
};

Array blurred_within_edges(const Subject& own, const std::vector<int>& axes, const Shape& radii,
                           const std::vector<double>& sigmas, double value_sigma, const Padding& padding,
                           const Finish& finish, bool has_channels) {
  Context& context = own.context();
  const Planes planes(own, axes, has_channels);
  const DType real = floats_for(own);
  Volume volume = planes.volume;
  std::vector<PadWidth> widths(own.samples.ndim(), 0);
  std::vector<double> exponents{0};
  for (int index = 0; index < planes.rank; ++index) {
    widths[axes[index]] = radii[index];
    volume.taps[planes.place_of(index)] = 2 * radii[index] + 1;
    std::vector<double> longer;
    for (const double earlier : exponents) {
      for (std::int64_t tap = -radii[index]; tap <= radii[index]; ++tap)
        longer.push_back(tap == 0 ? earlier
                                  : earlier - 0.5 * std::pow(static_cast<double>(tap) / sigmas[index], 2));
    }
    exponents = std::move(longer);
  }
  // With each channel in a plane of its own, neighbouring lanes read neighbouring values.
  Array input = planes.arranged(padded(own.samples, widths, padding)).astype(real);
  if (volume.channels > 1) input = moveaxis(input, {-1}, {-1 - planes.rank});
  input = addressable(context, input);

  const Job job{context, own.operation, Combine::sum, real, Padding::Mode::edge, 0};
  const int group = std::min(context.work_shape().group, 64), run = group > 1 ? 1 : 64;
  const std::int64_t across = divided_up(volume.extent[2], std::int64_t{group} * run);
  BilateralArguments arguments{
      filter_arguments(job, volume, real, finish),
      bits_of(nearest(std::max(-0.5 / (value_sigma * value_sigma), -1e38), real), real)};
  arguments.filter.grid.tiles[2] = static_cast<std::uint32_t>(across);
  const Array target = View::fresh(finish.type, planes.shape(), &context);
  filter_kernel(job, "ops/image/bilateral.kl", group, volume, real, real, finish)
      .define("RUN", run)
      .launch(volume.pages * volume.extent[0] * volume.extent[1] * across,
              {{target, Access::overwrite},
               {input},
               {load(exponents, {.device = context.device()}).astype(real)}},
              arguments);
  return planes.restored(target);
}

}  // namespace

Array gradient(const Array& image, const GradientOptions& options) {
  const Subject own(image, "image.gradient");
  const std::vector<int> axes = own.axes(options.axes);
  const auto along = [&](int axis) { return derivative(own, axes, axis, 1, options.sigma, options.padding); };
  if (!options.along.is_default()) {
    const std::vector<int> named = own.axes(options.along);
    const int axis = named[0];
    if (named.size() > 1 || std::ranges::count(axes, axis) == 0)
      fail("image.gradient: `along` must be one of `axes`");
    return delivered_in_floats(own, axes, along(axis));
  }
  // The squares of floats may overflow, or vanish.
  const bool is_bounded = !own.dtype.is_floating();
  Array total = is_bounded ? square(along(axes[0])) : abs(along(axes[0]));
  for (const int axis : std::span(axes).subspan(1))
    total = is_bounded ? total + square(along(axis)) : hypot(total, along(axis));
  return delivered_in_floats(own, axes, is_bounded ? sqrt(total) : total);
}

Array laplacian(const Array& image, const LaplacianOptions& options) {
  const Subject own(image, "image.laplacian");
  const std::vector<int> axes = own.axes(options.axes);
  if (!options.sigma && axes.size() == 2) {
    const Array cross = load({0, 1, 0, 1, -4, 1, 0, 1, 0}).reshape({3, 3});
    return delivered_in_floats(own, axes,
                               image::convolve(own.samples, cross, {axes, options.padding, floats_for(own)}));
  }
  const auto along = [&](int axis) { return derivative(own, axes, axis, 2, options.sigma, options.padding); };
  Array total = along(axes[0]);
  for (const int axis : std::span(axes).subspan(1)) total = total + along(axis);
  return delivered_in_floats(own, axes, total);
}

Array bilateral(const Array& image, const PerAxis& sigma, double value_sigma,
                const BilateralOptions& options) {
  const Subject own(image, "image.bilateral");
  own.require_fits(options.padding);
  const std::vector<int> axes = axes_for_rank(own, options.axes, static_cast<int>(sigma.values.size()));
  const std::vector<double> sigmas = own.per_axis(sigma, axes.size(), "sigma", 1e6);
  if (!(value_sigma > 0)) fail("image.bilateral: `value_sigma` must be above 0, not {}", value_sigma);
  std::vector<double> usual = sigmas;
  for (double& each : usual) each = each > 0 ? std::max(std::ceil(3 * each), 2.0) : 0;
  const Shape radii = own.radii(options.radius.value_or(usual), axes.size());
  Shape reach(own.samples.ndim());
  double taps = 1;
  for (std::size_t index = 0; index < axes.size(); ++index)
    taps *= static_cast<double>(2 * (reach[axes[index]] = radii[index]) + 1);
  if (taps > 1 << 20)
    fail("image.bilateral: a window of {:.0f} pixels is past the limit of {}", taps, 1 << 20);
  if (own.samples.size() == 0) return own.deliver(own.samples, options.out);

  Finish finish = own.finish();
  finish.type = working_type_of(finish.type);
  const auto filter = [&](const Subject& subject, const std::optional<Array>& /*out*/) {
    return blurred_within_edges(subject, axes, radii, sigmas, value_sigma, options.padding, finish,
                                own.has_channels());
  };
  return own.deliver(
      as_type(filter_all(own, reach, options.padding.mode(), finish.type, {}, filter), own.dtype.component()),
      options.out);
}

}  // namespace kernlink::image
