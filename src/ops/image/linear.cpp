// Convolution, and the Gaussian and box filters.
#include "ops/image/linear.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/convert.hpp"
#include "base/shape.hpp"
#include "kernlink/functions.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/in_pieces.hpp"
#include "ops/image/planes.hpp"

namespace kernlink::image {
namespace {

/// A linear filter, as passes or else as a stencil.
struct Linear {
  std::vector<Pass> passes;
  std::optional<Stencil> stencil = {};
  /// The sum of its weights' magnitudes.
  double gain = 1;
  /// What its sums are divided by.
  double divisor = 1;
  Method method = Method::automatic;
  /// Whether no weight is negative.
  bool blurs = true;

  std::vector<int> axes() const {
    if (stencil) return stencil->axes;
    std::vector<int> each;
    std::ranges::transform(passes, std::back_inserter(each), &Pass::axis);
    return each;
  }
  bool is_box() const { return !stencil && passes.front().weights.empty(); }

  void run(const Job& job, const Array& input, const Finish& finish, const Array& target) const {
    if (stencil) return run_stencil(job, input, *stencil, finish, target);
    run_separable(job, input, passes, finish, target);
  }
};

/// How far from separable the rounding to float32 may have left a kernel.
constexpr double coarse_tolerance = 0x1p-22;

bool is_wide_integer(DType type) { return type.is_integer() && type.component().size() == 8; }

/// One pass for each axis whose product is `stencil` within `tolerance` of each weight, or none.
std::vector<Pass> factors_of(const Stencil& stencil, double tolerance) {
  const std::vector<double>& weights = stencil.weights;
  const auto pivot =
      std::ranges::max_element(weights, {}, [](double weight) { return std::abs(weight); }) - weights.begin();
  const Shape strides = contiguous_strides(stencil.taps, 1);
  const auto place = [&](std::int64_t index, std::size_t axis) {
    return index / strides[axis] % stencil.taps[axis];
  };
  const auto longest =
      static_cast<std::size_t>(std::ranges::max_element(stencil.taps) - stencil.taps.begin());
  std::vector<Pass> passes;
  for (std::size_t axis = 0; axis < stencil.axes.size(); ++axis) {
    Pass& pass = passes.emplace_back(Pass{stencil.axes[axis], stencil.taps[axis], stencil.before[axis]});
    for (std::int64_t tap = 0; tap < pass.taps; ++tap) {
      pass.weights.push_back(weights[pivot + (tap - place(pivot, axis)) * strides[axis]] /
                             (axis == longest ? 1 : weights[pivot]));
    }
  }
  for (std::int64_t index = 0; index < std::ssize(weights); ++index) {
    double product = 1;
    for (std::size_t axis = 0; axis < passes.size(); ++axis)
      product *= passes[axis].weights[place(index, axis)];
    if (!(std::abs(product - weights[index]) <= tolerance * std::abs(weights[index]))) return {};
  }
  return passes;
}

/// The narrowest type in which sums of up to `bound` are exact, or are good to a small part of a level.
DType sum_type(Context& context, const Linear& filter, DType input, const Finish& finish, double bound) {
  const DType wide = supported_type(float64, &context);
  if (input.is_floating())
    return input == float64 || finish.type == float64 || (finish.type.is_integer() && finish.type.size() > 2)
               ? wide
               : float32;
  const bool bounded_by_type = finish.type.is_floating() || filter.divisor != 1 || bound <= finish.high;
  if (filter.is_box() && bounded_by_type && bound < 0x1p62) return bound < 0x1p31 ? int32 : int64;
  return finish.type != float64 && (bound <= 0x1p19 || (finish.type == float32 && input.size() <= 2))
             ? float32
             : wide;
}

/// No float holds a 64-bit integer, so its halves are filtered apart and their sums put together.
Array filtered_by_halves(const Job& job, const Array& input, const Linear& filter, const Finish& finish) {
  constexpr double base = 0x1p32;
  const Array low_half = input.astype(int32);
  const std::array halves{(input >> 32).astype(float64) + (low_half < 0), low_half.astype(float64)};
  std::array<double, 2> fills{};
  encode(job.fill, float64, &fills[1]);
  if (job.fill.dtype().is_integer()) {
    const std::int64_t bits = bits_of(job.fill, job.fill.dtype());
    fills[0] = std::round((fills[1] - static_cast<std::int32_t>(bits)) / base);
    fills[1] = static_cast<std::int32_t>(bits);
  }
  std::array<Array, 2> sums;
  for (std::size_t half = 0; half < 2; ++half) {
    sums[half] = View::fresh(float64, input.shape(), &job.context);
    filter.run({job.context, job.name, Combine::sum, float64, job.padding, fills[half], job.method},
               halves[half], Finish::of(float64), sums[half]);
  }
  const Array whole = floor(sums[0] / filter.divisor);
  const Array rest = round(((sums[0] - whole * filter.divisor) * base + sums[1]) / filter.divisor);
  const Array carry = floor(rest / base), high = whole + carry;
  const Finish widest = Finish::of(finish.type == uint64 ? uint64 : int64);
  const Array joined = (high.astype(widest.type) << 32) + (rest - carry * base).astype(widest.type);
  return finished(where(high * base < widest.low || high * base >= widest.high,
                        (high * base).astype(widest.type), joined),
                  finish);
}

Array filtered_at_once(const Subject& own, const Linear& filter, const Padding& padding, Finish finish,
                       const std::optional<Array>& out) {
  Context& context = own.context();
  const DType given = own.dtype.component(), asked = finish.type;
  own.require_fits(padding);
  Job job{context, own.operation, Combine::sum, float64, padding.mode(), padding.value(), filter.method};
  if (is_wide_integer(given) && !asked.is_floating() && context.info().float64) {
    if (job.method == Method::automatic) job.method = Method::direct;
    return filtered_by_halves(job, own.samples, filter, finish);
  }
  const Array input = addressable(context, given == float16 ? own.samples.astype(float32) : own.samples);
  if (asked == float16) finish.type = float32;
  finish.scale = 1 / filter.divisor;
  job.sum = sum_type(context, filter, input.dtype(), finish,
                     filter.gain * (natural_range(given) + (given.is_signed_integer() ? 1 : 0)));
  // A weight that is not finite would spoil every output of a transform alike.
  if (!std::isfinite(filter.gain)) job.method = Method::direct;
  const Array target = own.target(finish.type, out, input);
  filter.run(job, input, finish, target);
  return asked == float16 ? target.astype(float16) : target;
}

Array filtered(const Subject& own, const Linear& filter, const Padding& padding, const Finish& finish,
               const std::optional<Array>& out) {
  if (own.samples.size() == 0) return own.samples.astype(finish.type);
  Shape reach(own.samples.ndim());
  add_reach(reach, filter.passes, filter.stencil);
  return filter_all(own, reach, padding.mode(), finish.type, out,
                    [&](const Subject& subject, const std::optional<Array>& into) {
                      return filtered_at_once(subject, filter, padding, finish, into);
                    });
}

/// A blur weighs colour by alpha. Any other filter, such as an edge detector, would make a picture clear or
/// leave it with a halo if it changed alpha, so that stays as it is.
Array filtered_with_alpha(const Subject& own, const Linear& filter, const Padding& padding,
                          const Finish& finish, const std::optional<Array>& out) {
  if (!mixes_alpha(own, filter.axes())) return filtered(own, filter, padding, finish, out);
  if (!filter.blurs)
    return with_alpha_of(finished(own.samples, finish), filtered(own, filter, padding, finish, {}));
  return weighed_by_alpha(own, padding, finish, filter.gain / filter.divisor, [&](const Subject& weighted) {
    return filtered(weighted, filter, padding, weighted.finish(), {});
  });
}

/// The properties of a result in `type`. In another integer type a picture's white would not bound the
/// values, and the next function would clip them to it, so that is a plain array.
std::optional<ImageProperties> properties_in(const Subject& own, DType type) {
  if (!own.image || type == own.dtype.component() || type.is_floating()) return own.image;
  if (!own.image->counts || type == bool_) return {};
  ImageProperties counts = *own.image;
  counts.depth = static_cast<int>(type.size()) * 8;
  counts.signed_samples = type.is_signed_integer();
  if (!counts.alpha) counts.range = natural_range(type);
  return counts;
}

Array run_linear(const Subject& own, const Linear& filter, const Padding& padding, const Finish& finish,
                 const std::optional<Array>& out) {
  return own.deliver(filtered_with_alpha(own, filter, padding, finish, out), out,
                     properties_in(own, finish.type));
}

double magnitude_of(const std::vector<double>& weights) {
  return std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(),
                               [](double weight) { return std::abs(weight); });
}

}  // namespace

