#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "kernlink/create.hpp"
#include "ops/axes.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/resample.hpp"
#include "ops/image/sample.hpp"

namespace kernlink::image {
namespace {

#include "ops/image/resize_arguments.kl"

/// Places are whole numbers of a common fraction of a pixel, so that no rounding picks an input.
template <class Wide>
void add_spans_in(Span* spans, std::int64_t from, std::int64_t to, const Resampling& pass) {
  const bool is_float32 = pass.job.sum == float32;
  const auto share = [&](Wide part, std::int64_t whole) -> std::int64_t {
    const double value = static_cast<double>(part) / static_cast<double>(whole);
    if (is_float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return std::bit_cast<std::int64_t>(value);
  };
  for (std::int64_t index = 0; index < to; ++index) {
    const Wide start = Wide{index} * from, end = start + from;
    if (!pass.linear) {
      spans[index] = {static_cast<std::int64_t>((start + end) / (Wide{2} * to)), 1};
    } else if (to < from) {
      const auto first = static_cast<std::int64_t>(start / to),
                 last = static_cast<std::int64_t>((end - 1) / to);
      spans[index] = {first, last - first + 1, share(Wide{first + 1} * to - start, from), share(to, from),
                      share(end - Wide{last} * to, from)};
    } else {
      const Wide pixel = Wide{2} * to, centre = std::clamp<Wide>(start + end - to, 0, pixel * (from - 1));
      const Wide past = centre % pixel;
      spans[index] = {static_cast<std::int64_t>(centre / pixel), past == 0 ? 1 : 2,
                      share(pixel - past, 2 * to), 0, share(past, 2 * to)};
    }
  }
}

/// Dividing integers of 128 bits would take longer than a GPU takes over the pixels.
void add_spans(Span* spans, std::int64_t from, std::int64_t to, const Resampling& pass) {
  __extension__ using Widest = __int128;
  (from < INT64_MAX / 4 / to ? add_spans_in<std::int64_t> : add_spans_in<Widest>)(spans, from, to, pass);
}

/// Gives `axis`, and with `both` the one before it, their extents in `shape`. Only the last pass rounds.
Array resize_pass(const Subject& own, const Array& samples, int axis, bool both, const Shape& shape,
                  bool linear, const std::optional<Array>& out) {
  Resampling pass(own, samples, axis, !both, linear);
  // Weighing in each pass comes to the same as weighing once.
  if (linear && mixes_alpha(own, {axis})) pass.weighed_channels = shape.back();
  Shape next = samples.shape();
  next[axis] = shape[axis];
  if (both) next[axis - 1] = shape[axis - 1];
  const std::int64_t rows = both ? next[axis - 1] : pass.volume.extent[1], columns = next[axis];
  if (linear && pass.volume.extent[2] > 256 * columns)
    pass.job.sum = supported_type(float64, &pass.job.context);
  const Finish finish = next == shape ? resampled_finish(own) : Finish::of(pass.job.sum);
  const Array target = own.target(finish.type, next == shape ? out : std::nullopt, pass.input, next);

  HostArray spans(int64, {columns + (both ? rows : 0), sizeof(Span) / sizeof(std::int64_t)});
  add_spans(static_cast<Span*>(spans.data()), pass.volume.extent[2], columns, pass);
  if (both) add_spans(static_cast<Span*>(spans.data()) + columns, pass.volume.extent[1], rows, pass);
  const bool is_gpu = pass.job.context.work_shape().group > 1;
  const int tile_rows = is_gpu ? 8 : 128, tile_columns = is_gpu ? 256 : 1024;
  const std::int64_t down = divided_up(rows, tile_rows),
                     across = divided_up(columns * pass.depth, tile_columns);
  pass.kernel("ops/image/resize.kl", finish, tile_rows, tile_columns)
      .define("ROWS_CHANGE", both)
      .launch(pass.volume.pages * down * across,
              {{pass.input},
               {target, Access::overwrite},
               {load(std::move(spans), {.device = pass.job.context.device()})}},
              ResizeArguments{pass.arguments(finish, down, across), rows, columns, pass.depth});
  return target;
}

/// The samples with `shape`, which differs from theirs only along `axes`.
Array resized(const Subject& own, std::vector<int> axes, const Shape& shape, bool linear,
              const std::optional<Array>& out) {
  // What shrinks most goes first, so that no array on the way is larger than both ends.
  Array result = own.samples;
  const auto growth = [&](int axis) {
    return static_cast<double>(shape[axis]) / static_cast<double>(result.shape()[axis]);
  };
  if (result.shape() == shape) result = result.clone();
  while (result.shape() != shape) {
    std::erase_if(axes, [&](int axis) { return shape[axis] == result.shape()[axis]; });
    const int axis = std::ranges::min(axes, {}, growth);
    // Two axes share a pass where that makes no lane's rectangle large, nor reads a long span again and
    // again.
    const auto joins = [&](int other) {
      return std::ranges::count(axes, other) > 0 && growth(axis) >= 1.0 / 16 &&
             (growth(other) <= 1 || growth(axis) >= 0.5);
    };
    const int column_axis = joins(axis + 1) ? axis + 1 : axis;
    result = resize_pass(own, result, column_axis, joins(axis + 1) || joins(axis - 1), shape, linear, out);
  }
  return as_type(result, own.dtype.component());
}

/// The image covers what it did, so its pixels' size changes.
ImageProperties resized_properties(ImageProperties image, const Shape& from, const Shape& to) {
  std::vector<ImageAxis> axes = image.all_axes();
  for (std::size_t index = 0; index < axes.size(); ++index) {
    if (to[index] == from[index]) continue;
    if (axes[index].name == 'C' || axes[index].name == 'S')
      fail("image.resize: the image has {} channels, which cannot become {}", from[index], to[index]);
    axes[index].spacing *= static_cast<double>(from[index]) / static_cast<double>(to[index]);
  }
  if (image.channel_axis) axes.pop_back();
  set_axes(image, std::move(axes));
  return image;
}

}  // namespace

Array resize(const Array& image, const Shape& size, const ResizeOptions& options) {
  const Subject own(image, "image.resize");
  const Sampling sampling = sampling_named(own, options.filter);
  std::vector<int> axes(own.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!options.axes.is_default() || size.size() != axes.size() || axes.empty()) axes = own.axes(options.axes);
  require_pixels(own, axes, size);
  Shape shape = own.samples.shape();
  for (std::size_t index = 0; index < axes.size(); ++index) shape[axes[index]] = size[index];
  checked_size(shape, own.samples.dtype());
  std::optional<ImageProperties> properties;
  if (own.image) properties = resized_properties(*own.image, own.shape, shape);

  const Array result = sampling > Sampling::linear
                           ? resized_smoothly(own, axes, shape, sampling)
                           : resized(own, axes, shape, sampling == Sampling::linear, options.out);
  return own.deliver(result, options.out, properties);
}

}  // namespace kernlink::image
