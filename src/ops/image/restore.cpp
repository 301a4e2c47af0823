// Deconvolution, registration and template matching, which are composed from filters and transforms.
#include <cmath>
#include <complex>
#include <numbers>

#include "ops/compose.hpp"
#include "ops/fourier/transform.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/linear.hpp"
#include "ops/image/planes.hpp"

namespace kernlink::image {
namespace {

/// A kernel or a pattern as host data in float64. Throws ArgumentError unless it has `rank` axes of finite
/// values.
Array checked_pattern(const Subject& own, const Array& pattern, std::size_t rank,
                      std::string_view parameter) {
  const Array samples = Subject(pattern, own.operation).samples;
  if (samples.shape().size() != rank || samples.size() == 0) {
    fail("{}: `{}` has shape {}, but must have values along {} axes; say which with `axes`", own.operation,
         parameter, shape_text(samples.shape()), rank);
  }
  const std::vector values = samples.get<double>();
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    fail("{}: `{}` holds NaN or infinity", own.operation, parameter);
  return load(values, {.device = own.context().device()}).reshape(samples.shape());
}

/// The least length from `least` on that transforms are quick for.
std::int64_t quick_length(std::int64_t least) {
  for (std::int64_t length = rounded_up(least, 2);; length += 2) {
    std::int64_t rest = length;
    for (const int prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

/// One convolution, which is to be done many times. Of an even side's two middle taps, the first is the
/// centre.
class RepeatedBlur {
 public:
  RepeatedBlur(const Subject& own, const std::vector<int>& axes, const Array& kernel, const Padding& padding)
      : options_{.axes = axes, .padding = padding}, shape_(own.samples.shape()), widths_(shape_.size(), 0) {
    std::vector<PadWidth> to_odd;
    for (const std::int64_t side : kernel.shape()) to_odd.emplace_back(1 - side % 2, 0);
    kernel_ = pad(kernel, to_odd).copy_to_host();
    // A large kernel's transform is kept, and the image is transformed whole if there is ample room.
    const DType real = floats_for(own);
    const bool is_roomy = 24 * own.samples.size() * real.size() < own.context().limit();
    if (kernel.size() < 500 || own.samples.size() == 0 || !is_roomy || !has_fft(own.context()) ||
        (real == float32 && is_separable(Stencil::of(kernel, axes, true, own.operation, "the kernel"))))
      return;
    for (std::size_t index = 0; index < axes.size(); ++index) {
      const std::int64_t reach = kernel_.shape()[index] / 2, extent = shape_[axes[index]];
      transform_.s.push_back(quick_length(extent + 2 * reach));
      widths_[axes[index]] = {reach, transform_.s.back() - extent - reach};
    }
    transform_.axes = axes;
    const Array spread = moved_back(with_rank(kernel_.astype(real), own.samples.ndim()), axes);
    response_ = fft::rfftn(spread, transform_) / element_count(transform_.s);
    evaluate(*response_);
  }

  Array operator()(const Array& values) const {
    if (!response_) return image::convolve(values, kernel_, options_);
    fft::AxesOptions unscaled = transform_;
    unscaled.norm = fft::Norm::forward;
    const Array whole =
        fft::irfftn(fft::rfftn(padded(values, widths_, options_.padding), transform_) * *response_, unscaled);
    std::vector<Index> crop;
    crop.reserve(shape_.size());
    for (std::size_t axis = 0; axis < shape_.size(); ++axis)
      crop.emplace_back(Slice{2 * widths_[axis].before, 2 * widths_[axis].before + shape_[axis]});
    return whole.slice(crop);
  }

 private:
  const ConvolveOptions options_;
  const Shape shape_;
  Array kernel_;
  std::vector<PadWidth> widths_;
  fft::AxesOptions transform_;
  std::optional<Array> response_;
};

/// The coordinates of the value of the greatest magnitude.
std::vector<double> peak_of(const Array& values) {
  auto place = argmax(squared_magnitude(values)).item<std::int64_t>();
  std::vector<double> coordinates(values.ndim());
  for (int axis = values.ndim(); axis-- > 0; place /= values.shape()[axis])
    coordinates[axis] = static_cast<double>(place % values.shape()[axis]);
  return coordinates;
}

/// The spectrum of real values that have `length` along their last axis, from the half that `rfftn` gives.
Array whole_spectrum(const Array& half, std::int64_t length) {
  const int last = half.ndim() - 1;
  Array rest = conj(flip(part_along(half, last, Slice{1, (length + 1) / 2})));
  for (int axis = 0; axis < last; ++axis) rest = roll(rest, {1}, axis);
  return concat({half, rest}, {last});
}

/// The inverse transform of `spectrum` at `count` places along each axis, which lie `step` apart from
/// `starts`.
Array transformed_near(Array spectrum, const std::vector<double>& starts, double step, std::int64_t count) {
  const DType wide = supported_beside(spectrum, float64);
  for (int axis = spectrum.ndim(); axis-- > 0;) {
    const Array places = positions_beside(spectrum, count).astype(wide) * step + starts[axis];
    const Array turns =
        outer(places, fft::fftfreq(spectrum.shape().back(), {.device = spectrum.device(), .dtype = wide}));
    const Array waves = exp(turns * std::complex<double>(0, 2 * std::numbers::pi)).astype(spectrum.dtype());
    spectrum = tensordot(waves, spectrum, std::pair(std::vector{1}, std::vector{-1}));
  }
  return spectrum;
}

}  // namespace

Array deconvolve(const Array& image, const Array& psf, const DeconvolveOptions& options) {
  const Subject own(image, "image.deconvolve");
  const std::vector<int> axes = axes_for_rank(own, options.axes, psf.ndim());
  if (options.iterations < 1)
    fail("image.deconvolve: `iterations` must be at least 1, not {}", options.iterations);
  const Array spread = checked_pattern(own, psf, axes.size(), "psf");
  if (!(sum(spread).item<double>() > 0))
    fail("image.deconvolve: the values of `psf` must add up to more than 0");
  const DType real = floats_for(own);
  // Beyond the edges, an estimate that fits has a ratio of 1.
  const bool is_filled = as_double(options.padding.value(), own.operation) != 0;
  const RepeatedBlur blur(own, axes, spread, options.padding),
      unblur(own, axes, flip(spread), is_filled ? Padding(1) : options.padding);
  Array estimate = full(own.samples.shape(), 0.5, beside(own.samples, real));
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    const Array ratio = own.samples.astype(real) / (blur(estimate) + 1e-12);
    estimate = estimate * unblur(ratio);
    evaluate(estimate);
  }
  return own.deliver(mixes_alpha(own, axes) ? with_alpha_of(own.samples.astype(real), estimate) : estimate,
                     {});
}

Array register_(const Array& reference, const Array& moving, const RegisterOptions& options) {
  const Subject own(reference, "image.register"), other(moving, own.operation);
  const Shape& shape = own.samples.shape();
  if (shape != other.samples.shape() || own.samples.size() == 0 || shape.empty())
    fail("image.register needs two images of one shape, not {} and {}", shape_text(shape),
         shape_text(other.samples.shape()));
  if (options.upsample < 1 || std::pow(1.5 * options.upsample, shape.size()) > 0x1p28)
    fail("image.register: `upsample` must be from 1 to {:.0f}, not {}",
         std::floor(std::pow(0x1p28, 1.0 / own.samples.ndim()) / 1.5), options.upsample);
  const DType real = result_type(floats_for(own), floats_for(other));
  // Each is scaled to at most 1, so that no product overflows.
  const auto spectrum_of = [&](const Array& samples) {
    const auto greatest = max(abs(samples.astype(real))).item<double>();
    if (!std::isfinite(greatest))
      fail("image.register: an image holds NaN or infinity; replace it with nan_to_num");
    return fft::rfftn(samples.astype(real) / (greatest > 0 ? greatest : 1));
  };
  Array product = spectrum_of(own.samples) * conj(spectrum_of(other.samples));
  if (options.normalize)
    product = product * (1 / maximum(abs(product), 100 * epsilon_of(real)));
  else
    product = product / std::pow(static_cast<double>(product.size()), 2);
  evaluate(product);

  std::vector<double> shift =
      peak_of(fft::irfftn(product, {shape, resolve_axes(Axes(), shape, own.operation)}));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (2 * shift[axis] > static_cast<double>(shape[axis])) shift[axis] -= static_cast<double>(shape[axis]);
  }
  if (options.upsample > 1) {
    const std::int64_t count = divided_up(3 * std::int64_t{options.upsample}, 2), middle = count / 2;
    std::vector<double> starts = shift;
    for (double& start : starts) start -= static_cast<double>(middle) / options.upsample;
    const Array near =
        transformed_near(whole_spectrum(product, shape.back()), starts, 1.0 / options.upsample, count);
    std::vector<double> steps = peak_of(near);
    const auto height_at = [&](const std::vector<double>& place) {
      std::vector<Index> indices(place.size(), 0);
      std::ranges::transform(place, indices.begin(),
                             [](double each) { return static_cast<std::int64_t>(each); });
      return abs(near.slice(indices)).item<double>();
    };
    // Along an axis in which the images do not change, every shift is as good, and none is made.
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::vector<double> unmoved = steps;
      unmoved[axis] = static_cast<double>(middle);
      if (height_at(unmoved) >= height_at(steps) * (1 - 4 * epsilon_of(real))) steps = unmoved;
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1)
        shift[axis] =
            (shift[axis] * options.upsample + steps[axis] - static_cast<double>(middle)) / options.upsample;
    }
  }
  return load(shift, {.device = own.context().device()});
}

