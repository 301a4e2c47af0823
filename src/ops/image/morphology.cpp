#include <algorithm>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "ops/image/filter.hpp"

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
  const std::vector<int> axes = own.axes(options.axes);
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

Array morphology(std::string_view name, std::initializer_list<Combine> steps, const Array& image,
                 const PerAxis* radius, const MorphologyOptions& options) {
  const Subject own(image, name);
  const DType given = own.dtype.component(), type = given == float16 ? float32 : given;
  std::array<std::byte, 8> fits{};
  if (!encode(options.padding.value(), given, fits.data())) {
    fail("{}: {} cannot hold the padding {}", name, given.name(), scalar_text(options.padding.value()));
  }
  Array values = type == given ? own.samples : own.samples.astype(type);
  for (const Combine& combine : steps) {
    const Footprint footprint = footprint_of(own, radius, options, combine == Combine::maximum);
    if (values.size() == 0) continue;
    Context& context = own.context();
    // A GPU's registers have 32 bits, while a CPU's vectors hold the more for narrow values.
    const DType sum = type.size() < 4 && context.work_shape().group > 1 ? int32
                      : type == bool_                                   ? uint8
                                                                        : type;
    const Job job{context, name, combine, sum, options.padding.mode(), options.padding.value()};
    values = addressable(context, values);
    const Array target = own.target(type, &combine + 1 == steps.end() ? options.out : std::nullopt, values);
    if (footprint.mask) {
      run_stencil(job, values, *footprint.mask, Finish::of(type), target);
    } else {
      run_separable(job, std::move(values), footprint.sides, Finish::of(type), target);
    }
    values = target;
  }
  return own.deliver(type == given ? values : values.astype(given), options.out);
}

}  // namespace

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
