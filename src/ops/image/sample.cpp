// Sampling by any filter and in any rank. warp.kl and resize.kl are quicker for what they can do.
#include "ops/image/sample.hpp"

#include <cmath>
#include <numbers>

#include "base/convert.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/linear.hpp"
#include "ops/image/planes.hpp"
#include "ops/image/resample.hpp"

namespace kernlink::image {
namespace {

#include "ops/image/sample_arguments.kl"

/// How far the filter reaches that turns values into a spline's coefficients, to the accuracy of `real`.
std::int64_t spline_reach(DType real) { return real == float32 ? 12 : 28; }

/// The coefficients of the cubic B-spline through the samples, in `real`, with `margin` more on each side.
Array spline_of(const Subject& own, const std::vector<int>& axes, const Padding& padding, std::int64_t margin,
                DType real) {
  const std::int64_t reach = spline_reach(real);
  std::vector<double> weights;
  double total = 0;
  for (std::int64_t tap = -reach; tap <= reach; ++tap)
    total += weights.emplace_back(std::pow(std::numbers::sqrt3 - 2, std::abs(tap)));
  for (double& weight : weights) weight /= total;
  std::vector<PadWidth> widths(own.samples.ndim(), 0);
  std::vector<Pass> passes;
  for (const int axis : axes) {
    widths[axis] = margin;
    passes.push_back({axis, 2 * reach + 1, reach, weights});
  }
  const Array samples = margin > 0 ? padded(own.samples, widths, padding) : own.samples;
  return filtered_by(Subject(samples, own.operation), std::move(passes), padding, real);
}

Array sampled_plainly(const Subject& own, const std::vector<int>& axes,
                      const std::variant<SpaceMatrix, Array>& places, const Shape& size, Sampling sampling,
                      const Padding& padding) {
  Context& context = own.context();
  const DType real = floats_for(own), wide = supported_type(float64, &context);
  // A periodic padding goes on as it is in the coefficients. The others take some pixels to settle.
  const bool settles = padding.mode() == Padding::Mode::edge || padding.mode() == Padding::Mode::constant;
  const std::int64_t margin = sampling == Sampling::cubic && settles ? spline_reach(real) : 0;
  const Subject source(
      sampling == Sampling::cubic ? spline_of(own, axes, padding, margin, real) : own.samples, own.operation);
  const Planes planes(source, axes, true);
  const Array input =
      addressable(context, planes.arranged(as_type(source.samples, working_type_of(source.dtype))));
  Volume volume = planes.volume;
  std::fill(volume.before.begin() + planes.place_of(0), volume.before.end(), margin);

  const Job job{context,        own.operation,
                Combine::sum,   sampling == Sampling::nearest ? input.dtype() : real,
                padding.mode(), padding.value()};
  const Finish finish = resampled_finish(own);
  SampleArguments arguments{filter_arguments(job, volume, job.sum, finish)};
  const std::int64_t columns = size.empty() ? 1 : size.back(), rows = size.size() < 2 ? 1 : size.end()[-2];
  const std::array extent{element_count(size) / (rows * columns), rows, columns};
  std::ranges::copy(extent, arguments.extent);
  const auto* matrix = std::get_if<SpaceMatrix>(&places);
  for (int at = 0; matrix != nullptr && at < 16; ++at)
    arguments.matrix[at / 4][at % 4] = bits_of(nearest((*matrix)[at / 4][at % 4], wide), wide);
  const Array coordinates = matrix != nullptr ? input : addressable(context, std::get<Array>(places));

  const int group = context.work_shape().group;
  const std::int64_t tile_rows = rows >= 8 ? 32 : 1, tile_columns = rows < 8 ? 1024 : group > 1 ? 32 : 64;
  const std::array counts{extent[0], divided_up(rows, tile_rows), divided_up(columns, tile_columns)};
  std::ranges::copy(counts, arguments.filter.grid.tiles);
  const bool keeps_channels = planes.keeps_channels();
  Shape shape = planes.shape();
  const auto first = shape.erase(shape.end() - planes.rank - (keeps_channels ? 1 : 0),
                                 shape.end() - (keeps_channels ? 1 : 0));
  shape.insert(first, size.begin(), size.end());
  const Array target = View::fresh(finish.type, shape, &context);
  filter_kernel(job, "ops/image/sample.kl", group, volume, input.dtype(), job.sum, finish)
      .define("AXES", planes.rank)
      .define("TAPS", std::max(2 * static_cast<int>(sampling), 1))
      .define("BY_MATRIX", matrix != nullptr)
      .define("IS_PERSPECTIVE", matrix != nullptr && matrix->back() != std::array{0.0, 0.0, 0.0, 1.0})
      .define("Place", wide)
      .define("Coordinate", coordinates.dtype())
      .define("TILE_ROWS", tile_rows)
      .define("TILE_COLUMNS", tile_columns)
      .define("RUN", group > 1 ? 1 : 64)
      .launch(volume.pages * counts[0] * counts[1] * counts[2],
              {{target, Access::overwrite}, {input}, {coordinates}}, arguments);
  return as_type(std::ssize(size) == planes.rank ? planes.restored(target) : target, own.dtype.component());
}

double cubic_weight(double way) {
  return way < 1 ? 2.0 / 3 + way * way * (way / 2 - 1) : std::pow(std::max(2 - way, 0.0), 3) / 6;
}

double lanczos_weight(double way) {
  const double angle = std::numbers::pi * way;
  if (way >= 3) return 0;
  return way == 0 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

/// `values`, which are floats, with `length` entries along `axis`.
Array resized_along(Array values, int axis, std::int64_t length, Sampling sampling,
                    std::string_view operation) {
  const std::int64_t from = values.shape()[axis];
  const double step = static_cast<double>(from) / static_cast<double>(length);
  const bool is_cubic = sampling == Sampling::cubic;
  // What shrinks is blurred: by a Gaussian before a spline, as in scikit-image, or by a wider window, as in
  // Pillow.
  const double stretch = is_cubic ? 1 : std::max(step, 1.0), reach = is_cubic ? 2 : 3 * stretch;
  const std::int64_t margin = is_cubic ? 2 : 0, taps = 2 * static_cast<std::int64_t>(std::ceil(reach));
  if (is_cubic) {
    if (step > 1)
      values = filtered_by(Subject(values, operation), {gaussian_pass(axis, (step - 1) / 2)}, "edge",
                           values.dtype());
    values = spline_of(Subject(values, operation), {axis}, "edge", margin, values.dtype());
  }
  std::vector<std::int64_t> places;
  std::vector<double> weights;
  for (std::int64_t index = 0; index < length; ++index) {
    const double centre = (static_cast<double>(index) + 0.5) * step - 0.5;
    const std::int64_t first = static_cast<std::int64_t>(std::floor(centre)) - taps / 2 + 1;
    double total = 0;
    for (std::int64_t place = first; place < first + taps; ++place) {
      const double way = std::abs(static_cast<double>(place) - centre) / stretch;
      places.push_back(std::clamp<std::int64_t>(place + margin, 0, from + 2 * margin - 1));
      const bool exists = places.back() == place + margin;
      total += weights.emplace_back(!exists ? 0 : is_cubic ? cubic_weight(way) : lanczos_weight(way));
    }
    for (double& weight : std::span(weights).last(taps)) weight /= total;
  }
  // Each tap is one more entry along a new first axis.
  Shape tap_shape(values.ndim() + 1, 1);
  tap_shape[0] = taps, tap_shape[axis + 1] = length;
  const auto by_tap = [&](const auto& numbers, DType type) {
    const Array table =
        transpose(load(numbers, {.device = values.device()}).reshape({length, taps})).astype(type);
    evaluate(table);
    return table.reshape(tap_shape);
  };
  evaluate(values);
  const Array taken = along_axis(expand_dims(values, {0}), by_tap(places, int64), axis + 1, operation).read();
  return sum(taken * by_tap(weights, values.dtype()), {0});
}

}  // namespace

Sampling sampling_named(const Subject& own, std::string_view filter) {
  return static_cast<Sampling>(choice_of(filter, {"nearest", "linear", "cubic", "lanczos"},
                                         fmt::format("{}: `filter`", own.operation)));
}

Array sampled(const Subject& own, const std::vector<int>& axes,
              const std::variant<SpaceMatrix, Array>& places, const Shape& size, Sampling sampling,
              const Padding& padding) {
  own.require_fits(padding);
  const auto mix = [&](const Subject& subject) {
    return sampled_plainly(subject, axes, places, size, sampling, padding);
  };
  return sampling != Sampling::nearest && mixes_alpha(own, axes)
             ? weighed_by_alpha(own, padding, own.finish(), 1, mix)
             : mix(own);
}

Array resized_smoothly(const Subject& own, const std::vector<int>& axes, const Shape& shape,
                       Sampling sampling) {
  const auto mix = [&](const Subject& subject) {
    Array values = subject.samples.astype(floats_for(subject));
    std::vector<int> order = axes;
    // What shrinks most goes first.
    std::ranges::stable_sort(order, {}, [&](int axis) {
      return static_cast<double>(shape[axis]) / static_cast<double>(values.shape()[axis]);
    });
    for (const int axis : order) {
      if (shape[axis] != values.shape()[axis])
        values = resized_along(values, axis, shape[axis], sampling, own.operation);
    }
    return values;
  };
  return mixes_alpha(own, axes) ? weighed_by_alpha(own, {}, own.finish(), 1, mix)
                                : finished(mix(own), own.finish());
}

}  // namespace kernlink::image
