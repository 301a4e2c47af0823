// Convolution by the FFT of overlapping tiles, a batch at a time, so that it needs little memory.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/shape.hpp"
#include "kernlink/create.hpp"
#include "kernlink/functions.hpp"
#include "ops/fourier/transform.hpp"
#include "ops/image/filter.hpp"

namespace kernlink::image {
namespace {

/// The power of two that covers an axis with the least work. Past `most`, a transform needs more passes.
std::int64_t side_for(std::int64_t extent, std::int64_t taps, std::int64_t most) {
  if (taps == 1) return 1;
  const auto least = power_at_least(std::max<std::int64_t>(taps, 16));
  const auto work = [&](std::int64_t side) {
    return static_cast<double>(divided_up(extent, side - taps + 1) * side) * (8 + std::log2(side));
  };
  std::int64_t best = least;
  for (std::int64_t side = 2 * least; side <= std::max(most, 2 * least); side *= 2) {
    if (work(side) < work(best)) best = side;
  }
  return best;
}

/// What multiplies a tile's transform to correlate it with `weights`, and to undo the two transforms' gain.
Array response_of(const Job& job, const Volume& volume, const std::vector<double>& weights,
                  const Shape& sides, const Shape& batch_of_one, DType type) {
  const Array response = zeros(batch_of_one, {.dtype = type, .device = job.context.device()});
  const auto [depth, rows, columns] = volume.taps;
  const Array taps =
      load(weights, {.dtype = job.sum, .device = job.context.device()}).reshape({depth, rows, columns});
  response.reshape(sides)
      .slice(Slice{0, depth}, Slice{0, rows}, Slice{0, columns})
      .assign(taps / element_count(sides));
  transform_each(job.context, response, true);
  return response;
}

}  // namespace

bool prefers_fft(const Job& job, std::int64_t taps, std::int64_t elements) {
  if (job.method != Method::automatic) return job.method == Method::fft && taps > 1;
  // Where the two methods' times cross, and the work that is worth loading a library and making plans for.
  const double work = static_cast<double>(taps) * static_cast<double>(elements);
  return taps > (job.context.info().gpu ? 600 : 300) && work > (job.context.info().gpu ? 2e9 : 1e9) &&
         has_fft(job.context);
}

Repair run_fft(const Job& job, const Array& input, const Volume& volume, const std::vector<double>& weights,
               const Finish& finish, const Array& target) {
  Context& context = job.context;
  const int group = context.work_shape().group;
  const auto rank = std::ranges::count_if(volume.taps, [](std::int64_t taps) { return taps > 1; });
  FilterArguments arguments = filter_arguments(job, volume, job.sum, finish);
  Shape sides(3), batch_shape{1};
  std::int64_t count = volume.pages * volume.channels;
  // A batch stays in a large GPU's second-level cache.
  const std::int64_t most = rank == 1   ? 8192
                            : rank == 2 ? 512
                                        : 64,
                     batch_bytes = std::min<std::int64_t>(16 << 20, context.limit() / 16);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sides[axis] = side_for(volume.extent[axis], volume.taps[axis], most);
    if (sides[axis] > 1) batch_shape.push_back(sides[axis]);
    const std::int64_t step = sides[axis] - volume.taps[axis] + 1,
                       tiles = divided_up(volume.extent[axis], step);
    arguments.fft.step[axis] = static_cast<std::uint32_t>(step);
    arguments.fft.tiles[axis] = static_cast<std::uint32_t>(tiles);
    count *= tiles;
  }
  const std::int64_t size = element_count(sides), pairs = divided_up(count, 2);
  if (std::max(count, size) > 1 << 30)
    fail("{}: this is too large for the FFT; use the direct method", job.name);
  arguments.fft.count = static_cast<std::uint32_t>(count);

  const DType type = job.sum == float32 ? complex64 : complex128;
  const Shape batch_of_one = batch_shape;
  const std::int64_t batches =
      divided_up(pairs, std::max<std::int64_t>(batch_bytes / (size * type.size()), 1));
  const std::int64_t batch = batch_shape[0] = divided_up(pairs, batches);
  const Array tiles = View::fresh(type, batch_shape, &context);
  const Array survey = zeros({2 * batches * batch}, {.dtype = uint32, .device = context.device()});

  // Neighbouring lanes take neighbouring columns, unless only a row is long enough to hold a cell.
  const auto* walk = std::ranges::max_element(
      volume.taps, {}, [](std::int64_t taps) { return std::min<std::int64_t>(taps, 15); });
  const std::int64_t cell = power_at_most(std::min<std::int64_t>((*walk + 1) / 2, 8));
  const std::int64_t span = std::max(group, 256), groups = batch * divided_up(size / cell, span);
  const auto kernel_for = [&](bool scatters) {
    Builtin kernel =
        filter_kernel(job, "ops/image/overlap_save.kl", group, volume, input.dtype(), job.sum, finish);
    kernel.define("Complex", type).define("SCATTERS", scatters).define("SPAN", span);
    kernel.define("SIDE_0", sides[0]).define("SIDE_1", sides[1]).define("SIDE_2", sides[2]);
    return kernel.define("WALK", walk - volume.taps.begin()).define("CELL", cell).compile_ahead();
  };
  const Builtin gather = kernel_for(false), scatter = kernel_for(true);
  const Array response = response_of(job, volume, weights, sides, batch_of_one, type);
  for (std::int64_t index = 0; index < batches; ++index) {
    arguments.fft.first = static_cast<std::uint32_t>(2 * batch * index);
    gather.launch(groups, {{tiles, Access::overwrite}, {input}, {survey, Access::write}}, arguments);
    transform_each(context, tiles, false);
    tiles *= response;
    transform_each(context, tiles, true);
    scatter.launch(groups, {{target, index == 0 ? Access::overwrite : Access::write}, {tiles}}, arguments);
  }
  return {survey, arguments.fft};
}

}  // namespace kernlink::image
