// Chooses the launches of a filter that is a pass along each axis.
#include <algorithm>
#include <numeric>

#include "base/convert.hpp"
#include "base/shape.hpp"
#include "ops/image/tiles.hpp"

namespace kernlink::image {
namespace {

/// With more values than this between its taps, a pass goes down columns.
constexpr std::int64_t most_channels = 8;

std::int64_t product(const Shape& shape, int first, int end) {
  return std::accumulate(shape.begin() + first, shape.begin() + end, std::int64_t{1}, std::multiplies());
}

/// The array as these two passes see it. Either may be null.
Volume volume_of(const Shape& shape, const Pass* down, const Pass* across) {
  const int rank = static_cast<int>(shape.size());
  if (across == nullptr) {
    return {.pages = product(shape, 0, down->axis),
            .extent = {1, shape[down->axis], product(shape, down->axis + 1, rank)},
            .taps = {1, down->taps, 1},
            .before = {0, down->before, 0}};
  }
  const int first_row_axis = down != nullptr ? down->axis : 0;
  return {.pages = product(shape, 0, first_row_axis),
          .extent = {1, product(shape, first_row_axis, across->axis), shape[across->axis]},
          .channels = product(shape, across->axis + 1, rank),
          .taps = {1, down != nullptr ? down->taps : 1, across->taps},
          .before = {0, down != nullptr ? down->before : 0, across->before}};
}

/// The narrowest type that holds what a pass makes of values of up to `bound`.
DType type_after(const Job& job, DType input, double bound) {
  if (job.combine != Combine::sum) return input;
  return job.sum.is_integer() && !input.is_signed_integer() && bound <= 65535 ? uint16 : job.sum;
}

/// Runs passes, the last axis first, from one array to the next.
class Sequence {
 public:
  Sequence(Job job, Array input, const Finish& finish, const Array& target)
      : job_(job),
        input_(std::move(input)),
        finish_(finish),
        target_(target),
        bound_(natural_range(input_.dtype())) {}

  /// Runs one or two of these, and says how many.
  std::size_t run(std::span<const Pass> passes) {
    const Pass& pass = passes.front();
    const Shape shape = input_.shape();
    const bool weighted = !pass.weights.empty();
    if (weighted && prefers_fft(job_, pass.taps, input_.size()))
      return run_as_stencil(pass, passes.size() == 1);
    if (pass.taps > 1 && product(shape, pass.axis + 1, input_.ndim()) <= most_channels) {
      const bool pairs = passes.size() > 1 && product(shape, passes[1].axis + 1, pass.axis) == 1;
      if (pairs && try_tiles(&passes[1], &pass, passes.size() == 2)) return 2;
      if (try_tiles(nullptr, &pass, passes.size() == 1)) return 1;
    } else if (try_tiles(&pass, nullptr, passes.size() == 1)) {
      return 1;
    }
    return weighted ? run_as_stencil(pass, passes.size() == 1) : run_long_window(pass, passes.size() == 1);
  }

 private:
  double bound_after(const Pass* pass, double bound) const {
    return pass != nullptr ? bound * static_cast<double>(pass->taps) : bound;
  }
  Finish finish_for(bool last, double bound) const {
    return last ? finish_ : Finish::of(type_after(job_, input_.dtype(), bound));
  }
  Array target_for(bool last, const Finish& finish) const {
    return last ? target_ : View::fresh(finish.type, input_.shape(), &job_.context);
  }

  /// A constant beyond the edges has been through the pass too.
  void advance(const Array& output, const Pass* pass) {
    input_ = output;
    if (pass == nullptr || job_.combine != Combine::sum) return;
    bound_ = bound_after(pass, bound_);
    double fill = 0;
    encode(job_.fill, float64, &fill);
    const double gain = pass->weights.empty() ? static_cast<double>(pass->taps)
                                              : std::reduce(pass->weights.begin(), pass->weights.end());
    job_.fill = job_.padding == Padding::Mode::constant ? nearest(fill * gain, job_.sum) : 0;
  }

