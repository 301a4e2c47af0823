// The median and percentile filters.
#include <cmath>
#include <map>
#include <mutex>

#include "ops/compose.hpp"
#include "ops/image/in_pieces.hpp"
#include "ops/image/network.hpp"
#include "ops/image/window.hpp"

namespace kernlink::image {
namespace {

#include "ops/image/rank_tiles_arguments.kl"

/// A larger network takes too long to compile.
constexpr std::int64_t most_network_taps = 81;
constexpr std::int64_t most_rank_taps = 1 << 24;

/// Working a network out takes longer than a GPU takes over an image.
const std::string& network_for(const std::vector<std::array<int, 3>>& taps, int rank, int down) {
  static std::mutex mutex;
  static std::map<std::tuple<std::vector<std::array<int, 3>>, int, int>, std::string> known;
  const std::lock_guard lock(mutex);
  std::string& text = known[{taps, rank, down}];
  if (text.empty()) text = selection_network(taps, rank, down);
  return text;
}

/// None if the taps are too many, or lie too far apart.
std::optional<Array> ranked_by_network(const Job& job, const Subject& own, const Stencil& mask,
                                       std::int64_t count, std::int64_t rank) {
  if (count > most_network_taps) return {};
  const Planes planes(own, mask.axes, true);
  const Volume volume = with_taps(planes, mask);
  const DType type = job.sum;
  const int group = std::min(job.context.work_shape().group, 128), down = count <= 27 ? 8 : 4;
  const std::array<std::int64_t, 2> tile{group > 1 ? 16 : 32, group > 1 ? group : 1024 / type.size()};
  const std::int64_t staged =
      volume.taps[0] * (tile[0] + volume.taps[1] - 1) * (tile[1] + (volume.taps[2] - 1) * volume.channels);
  if (group > 1 ? staged * std::max<std::int64_t>(type.size(), 4) > 32 << 10
                : staged * type.size() > 192 << 10)
    return {};

  WindowKernel filter(job, "ops/image/rank_network.kl", group, volume, type, type, tile,
                      {volume.taps[1], volume.taps[2]});
  filter.kernel.define("IS_FLOAT", type.is_floating()).define("PLANES", volume.taps[0]).define("DOWN", down);
  filter.kernel.spell("NETWORK", network_for(taps_that_count(volume, mask), static_cast<int>(rank), down));
  const Array target = View::fresh(type, planes.shape(), &job.context);
  filter.launch(target, addressable(job.context, planes.arranged(as_type(own.samples, type))));
  return planes.restored(target);
}

/// rank_tiles.kl's `offsets` and `covered`. It sets the counts of taps in `arguments`.
std::pair<Array, Array> window_tables(Context& context, const Volume& volume, const Stencil& mask,
                                      RankArguments& arguments) {
  const int pitch = arguments.inputs[2];
  std::vector<std::int32_t> offsets;
  std::vector<std::uint8_t> covered(arguments.count + 1);
  for (const auto [z, y, x] : taps_that_count(volume, mask)) {
    offsets.push_back((z * arguments.inputs[1] + y) * pitch + x);
    covered[offsets.back()] = 1;
  }
  arguments.taps = static_cast<std::int32_t>(offsets.size());
  const auto is_covered = [&](int at) { return at >= 0 && at < arguments.count && covered[at] != 0; };
  for (int tap = 0; tap < arguments.taps; ++tap) {
    if (!is_covered(offsets[tap] + pitch)) offsets.push_back(offsets[tap]);
  }
  arguments.gained = static_cast<std::int32_t>(offsets.size()) - arguments.taps;
  for (int tap = 0; tap < arguments.taps; ++tap) {
    if (!is_covered(offsets[tap] - pitch)) offsets.push_back(offsets[tap] - pitch);
  }
  return {load(offsets, {.device = context.device()}), load(covered, {.device = context.device()})};
}

Array ranked_by_tiles(const Job& job, const Subject& own, const Stencil& mask, std::int64_t rank) {
  Context& context = job.context;
  const Planes planes(own, mask.axes);
  Volume volume = with_taps(planes, mask);
  // The window moves down, so a line is taken as a column.
  if (planes.rank == 1) {
    volume.pages = volume.extent[1];
    for (auto* each : {&volume.extent, &volume.taps, &volume.before}) (*each)[1] = (*each)[2];
    volume.extent[2] = volume.taps[2] = 1, volume.before[2] = 0;
  }
  const DType type = job.sum;
  const bool is_gpu = context.work_shape().group > 1, is_deep = volume.taps[0] > 1;
  RankArguments arguments{filter_arguments(job, volume, type, Finish::of(type)).grid};
  // Larger tiles have less halo to sort, and longer walks.
  const std::array<std::int64_t, 3> sides{is_deep ? std::max<std::int64_t>(volume.taps[0], 4) : 1,
                                          rounded_up(volume.taps[1] * (is_deep ? 1 : 2), is_deep ? 16 : 32),
                                          rounded_up(volume.taps[2] * (is_deep ? 1 : 2), 32)};
  std::int64_t count = 1, tiles = volume.pages;
  for (int axis = 0; axis < 3; ++axis) {
    arguments.outputs[axis] = static_cast<std::int32_t>(std::min(sides[axis], volume.extent[axis]));
    arguments.inputs[axis] = static_cast<std::int32_t>(arguments.outputs[axis] + volume.taps[axis] - 1);
    arguments.grid.tiles[axis] = static_cast<std::uint32_t>(divided_up(volume.extent[axis], sides[axis]));
    count *= arguments.inputs[axis], tiles *= arguments.grid.tiles[axis];
  }
  if (count > 1 << 30) fail("{}: a window of shape {} is too large", job.name, shape_text(mask.taps));
  const int block = is_gpu ? 8 : 32;
  arguments.count = static_cast<std::int32_t>(count);
  arguments.room = static_cast<std::int32_t>(rounded_up(count, block));
  arguments.rank = static_cast<std::int32_t>(rank);
  const auto [offsets, covered] = window_tables(context, volume, mask, arguments);

  const auto kernel_for = [&](bool gathers, int group) {
    return Builtin(context, job.name, "ops/image/rank_tiles.kl", group)
        .define("In", type)
        .define("Staged", type)
        .define("CHANNELS", 1)
        .define("GATHERS", gathers);
  };
  const DType rank_type = arguments.room <= UINT16_MAX ? uint16 : uint32;
  const int lanes = std::clamp(
      static_cast<int>(rounded_up(std::int64_t{arguments.outputs[0]} * arguments.outputs[2], 32)), 32, 128);
  const Builtin gather = kernel_for(true, context.work_shape().group);
  Builtin filter = kernel_for(false, std::min(context.work_shape().group, lanes));
  filter.define("Rank", rank_type).define("BLOCK", block);
  filter.define("IS_RECTANGLE", !is_deep && arguments.taps == std::ssize(mask.weights) &&
                                    std::max(arguments.inputs[1], arguments.inputs[2]) < 1 << 15);

  const Array input = addressable(context, planes.arranged(as_type(own.samples, type)));
  const Array target = View::fresh(type, planes.shape(), &context);
  // A CPU's batch stays in its cache.
  const std::int64_t batch_elements =
      std::min<std::int64_t>(is_gpu ? 1 << 26 : context.info().compute_units << 18, context.limit() / 256);
  const std::int64_t batch =
      divided_up(tiles, divided_up(tiles, std::max<std::int64_t>(batch_elements / count, 1)));
  for (; arguments.first < tiles; arguments.first += batch) {
    const std::int64_t groups = std::min(batch, tiles - arguments.first);
    const Array gathered = View::fresh(type, {groups, count}, &context);
    gather.launch(groups, {{gathered, Access::overwrite}, {input}}, arguments);
    const Array order = argsort(gathered).astype(int32);
    filter.launch(groups,
                  {{target, arguments.first == 0 ? Access::overwrite : Access::write},
                   {View::fresh(rank_type, {groups, arguments.room + 32}, &context), Access::overwrite},
                   {View::fresh(uint32, {groups, arguments.room}, &context), Access::overwrite},
                   {gathered},
                   {order},
                   {offsets},
                   {covered}},
                  arguments);
  }
  return planes.restored(target);
}

Stencil window_of(const Subject& own, const PerAxis* radius, const MorphologyOptions& options) {
  if ((radius != nullptr) == options.mask.has_value())
    fail("{}: give either a radius or a mask", own.operation);
  const std::vector<int> axes = axes_for_rank(
      own, options.axes, radius != nullptr ? static_cast<int>(radius->values.size()) : options.mask->ndim());
  Shape taps = radius != nullptr ? own.radii(*radius, axes.size()) : options.mask->shape();
  double count = 1;
  for (std::int64_t& side : taps)
    count *= static_cast<double>(side = radius != nullptr ? 2 * side + 1 : side);
  if (count > most_rank_taps)
    fail("{}: a window of shape {} is past the limit of {} values", own.operation, shape_text(taps),
         most_rank_taps);
  if (radius == nullptr) return Stencil::of(*options.mask, axes, false, own.operation, "the mask");
  Stencil whole{.axes = axes, .weights = std::vector<double>(element_count(taps), 1)};
  std::ranges::sort(whole.axes);
  for (const int axis : whole.axes) {
    whole.taps.push_back(taps[std::ranges::find(axes, axis) - axes.begin()]);
    whole.before.push_back(whole.taps.back() / 2);
  }
  return whole;
}

Array ranked(std::string_view name, const Array& image, double percentile, const PerAxis* radius,
             const MorphologyOptions& options) {
  const Subject own(image, name);
  own.require_fits(options.padding);
  if (!(std::abs(percentile) <= 100))
    fail("{}: the percentile is from -100 to 100, not {}", name, percentile);
  const Stencil mask = window_of(own, radius, options);
  const std::int64_t count = std::ssize(mask.weights) - std::ranges::count(mask.weights, 0);
  if (count == 0) fail("{}: the mask is all zero, so it covers nothing", name);
  if (percentile < 0) percentile += 100;
  const std::int64_t rank =
      std::min(static_cast<std::int64_t>(static_cast<double>(count) * percentile / 100), count - 1);
  if (own.samples.size() == 0) return own.deliver(own.samples, options.out);

  const DType given = own.dtype.component(), type = given == bool_ ? uint8 : working_type_of(given);
  const Job job{own.context(), name, Combine::minimum, type, options.padding.mode(), options.padding.value()};
  const auto filter = [&](const Subject& subject, const std::optional<Array>& /*out*/) {
    const std::optional<Array> result = ranked_by_network(job, subject, mask, count, rank);
    return as_type(result ? *result : ranked_by_tiles(job, subject, mask, rank), given);
  };
  Shape reach(own.samples.ndim());
  add_reach(reach, {}, mask);
  return own.deliver(filter_all(own, reach, options.padding.mode(), given, options.out, filter), options.out);
}

}  // namespace

Array median(const Array& image, const PerAxis& radius, const MorphologyOptions& options) {
  return ranked("image.median", image, 50, &radius, options);
}
Array median(const Array& image, const MorphologyOptions& options) {
  return ranked("image.median", image, 50, nullptr, options);
}
Array percentile_filter(const Array& image, double percentile, const PerAxis& radius,
                        const MorphologyOptions& options) {
  return ranked("image.percentile_filter", image, percentile, &radius, options);
}
Array percentile_filter(const Array& image, double percentile, const MorphologyOptions& options) {
  return ranked("image.percentile_filter", image, percentile, nullptr, options);
}

}  // namespace kernlink::image