bool is_separable(const Stencil& kernel) { return !factors_of(kernel, coarse_tolerance).empty(); }

Pass gaussian_pass(int axis, double sigma, int order) {
  const std::int64_t radius = std::lround(4 * sigma);
  Pass pass{axis, 2 * radius + 1, radius};
  const auto in_sigmas = [&](std::int64_t tap) { return tap == 0 ? 0 : static_cast<double>(tap) / sigma; };
  for (std::int64_t tap = -radius; tap <= radius; ++tap)
    pass.weights.push_back(std::exp(-0.5 * std::pow(in_sigmas(tap), 2)));
  const double total = magnitude_of(pass.weights);
  for (std::int64_t tap = -radius; tap <= radius; ++tap) {
    double& weight = pass.weights[tap + radius];
    weight /= total;
    if (order == 1) weight *= in_sigmas(tap) / sigma;
    if (order == 2) weight *= (std::pow(in_sigmas(tap), 2) - 1) / (sigma * sigma);
  }
  return pass;
}

Array filtered_by(const Subject& own, std::vector<Pass> passes, const Padding& padding, DType type) {
  Linear filter{.passes = std::move(passes)};
  for (const Pass& pass : filter.passes) filter.gain *= magnitude_of(pass.weights);
  return filtered(own, filter, padding, Finish::of(type), {});
}