  bool try_tiles(const Pass* down, const Pass* across, bool last) {
    const Volume volume = volume_of(input_.shape(), down, across);
    const bool weighted = !(down != nullptr ? down : across)->weights.empty();
    const Finish finish = finish_for(last, bound_after(down, bound_after(across, bound_)));
    const DType input = input_.dtype();
    const DType middle = weighted            ? job_.sum
                         : across != nullptr ? type_after(job_, input, bound_after(across, bound_))
                                             : input;
    const Route route{input, weighted || job_.context.work_shape().group == 1 ? middle : input, middle,
                      finish.type};
    const auto tile = separable_tile(job_, volume, route, weighted);
    if (!tile) return false;

    Builtin kernel =
        filter_kernel(job_, "ops/image/separable.kl", tile->group, volume, input, route.staged, finish);
    kernel.define("Middle", middle).define("WEIGHTED", weighted).define("SKEW", tile->skew);
    kernel.define("TAPS_DOWN", volume.taps[1]).define("TAPS_ACROSS", volume.taps[2]);
    kernel.define("ACROSS", tile->across).define("ACROSS_RUN", tile->across_run);
    kernel.define("LINE_ROWS", tile->line_rows).define("LINE_PITCH", tile->line_pitch);
    FilterArguments arguments = filter_arguments(job_, volume, route.staged, finish);
    const std::int64_t groups = tile->configure(kernel, arguments, volume, input, finish.type);
    if (weighted) {
      std::vector<double> weights = down != nullptr ? down->weights : std::vector{1.0};
      if (across != nullptr) weights.insert(weights.end(), across->weights.begin(), across->weights.end());
      kernel.table(converted(weights, job_.sum, job_.name), ir::room_beside_call);
    }
    const Array output = target_for(last, finish);
    kernel.record(groups, output, input_, arguments, tile->fused(volume, 1));
    for (const Pass* pass : {across, down}) advance(output, pass);
    return true;
  }

  std::size_t run_as_stencil(const Pass& pass, bool last) {
    const Finish finish = finish_for(last, INFINITY);
    const Array output = target_for(last, finish);
    run_stencil(job_, input_, {{pass.axis}, {pass.taps}, {pass.before}, pass.weights}, finish, output);
    advance(output, &pass);
    return 1;
  }

  std::size_t run_long_window(const Pass& pass, bool last) {
    Volume volume = volume_of(input_.shape(), &pass, nullptr);
    const std::int64_t extent = volume.extent[1];
    // Past the image's own length, a window only meets whole periods of the padding again.
    const std::int64_t period = job_.padding == Padding::Mode::wrap        ? extent
                                : job_.padding == Padding::Mode::symmetric ? 2 * extent
                                : job_.padding == Padding::Mode::reflect
                                    ? std::max<std::int64_t>(2 * extent - 2, 1)
                                    : 1;
    const std::int64_t repeats =
        job_.combine == Combine::sum ? std::max<std::int64_t>(pass.before - extent, 0) / period : 0;
    volume.before[1] -= repeats * period;
    volume.taps[1] -= 2 * repeats * period;
    volume.extent[0] = volume.pages;

    const Finish finish = Finish::of(job_.combine == Combine::sum ? job_.sum : input_.dtype());
    const bool finishes = last && finish.type == finish_.type && finish_.scale == 1;
    const int group = std::min(job_.context.work_shape().group, 64),
              run = group > 1 || volume.extent[2] == 1 ? 1 : 256;
    FilterArguments arguments = filter_arguments(job_, volume, input_.dtype(), finish);
    arguments.grid.tiles[1] = static_cast<std::uint32_t>(divided_up(extent, volume.taps[1]));
    arguments.period = repeats > 0 ? period : 0;
    arguments.repeats = repeats;
    const Array output = target_for(finishes, finish);
    filter_kernel(job_, "ops/image/long_window.kl", group, volume, input_.dtype(), input_.dtype(), finish)
        .define("Running", job_.combine == Combine::sum && job_.sum == float32
                               ? supported_type(float64, &job_.context)
                               : job_.sum)
        .define("RUN", run)
        .launch(divided_up(volume.pages * arguments.grid.tiles[1] * divided_up(volume.extent[2], run), group),
                {{output, Access::overwrite}, {input_}}, arguments);
    advance(output, &pass);
    if (last && !finishes) {
      const DType real =
          output.dtype().is_floating() ? output.dtype() : supported_type(float64, &job_.context);
      target_.assign(finished(finish_.scale == 1 ? output : output.astype(real) * finish_.scale, finish_));
    }
    return 1;
  }

  Job job_;
  Array input_;
  const Finish finish_;
  const Array target_;
  /// No magnitude in `input_` is larger, where it holds integers.
  double bound_;
};

}  // namespace

void run_separable(Job job, Array input, std::vector<Pass> passes, const Finish& finish,
                   const Array& target) {
  const bool weighted = !passes.front().weights.empty();
  const auto does_nothing = [](const Pass& pass) {
    return pass.taps == 1 && (pass.weights.empty() || pass.weights[0] == 1);
  };
  std::erase_if(passes, does_nothing);
  // The values may still need converting.
  if (passes.empty()) passes.push_back({0, 1, 0, std::vector<double>(weighted ? 1 : 0, 1)});
  std::ranges::sort(passes, std::greater(), &Pass::axis);
  Sequence sequence(job, std::move(input), finish, target);
  for (std::span<const Pass> rest = passes; !rest.empty();) rest = rest.subspan(sequence.run(rest));
}

}  // namespace kernlink::image
