#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "ops/axes.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/resample.hpp"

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
  Resampling pass(own, samples, row_axis + 1, false, is_linear(own, options.filter), options.padding);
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
  Shape size = options.shape.empty() ? Shape{own.shape[axes[0]], own.shape[axes[1]]} : options.shape;
  require_pixels(own, axes, own.samples.size() == 0 ? Shape{1, 1} : size);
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

Array warped(const Subject& own, const Matrix& matrix, const WarpOptions& options) {
  const std::vector<int> axes = plane_axes(own, options);
  const Shape size = result_size(own, axes, options);
  const std::optional<ImageProperties> properties = warped_properties(own, axes, matrix);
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
  if ((shape != Shape{2, 2} && shape != Shape{2, 3} && shape != Shape{3, 3}) || matrix.dtype().width() > 1)
    fail("image.warp: the matrix has shape (2, 2), (2, 3) or (3, 3), not {}", shape_text(shape));
  const std::vector<double> values = matrix.get<double>();
  Matrix whole{{{}, {}, {0, 0, 1}}};
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    if (!std::isfinite(values[index])) fail("image.warp: the matrix holds {}", values[index]);
    whole[index / shape[1]][index % shape[1]] = values[index];
  }
  return warped(own, whole, options);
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
  const Shape size = result_size(own, axes, options);
  const auto centre = [](std::int64_t extent) { return static_cast<double>(extent - 1) / 2; };
  Matrix matrix{{{cosine, sine}, {-sine, cosine}, {0, 0, 1}}};
  for (int line = 0; line < 2; ++line)
    matrix[line][2] =
        centre(own.shape[axes[line]]) - matrix[line][0] * centre(size[0]) - matrix[line][1] * centre(size[1]);
  return warped(own, matrix, options);
}

}  // namespace kernlink::image
