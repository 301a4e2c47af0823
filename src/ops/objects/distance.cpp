// The Euclidean distance transform, an axis at a time.
#include <cmath>

#include "base/convert.hpp"
#include "ops/objects/objects.hpp"

namespace kernlink::image {
namespace {

#include "ops/objects/nearest_arguments.kl"

/// What gaps.kl gives.
Array gaps_along_rows(const Scene& scene) {
  const Array zeros = packed_bits(scene, scene.values == 0);
  const Array places = counter_array(zeros.shape(), {1}, &scene.context, int32);
  const Array earlier = ufunc::accumulate("maximum", where(zeros != 0, places, -1));
  const Array later =
      flip(ufunc::accumulate("minimum", flip(where(zeros != 0, places, zeros.size())))).clone();
  Array gaps = View::fresh(int32, scene.values.shape(), &scene.context);
  const std::int64_t pack = scene.group() > 1 ? 4 : 32,
                     span = scene.group() > 1 ? pack * scene.group() : 32768;
  Builtin(scene.context, scene.name(), "ops/objects/gaps.kl", scene.group())
      .define("PACK", pack)
      .define("SPAN", span)
      .launch(divided_up(gaps.size(), span), {{gaps, Access::overwrite}, {zeros}, {earlier}, {later}},
              scene.arguments());
  return gaps;
}

/// Runs nearest.kl along the height (`place` 1) or the depth (0). Only the last pass is given a `type`.
Array extended(const Scene& scene, const Array& input, int place, const std::array<double, 3>& spacing,
               std::optional<DType> type) {
  constexpr std::int64_t branches = 8;
  const DType real = supported_type(float64, &scene.context);
  const auto& extent = scene.planes.volume.extent;
  const std::int64_t length = extent[place], inner = place == 1 ? extent[2] : extent[1] * extent[2];
  const std::int64_t slabs = input.size() / (length * inner);
  const int group = std::min(scene.group(), 64), run = group > 1 ? 1 : 16, runs = group > 1 ? 1 : 64;
  Array out = View::fresh(type.value_or(real), input.shape(), &scene.context);
  const Array answers = View::fresh(int32, {slabs, divided_up(length, branches) + 1, inner}, &scene.context);
  Builtin kernel(scene.context, scene.name(), "ops/objects/nearest.kl", group);
  kernel.define("In", input.dtype()).define("Out", out.dtype()).define("Real", real);
  kernel.define("FROM_GAPS", input.dtype() == int32).define("IS_LAST", type.has_value());
  kernel.define("BRANCHES", branches).define("RUN", run).define("RUNS", runs);
  const auto launch = [&](std::int64_t stride) {
    const NearestArguments arguments{
        length,
        inner,
        stride,
        stride > 0 ? divided_up(length, stride * branches) : std::min<std::int64_t>(length, 2),
        divided_up(inner, std::int64_t{group} * run * runs),
        bits_of(nearest(spacing[place], real), real),
        bits_of(nearest(spacing[2], real), real)};
    const Access access = stride > 0 ? Access::write : Access::overwrite;
    kernel.launch(slabs * arguments.sections * arguments.blocks, {{out, access}, {answers, access}, {input}},
                  arguments);
  };
  launch(0);
  if (length <= 2) return out;
  std::int64_t stride = 1;
  while (stride * branches < length) stride *= branches;
  for (; stride > 0; stride /= branches) launch(stride);
  return out;
}

}  // namespace

Array distance(const Array& mask, const DistanceOptions& options) {
  const Scene scene(mask, "image.distance", options.axes, 1);
  const DType asked = options.dtype.value_or(float64);
  const DType type =
      supported_type(resolve_type(asked, Precision::automatic, &scene.context), &scene.context);
  if (type != float32 && type != float64)
    fail("image.distance: `dtype` is float32 or float64, not {}", type.name());
  std::array<double, 3> spacing{1, 1, 1};
  std::ranges::copy(scene.spacing(options.spacing), spacing.begin() + scene.planes.place_of(0));
  if (mask.size() == 0) return scene.deliver_measured(scene.values.astype(type));
  if (std::ranges::max(scene.planes.volume.extent) > INT32_MAX || mask.size() / 32 >= INT32_MAX)
    fail("image.distance: shape {} is past the limit of 2^31 pixels a side, or 2^36 in all",
         shape_text(mask.shape()));

  const bool is_volume = scene.planes.rank == 3;
  return scene.needing(static_cast<double>(type.size()) + (is_volume ? 9 : 5), [&] {
    Array result = gaps_along_rows(scene);
    if (is_volume) result = extended(scene, result, 1, spacing, {});
    return scene.deliver_measured(extended(scene, result, is_volume ? 0 : 1, spacing, type));
  });
}

}  // namespace kernlink::image