Array convolve(const Array& image, const Array& kernel, const ConvolveOptions& options) {
  const Subject own(image, "convolve");
  const Stencil stencil =
      Stencil::of(kernel, axes_for_rank(own, options.axes, kernel.ndim()), true, "convolve", "the kernel");
  const Finish finish = own.finish(options.dtype);
  Linear filter{.gain = magnitude_of(stencil.weights), .method = options.method};
  filter.blurs = std::isnormal(filter.gain) && std::ranges::min(stencil.weights) >= 0;
  // A kernel that was rounded to float32 is still separable, for results that have no more digits.
  if (options.method == Method::automatic && !is_wide_integer(own.dtype)) {
    filter.passes = factors_of(stencil, fits_float32(own.dtype.component()) && fits_float32(finish.type)
                                            ? coarse_tolerance
                                            : 0x1p-50);
  }
  if (filter.passes.empty()) filter.stencil = stencil;
  return run_linear(own, filter, options.padding, finish, options.out);
}

Array gaussian(const Array& image, const PerAxis& sigma, const ConvolveOptions& options) {
  const Subject own(image, "gaussian");
  const std::vector<int> axes = axes_for_rank(own, options.axes, static_cast<int>(sigma.values.size()));
  const std::vector<double> sigmas = own.per_axis(sigma, axes.size(), "sigma", 1e6);
  Linear filter{.method = options.method};
  for (std::size_t index = 0; index < axes.size(); ++index)
    filter.passes.push_back(gaussian_pass(axes[index], sigmas[index]));
  return run_linear(own, filter, options.padding, own.finish(options.dtype), options.out);
}

Array box_filter(const Array& image, const PerAxis& radius, const BoxOptions& options) {
  const Subject own(image, "box_filter");
  const std::vector<int> axes = axes_for_rank(own, options.axes, static_cast<int>(radius.values.size()));
  const std::vector<std::int64_t> radii = own.radii(radius, axes.size());
  Linear filter;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    filter.passes.push_back({axes[index], 2 * radii[index] + 1, radii[index]});
    filter.gain *= static_cast<double>(filter.passes.back().taps);
  }
  Finish finish = own.finish(options.dtype);
  if (options.normalize) {
    filter.divisor = filter.gain;
    return run_linear(own, filter, options.padding, finish, options.out);
  }
  const DType type = own.dtype.component();
  const DType holds_sums = type.is_floating()                                  ? result_type(type, float32)
                           : filter.gain * (natural_range(type) + 1) <= 0x1p31 ? int32
                           : type == uint64                                    ? uint64
                                                                               : int64;
  finish = Finish::of(options.dtype ? finish.type : holds_sums);
  std::optional<ImageProperties> properties;
  if (own.image && own.image->counts && !own.has_alpha()) properties = properties_in(own, finish.type);
  return own.deliver(filtered(own, filter, options.padding, finish, options.out), options.out, properties);
}

}  // namespace kernlink::image
