#include <algorithm>
#include <cmath>
#include <numbers>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "ops/axes.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/planes.hpp"
#include "ops/image/resample.hpp"
#include "ops/image/sample.hpp"

namespace kernlink::image {
namespace {

using Matrix = std::array<std::array<double, 3>, 3>;

#include "ops/image/warp_arguments.kl"

bool is_affine(const Matrix& matrix) { return matrix[2] == std::array{0.0, 0.0, 1.0}; }

/// Whether every output falls on one input, as in a quarter turn.
bool only_moves_pixels(const Matrix& matrix) {
  const auto is_whole = [](double entry) { return entry == std::floor(entry); };
  return is_affine(matrix) && std::ranges::all_of(matrix[0], is_whole) &&
         std::ranges::all_of(matrix[1], is_whole);
}

/// Over `row_axis` and the next.
Array warp_adjacent(const Subject& own, const Array& samples, int row_axis, const Matrix& matrix,
                    const Shape& size, const WarpOptions& options, const std::optional<Array>& out) {
  Resampling pass(own, samples, row_axis + 1, false, sampling_named(own, options.filter) == Sampling::linear,
                  options.padding);
  if (pass.linear && mixes_alpha(own, {row_axis + 1}) && !only_moves_pixels(matrix))
    pass.weighed_channels = samples.shape().back();
  Context& context = pass.job.context;
  const Finish finish = resampled_finish(own);
  const int group = context.work_shape().group;
  const std::array tile{32, group == 1 ? 64 : std::min(32, group / 4)};
  const std::int64_t down = divided_up(size[0], tile[0]), across = divided_up(size[1], tile[1]);
  WarpArguments arguments{.filter = pass.arguments(finish, down, across),
                          .rows = size[0],
                          .columns = size[1],
                          .depth = pass.depth};

  // Fixed point is good for places within a tile where those lie close, and the sums are floats.
  const DType place = supported_type(float64, &context);
  bool gentle = is_affine(matrix) && (!pass.linear || pass.job.sum == float32) &&
                pass.volume.extent[2] * pass.depth < 1 << 22;
  for (int line = 0; line < 3; ++line) {
    for (int term = 0; term < 3; ++term)
      arguments.matrix[line][term] = bits_of(nearest(matrix[line][term], place), place);
  }
  for (int line = 0; line < 2; ++line) {
    gentle = gentle && std::abs(matrix[line][2]) < 0x1p40 &&
             std::abs(matrix[line][0]) + std::abs(matrix[line][1]) <= 4;
    if (!gentle) break;
    arguments.reach[line][0] = -0.01F;
    arguments.reach[line][1] = 0.01F;
    for (int term = 0; term < 2; ++term) {
      const auto slope = static_cast<float>(matrix[line][term]);
      arguments.slopes[line][term] = std::llround(matrix[line][term] * 0x1p32);
      arguments.reach[line][slope < 0 ? 0 : 1] += slope * static_cast<float>(tile[term] - 1);
    }
  }

  Shape shape = samples.shape();
  std::ranges::copy(size, shape.begin() + row_axis);
  const Array target = own.target(finish.type, out, pass.input, shape);
  Builtin kernel = pass.kernel("ops/image/warp.kl", finish, tile[0], tile[1]);
  kernel.define("Place", place).define("GENTLE", gentle);
  kernel.define("ROW_STEP", std::max(group / tile[1], 1)).define("RUN", group == 1 ? tile[1] : 1);
  kernel.launch(pass.volume.pages * down * across, {{pass.input}, {target, Access::overwrite}}, arguments);
  return own.dtype.component() == float16 ? target.astype(float16) : target;
}

std::vector<int> plane_axes(const Subject& own, const WarpOptions& options) {
  std::vector<int> axes = own.axes(options.axes);
  if (axes.size() != 2) fail("{} works in a plane of two axes, not {}", own.operation, axes.size());
  return axes;
}

Shape result_size(const Subject& own, const std::vector<int>& axes, const WarpOptions& options) {
  Shape size = options.shape;
  for (std::size_t index = 0; options.shape.empty() && index < axes.size(); ++index)
    size.push_back(own.shape[axes[index]]);
  require_pixels(own, axes, own.samples.size() == 0 ? Shape(axes.size(), 1) : size);
  return size;
}

/// The spacing of the result along its rows (`index` 0) or columns (1), given those of the input.
ImageAxis warped_axis(const std::array<ImageAxis, 2>& input, const Matrix& matrix, int index) {
  const char name = input[index].name;
  if (!is_affine(matrix)) return {name};
  // What one step along each of the result's axes covers in the input.
  const auto step = [&](int of) {
    return std::array{matrix[0][of] * input[0].spacing, matrix[1][of] * input[1].spacing};
  };
  const std::array own = step(index), other = step(1 - index);
  const double length = std::hypot(own[0], own[1]);
  if (matrix[0][1] == 0 && matrix[1][0] == 0) return {name, length, input[index].unit};
  if (matrix[0][0] == 0 && matrix[1][1] == 0) return {name, length, input[1 - index].unit};
  // A spacing for each axis describes only pixels that are still rectangles.
  const double skew = std::abs(own[0] * other[0] + own[1] * other[1]);
  if (input[0].unit != input[1].unit || skew > 1e-6 * length * std::hypot(other[0], other[1])) return {name};
  return {name, length, input[0].unit};
}

std::optional<ImageProperties> warped_properties(const Subject& own, const std::vector<int>& plane,
                                                 const Matrix& matrix) {
  if (!own.image) return {};
  ImageProperties image = *own.image;
  std::vector<ImageAxis> axes = image.all_axes();
  const std::array input{axes[plane[0]], axes[plane[1]]};
  for (const int index : {0, 1}) axes[plane[index]] = warped_axis(input, matrix, index);
  if (image.channel_axis) axes.pop_back();
  set_axes(image, std::move(axes));
  return image;
}

/// The subject's properties, with the spacing along each of `axes` times a factor. With 0 it is unknown.
std::optional<ImageProperties> respaced(const Subject& own, const std::vector<int>& axes,
                                        const std::vector<double>& factors) {
  if (!own.image) return {};
  ImageProperties image = *own.image;
  std::vector<ImageAxis> all = image.all_axes();
  for (std::size_t index = 0; index < axes.size(); ++index) {
    ImageAxis& axis = all[axes[index]];
    axis.spacing *= factors[index];
    if (axis.spacing == 0) axis.unit.clear();
  }
  if (image.channel_axis) all.pop_back();
  set_axes(image, std::move(all));
  return image;
}

Array warped_volume(const Subject& own, const std::vector<int>& axes, const SpaceMatrix& matrix,
                    const WarpOptions& options) {
  // A volume's spacing is known only where each axis is scaled apart.
  std::vector<double> factors{std::abs(matrix[0][0]), std::abs(matrix[1][1]), std::abs(matrix[2][2])};
  for (int at = 0; at < 12; ++at) {
    if (at / 3 != at % 3 && matrix[at / 3][at % 3] != 0) std::ranges::fill(factors, 0);
  }
  for (double& factor : factors) factor /= matrix[3][3] != 0 ? std::abs(matrix[3][3]) : 1;
  const Array result = sampled(own, axes, matrix, result_size(own, axes, options),
                               sampling_named(own, options.filter), options.padding);
  return own.deliver(result, options.out, respaced(own, axes, factors));
}

Array warped(const Subject& own, const Matrix& matrix, WarpOptions options) {
  const std::vector<int> axes = plane_axes(own, options);
  const Shape size = result_size(own, axes, options);
  const std::optional<ImageProperties> properties = warped_properties(own, axes, matrix);
  const Sampling sampling = sampling_named(own, options.filter);
  if (sampling > Sampling::linear && !only_moves_pixels(matrix)) {
    SpaceMatrix space{{{1, 0, 0, 0}}};
    for (int line = 0; line < 3; ++line) std::ranges::copy(matrix[line], space[line + 1].begin() + 1);
    return own.deliver(sampled(own, axes, space, size, sampling, options.padding), options.out, properties);
  }
  if (sampling > Sampling::linear) options.filter = "nearest";
  if (axes[1] == axes[0] + 1) {
    const Array result = warp_adjacent(own, own.samples, axes[0], matrix, size, options, options.out);
    return own.deliver(result, options.out, properties);
  }
  // The two axes are brought side by side at the end, but before any channels that are weighed by their
  // alpha.
  std::vector<int> last = axes;
  if (mixes_alpha(own, axes)) last.push_back(own.samples.ndim() - 1);
  const int row_axis = own.samples.ndim() - static_cast<int>(last.size());
  const Array moved = warp_adjacent(own, moved_last(own.samples, last), row_axis, matrix, size, options, {});
  return own.deliver(moved_back(moved, last).clone(), options.out, properties);
}

}  // namespace

Array warp(const Array& image, const Array& matrix, const WarpOptions& options) {
  const Subject own(image, "image.warp");
  const Shape& shape = View::of(matrix, own.operation).shape;
  const bool is_plain_volume = !own.image && own.shape.size() == 3 && !own.has_channels();
  const bool names_three = options.axes.positions.size() == 3 || options.axes.names.size() == 3;
  const bool is_deep =
      shape.size() == 2 && (shape[1] == 4 || (options.axes.is_default() ? is_plain_volume : names_three));
  const std::int64_t rank = is_deep && shape[0] > 2 ? 3 : 2;
  if ((shape != Shape{rank, rank} && shape != Shape{rank, rank + 1} && shape != Shape{rank + 1, rank + 1}) ||
      matrix.dtype().width() > 1) {
    fail(
        "image.warp: the matrix has shape (2, 2), (2, 3) or (3, 3), or for a volume (3, 3), (3, 4) or (4, "
        "4), not {}",
        shape_text(shape));
  }
  const std::vector<double> values = matrix.get<double>();
  SpaceMatrix whole{};
  whole[rank][rank] = 1;
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    if (!std::isfinite(values[index])) fail("image.warp: the matrix holds {}", values[index]);
    whole[index / shape[1]][index % shape[1]] = values[index];
  }
  if (rank == 3) {
    const std::vector<int> axes = axes_for_rank(own, options.axes, 3);
    if (axes.size() != 3)
      fail("image.warp: a matrix of shape {} is for 3 axes, not {}", shape_text(shape), axes.size());
    return warped_volume(own, axes, whole, options);
  }
  Matrix plane{};
  for (int line = 0; line < 3; ++line) std::copy_n(whole[line].begin(), 3, plane[line].begin());
  return warped(own, plane, options);
}

