#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "ops/compose.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/chords.hpp"
#include "ops/image/in_pieces.hpp"
#include "ops/image/planes.hpp"

namespace kernlink::image {
namespace {

/// What lies under each output: a rectangle, or else a mask.
struct Footprint {
  std::vector<Pass> sides;
  std::optional<Stencil> mask;
};

Footprint footprint_of(const Subject& own, const PerAxis* radius, const MorphologyOptions& options,
                       bool mirrored) {
  if ((radius != nullptr) == options.mask.has_value())
    fail("{}: give either a radius or a mask", own.operation);
  const std::vector<int> axes = axes_for_rank(
      own, options.axes, radius != nullptr ? static_cast<int>(radius->values.size()) : options.mask->ndim());
  Footprint footprint;
  const auto add_side = [&](int axis, std::int64_t before, std::int64_t after) {
    // A longer reach meets only the same values again.
    const std::int64_t most = own.shape[axis];
    footprint.sides.push_back(
        {axis, std::min(before, most) + std::min(after, most) + 1, std::min(before, most)});
  };
  if (radius != nullptr) {
    const std::vector<std::int64_t> radii = own.radii(*radius, axes.size());
    for (std::size_t index = 0; index < axes.size(); ++index)
      add_side(axes[index], radii[index], radii[index]);
    return footprint;
  }
  Stencil mask = Stencil::of(*options.mask, axes, mirrored, own.operation, "the mask");
  for (double& weight : mask.weights) weight = weight != 0 ? 1 : 0;
  const auto count = std::ranges::count(mask.weights, 1);
  if (count == 0) fail("{}: the mask is all zero, so it covers nothing", own.operation);
  if (count < std::ssize(mask.weights)) return {.mask = std::move(mask)};
  for (std::size_t index = 0; index < axes.size(); ++index) {
    add_side(mask.axes[index], mask.before[index], mask.taps[index] - 1 - mask.before[index]);
  }
  return footprint;
}

Array morphed(const Subject& own, const std::vector<std::pair<Combine, Footprint>>& steps,
              const Padding& padding, const std::optional<Array>& out) {
  const DType given = own.dtype.component(), type = working_type_of(given);
  Context& context = own.context();
  // A GPU's registers have 32 bits, while a CPU's vectors hold the more for narrow values.
  const DType sum = type.size() < 4 && context.work_shape().group > 1 ? int32 : type == bool_ ? uint8 : type;
  Array values = as_type(own.samples, type);
  for (const auto& [combine, footprint] : steps) {
    const Job job{context, own.operation, combine, sum, padding.mode(), padding.value()};
    if (const auto result = footprint.mask ? extreme_by_chords(job, values, *footprint.mask) : std::nullopt) {
      values = *result;
      continue;
    }
    values = addressable(context, values);
    const Array target = own.target(type, &footprint == &steps.back().second ? out : std::nullopt, values);
    if (footprint.mask) {
      run_stencil(job, values, *footprint.mask, Finish::of(type), target);
    } else {
      run_separable(job, std::move(values), footprint.sides, Finish::of(type), target);
    }
    values = target;
  }
  return as_type(values, given);
}

Array morphology(std::string_view name, std::initializer_list<Combine> combines, const Array& image,
                 const PerAxis* radius, const MorphologyOptions& options) {
  const Subject own(image, name);
  const DType type = own.dtype.component();
  own.require_fits(options.padding);
  std::vector<std::pair<Combine, Footprint>> steps;
  Shape reach(own.samples.ndim());
  for (const Combine combine : combines) {
    const Footprint& footprint =
        steps.emplace_back(combine, footprint_of(own, radius, options, combine == Combine::maximum)).second;
    add_reach(reach, footprint.sides, footprint.mask);
  }
  if (own.samples.size() == 0) return own.deliver(own.samples, options.out);
  const auto filter = [&](const Subject& subject, const std::optional<Array>& out) {
    return morphed(subject, steps, options.padding, out);
  };
  return own.deliver(filter_all(own, reach, options.padding.mode(), type, options.out, filter), options.out);
}

/// How far the opening lies below the image, or the closing above it.
Array tophat(std::string_view name, bool is_white, const Array& image, const PerAxis* radius,
             MorphologyOptions options) {
  const Subject own(image, name);
  const std::optional<Array> out = std::exchange(options.out, std::nullopt);
  const Combine first = is_white ? Combine::minimum : Combine::maximum,
                second = is_white ? Combine::maximum : Combine::minimum;
  const Array other = Subject(morphology(name, {first, second}, image, radius, options), name).samples;
  const Array &upper = is_white ? own.samples : other, &lower = is_white ? other : own.samples;
  // Beside an edge, padding can put the two in the other order.
  Array difference = upper.dtype() == bool_ ? upper & !lower : image::subtract(upper, lower);
  if (own.has_alpha()) difference = with_alpha_of(own.samples, difference);
  return own.deliver(difference, out);
}

Array round_mask(std::string_view name, const PerAxis& radius, std::size_t rank) {
  std::vector<double> radii = radius.values;
  if (radii.size() == 1) radii.resize(rank, radii[0]);
  if (radii.size() != rank) fail("{}: give one radius or {}, not {}", name, rank, radii.size());
  Shape shape;
  double count = 1;
  for (const double each : radii) {
    count *= 2 * each + 1;
    if (!(each >= 0 && count <= 0x1p28))
      fail("{}: a radius of {} is negative, or makes a mask past the limit of 2^28 values", name, each);
    shape.push_back(2 * static_cast<std::int64_t>(each) + 1);
  }
  HostArray mask(bool_, shape);
  for (std::int64_t place = 0; place < mask.size(); ++place) {
    double squares = 0;
    for (std::int64_t rest = place, axis = std::ssize(shape); axis-- > 0; rest /= shape[axis]) {
      const std::int64_t way = rest % shape[axis] - shape[axis] / 2;
      if (way != 0) squares += std::pow(static_cast<double>(way) / radii[axis], 2);
    }
    // A pixel on the rim is inside, however the quotients have been rounded.
    mask.values<bool>()[place] = squares <= 1 + 1e-14;
  }
  return load(std::move(mask));
}

}  // namespace

Array disk(const PerAxis& radius) { return round_mask("image.disk", radius, 2); }
Array ball(const PerAxis& radius) { return round_mask("image.ball", radius, 3); }

Array white_tophat(const Array& image, const PerAxis& radius, const MorphologyOptions& options) {
  return tophat("image.white_tophat", true, image, &radius, options);
}
Array white_tophat(const Array& image, const MorphologyOptions& options) {
  return tophat("image.white_tophat", true, image, nullptr, options);
}
Array black_tophat(const Array& image, const PerAxis& radius, const MorphologyOptions& options) {
  return tophat("image.black_tophat", false, image, &radius, options);
}
Array black_tophat(const Array& image, const MorphologyOptions& options) {
  return tophat("image.black_tophat", false, image, nullptr, options);
}

#define KERNLINK_MORPHOLOGY(name, ...)                                                      \
  Array name(const Array& image, const PerAxis& radius, const MorphologyOptions& options) { \
    return morphology(#name, {__VA_ARGS__}, image, &radius, options);                       \
  }                                                                                         \
  Array name(const Array& image, const MorphologyOptions& options) {                        \
    return morphology(#name, {__VA_ARGS__}, image, nullptr, options);                       \
  }
KERNLINK_MORPHOLOGY(erode, Combine::minimum)
KERNLINK_MORPHOLOGY(dilate, Combine::maximum)
KERNLINK_MORPHOLOGY(opening, Combine::minimum, Combine::maximum)
KERNLINK_MORPHOLOGY(closing, Combine::maximum, Combine::minimum)

}  // namespace kernlink::image