Array match_template(const Array& image, const Array& pattern, const MatchOptions& options) {
  const Subject own(image, "image.match_template");
  const std::vector<int> axes = options.axes.is_default() && own.samples.ndim() == 3 && pattern.ndim() == 3
                                    ? std::vector{0, 1, 2}
                                    : axes_for_rank(own, options.axes, pattern.ndim());
  const Array sought = checked_pattern(own, pattern, axes.size(), "pattern");
  const DType wide = supported_type(float64, &own.context());
  Array values = own.samples.astype(wide);
  std::vector<PadWidth> widths(values.ndim(), 0);
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::int64_t side = sought.shape()[index];
    if (side > values.shape()[axes[index]])
      fail("image.match_template: a pattern of shape {} does not fit in an image of shape {}",
           shape_text(sought.shape()), shape_text(own.shape));
    widths[axes[index]] = {side / 2, (side - 1) / 2};
  }
  if (options.padding) values = padded(values, widths, *options.padding);
  // With values about 0, little is lost where the mean is taken out.
  const Array counted = own.dtype.is_floating() ? nan_to_num(values, {.posinf = 0, .neginf = 0}) : values;
  values = values - (own.dtype.is_floating() ? mean(counted) : rint(mean(counted)));
  evaluate(values);

  const auto over_windows = [&](const Array& terms, const Array& weights) {
    Array sums = image::convolve(terms, flip(weights), {.axes = axes});
    for (const int axis : axes)
      sums = part_along(sums, axis, Slice{widths[axis].after, sums.shape()[axis] - widths[axis].before});
    return sums;
  };
  const Array centred = sought - mean(sought), all = ones(sought.shape(), beside(sought, wide));
  const auto energy = sum(square(centred)).item<double>();
  const Array totals = over_windows(values, all), squares = over_windows(square(values), all);
  const Array spread = squares - square(totals) / sought.size();
  // A window of equal values, like such a pattern, matches nothing.
  const Array is_flat = (spread <= squares * (64 * epsilon_of(wide))) | (ptp(sought) == 0);
  const Array scores = where(is_flat, 0, clip(over_windows(values, centred) / sqrt(spread * energy), -1, 1));
  return scores.astype(floats_for(own));
}

}  // namespace kernlink::image