Array remap(const Array& image, const Array& coordinates, const WarpOptions& options) {
  const Subject own(image, "image.remap");
  const Array places = Subject(coordinates, own.operation).samples;
  const std::int64_t rank = places.ndim() > 0 ? places.shape()[0] : 0;
  const bool takes_all = options.axes.is_default() && !own.image && rank == std::ssize(own.shape);
  const std::vector<int> axes =
      takes_all ? spatial_axes(own, {}) : axes_for_rank(own, options.axes, static_cast<int>(rank));
  if (rank != std::ssize(axes) || places.size() == 0) {
    fail("image.remap: `coordinates` has shape {}, but needs some places for each of {} axes along its first",
         shape_text(places.shape()), axes.size());
  }
  require_pixels(own, axes, Shape(axes.size(), 1));
  settled_home(std::array{own.samples, places}, own.operation);
  const Shape size(places.shape().begin() + 1, places.shape().end());
  const Array result = sampled(own, axes, as_type(places, working_type_of(places.dtype())), size,
                               sampling_named(own, options.filter), options.padding);
  return own.deliver(
      result, options.out,
      size.size() == axes.size() ? respaced(own, axes, std::vector<double>(axes.size())) : std::nullopt);
}

Array rotate(const Array& image, double degrees, const WarpOptions& options) {
  const Subject own(image, "image.rotate");
  if (!std::isfinite(degrees)) fail("image.rotate: the angle is {}", degrees);
  // Quarter turns are exact.
  const double rest = std::remainder(degrees, 90.0) * std::numbers::pi / 180;
  double cosine = std::cos(rest), sine = std::sin(rest);
  const auto quarters = std::lround((std::fmod(degrees, 360.0) - std::remainder(degrees, 90.0)) / 90);
  for (long turn = 0; turn < (quarters + 4) % 4; ++turn) sine = std::exchange(cosine, -sine);

  const std::vector<int> axes = plane_axes(own, options);
  if (options.expand) {
    if (!options.shape.empty()) fail("image.rotate: give either `shape` or `expand`");
    const auto span = [&](int own_axis, int other_axis) {
      return std::llround(std::abs(cosine) * static_cast<double>(own.shape[own_axis]) +
                          std::abs(sine) * static_cast<double>(own.shape[other_axis]));
    };
    WarpOptions expanded = options;
    expanded.expand = false;
    expanded.shape = {span(axes[0], axes[1]), span(axes[1], axes[0])};
    return rotate(image, degrees, expanded);
  }
  const Shape size = result_size(own, axes, options);
  const auto centre = [](std::int64_t extent) { return static_cast<double>(extent - 1) / 2; };
  Matrix matrix{{{cosine, sine}, {-sine, cosine}, {0, 0, 1}}};
  for (int line = 0; line < 2; ++line)
    matrix[line][2] =
        centre(own.shape[axes[line]]) - matrix[line][0] * centre(size[0]) - matrix[line][1] * centre(size[1]);
  return warped(own, matrix, options);
}

}  // namespace kernlink::image
