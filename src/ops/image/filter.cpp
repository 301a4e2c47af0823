#include "ops/image/filter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink::image {
namespace {

bool rounds(const Job& job, const Finish& finish) {
  return !finish.type.is_floating() && (job.sum.is_floating() || finish.scale != 1);
}

/// The float in which a sum is scaled and rounded.
DType real_for(const Job& job, const Finish& finish) {
  if (job.sum.is_floating()) return job.sum;
  return fits_float32(finish.type) || !job.context.info().float64 ? float32 : float64;
}

}  // namespace

Stencil Stencil::of(const Array& kernel, const std::vector<int>& axes, bool mirrored,
                    std::string_view operation, std::string_view what) {
  const View& view = View::of(kernel, operation);
  if (view.shape.size() != axes.size()) {
    fail("{}: {} has shape {}, but {} {} filtered; give it an axis for each, or say which with `axes`",
         operation, what, shape_text(view.shape), axes.size(), axes.size() == 1 ? "axis is" : "axes are");
  }
  if (view.size == 0 || view.dtype.is_complex() || view.dtype.width() > 1) {
    fail("{}: {} must hold real numbers, but is {} of shape {}", operation, what, view.dtype.name(),
         shape_text(view.shape));
  }
  std::vector<int> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int index) { return axes[index]; });
  Stencil stencil{.weights = transpose(kernel, order).get<double>()};
  if (mirrored) std::ranges::reverse(stencil.weights);
  for (const int index : order) {
    const std::int64_t taps = view.shape[index];
    stencil.axes.push_back(axes[index]);
    stencil.taps.push_back(taps);
    stencil.before.push_back(mirrored ? taps - 1 - taps / 2 : taps / 2);
  }
  return stencil;
}

void add_reach(Shape& reach, const std::vector<Pass>& passes, const std::optional<Stencil>& stencil) {
  const auto add = [&](int axis, std::int64_t taps, std::int64_t before) {
    reach[axis] += std::max(before, taps - 1 - before);
  };
  for (const Pass& pass : passes) add(pass.axis, pass.taps, pass.before);
  for (std::size_t index = 0; stencil && index < stencil->axes.size(); ++index)
    add(stencil->axes[index], stencil->taps[index], stencil->before[index]);
}

FilterArguments filter_arguments(const Job& job, const Volume& volume, DType staged, const Finish& finish) {
  FilterArguments arguments{.grid = {.tiles = {1, 1, 1},
                                     .padding = static_cast<std::int32_t>(job.padding),
                                     .fill = bits_of(job.fill, staged)}};
  std::ranges::copy(volume.extent, arguments.grid.extent);
  std::ranges::copy(volume.before, arguments.grid.before);
  std::ranges::copy(volume.taps, arguments.grid.taps);
  double identity = 0;
  if (job.combine == Combine::minimum) identity = INFINITY;
  if (job.combine == Combine::maximum) identity = -INFINITY;
  arguments.start = bits_of(nearest(identity, job.sum), job.sum);
  const DType real = real_for(job, finish);
  // Rounded down, since the largest integer of a type may round up to a float that it cannot hold.
  const double spacing =
      std::ldexp(1.0, std::ilogb(std::max(finish.high, 1.0)) - (real == float32 ? 23 : 52));
  arguments.scale = bits_of(finish.scale, real);
  arguments.low = bits_of(finish.low, real);
  arguments.high = bits_of(spacing > 1 ? std::ceil(finish.high / spacing - 1) * spacing : finish.high, real);
  return arguments;
}

Builtin filter_kernel(const Job& job, std::string_view file, int group, const Volume& volume, DType input,
                      DType staged, const Finish& finish) {
  Builtin kernel(job.context, job.name, file, group);
  kernel.define("In", input).define("Staged", staged).define("Sum", job.sum).define("Out", finish.type);
  kernel.define("Real", real_for(job, finish))
      .define("SCALES", finish.scale != 1)
      .define("ROUNDS", rounds(job, finish));
  kernel.define("OPERATOR", static_cast<int>(job.combine)).define("CHANNELS", volume.channels);
  return kernel;
}

}  // namespace kernlink::image
