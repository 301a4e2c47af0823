#include "kernlink/fft.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "kernlink/functions.hpp"
#include "kernlink/views.hpp"
#include "ops/axes.hpp"
#include "ops/fourier/complex.hpp"
#include "ops/fourier/transform.hpp"

namespace kernlink {
namespace {

/// Up to three ascending axes at once. Where the input must be copied, that also converts, pads and scales.
/// Otherwise a scale that the library does not apply is left pending, to fuse with what comes next.
Array transformed_along(const Array& array, DType type, const Shape& shape, std::span<const int> axes,
                        bool inverse, double scale) {
  Context& context = settled_home(array, {});
  if (checked_size(shape, type) == 0) return zeros(shape, {.dtype = type, .device = context.device()});
  Shape moved = reduced_shape(shape, axes, false), batch{-1};
  for (const int axis : axes) moved.push_back(shape[axis]), batch.push_back(shape[axis]);
  const Array buffer = View::fresh(type, moved, &context);
  Array result = moved_back(buffer, axes);

  const View source = View::of(moved_last(array, axes), {});
  if (!axes.empty() && source.whole() && source.dtype == type && source.shape == moved &&
      !source.storage->pending() && transforms_elsewhere(context, buffer.reshape(batch))) {
    scale = transform_each(context, View::wrap(source).reshape(batch), buffer, inverse, scale);
    return scale == 1 ? result : result * scale;
  }
  std::vector<Index> kept;
  kept.reserve(shape.size());
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    kept.emplace_back(Slice{0, std::min(shape[axis], array.shape()[axis])});
  const OneStatement statement;
  const Array values = (shape == array.shape() ? array : array.slice(kept)).astype(type);
  if (values.size() < result.size()) buffer.assign(0);
  result.slice(kept).assign(scale == 1 ? values : values * scale);
  if (!axes.empty()) transform_each(context, buffer.reshape(batch), inverse);
  return result;
}

}  // namespace

std::vector<int> transformed_axes(const Array& array, const fft::AxesOptions& options,
                                  std::string_view name) {
  std::vector<int> axes(options.s.empty() ? array.ndim() : options.s.size());
  std::iota(axes.begin(), axes.end(), -static_cast<int>(axes.size()));
  axes = options.axes.list.value_or(axes);
  if (!options.s.empty() && options.s.size() != axes.size()) {
    fail("{}: `s` has {} lengths, but there are {} axes", name, options.s.size(), axes.size());
  }
  return axes.empty() ? axes : resolve_axes(axes, array.shape(), name);
}

fft::AxesOptions along_two(fft::AxesOptions options) {
  if (!options.axes.list) options.axes = {-2, -1};
  return options;
}

Array transformed(const Array& array, const fft::AxesOptions& options, bool inverse, std::string_view name) {
  const DType type = spectrum_type(array, name);
  Shape shape = array.shape();
  std::vector<int> axes = transformed_axes(array, options, name);
  double count = 1;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    std::int64_t& length = shape[axes[index]];
    // As in NumPy, -1 stands for the whole axis.
    if (!options.s.empty() && options.s[index] != -1) length = options.s[index];
    if (length < 1)
      fail("{}: the length along axis {} must be at least 1, not {}", name, axes[index], length);
    count *= static_cast<double>(length);
  }
  double scale = scale_for(options.norm, inverse, count);
  // A transform of one value is that value, and VkFFT refuses it.
  std::erase_if(axes, [&](int axis) { return shape[axis] == 1; });
  std::ranges::sort(axes);
  Array result = array;
  std::span<const int> rest = axes;
  do {
    const std::size_t taken = std::min<std::size_t>(rest.size(), 3);
    result = transformed_along(result, type, shape, rest.last(taken), inverse, std::exchange(scale, 1));
    rest = rest.first(rest.size() - taken);
  } while (!rest.empty());
  return result;
}

namespace {

fft::AxesOptions along_one(const fft::Options& options, std::string_view name) {
  if (options.n == -1) fail("{}: the length must be at least 1, not -1", name);
  return {options.n ? Shape{*options.n} : Shape{}, {options.axis}, options.norm};
}

/// Where the library transforms real values, half their spectrum is mirrored from the other half.
Array forward(const Array& array, const fft::AxesOptions& options, std::string_view name) {
  require_numbers(array, name);
  if (array.dtype().is_complex() || array.size() < 1 << 18 || !options.s.empty())
    return transformed(array, options, false, name);
  std::vector<int> axes = transformed_axes(array, options, name);
  std::ranges::sort(axes);
  const std::int64_t length = axes.empty() ? 0 : array.shape()[axes.back()];
  if (length < 16 || !settled_home(array, name).capabilities().real_transforms)
    return transformed(array, options, false, name);

  const Array half = fft::rfftn(array, {.axes = axes, .norm = options.norm});
  const int last = axes.back();
  axes.pop_back();
  Array mirrored = part_along(half, last, Slice{(length - 1) / 2, 0, -1});
  if (!axes.empty()) mirrored = roll(flip(mirrored, axes), {1}, axes);
  return concat({half, conj(mirrored)}, {last});
}

/// Each axis is rolled by its half, rounded down or `up`.
Array shifted(const Array& array, const Axes& axes, bool up, std::string_view name) {
  const std::vector<int> along = resolve_axes(axes, View::of(array, name).shape, name);
  Shape shift;
  for (const int axis : along) shift.push_back((array.shape()[axis] + (up ? 1 : 0)) / 2);
  return along.empty() ? array.clone() : roll(array, shift, along);
}

}  // namespace

double scale_for(fft::Norm norm, bool inverse, double count) {
  if (norm == fft::Norm::ortho) return 1 / std::sqrt(count);
  return norm == (inverse ? fft::Norm::backward : fft::Norm::forward) ? 1 / count : 1;
}

DType spectrum_type(const Array& array, std::string_view name) {
  const View& view = View::of(array, name);
  require_numbers(array, name);
  const bool single = view.dtype == float16 || view.dtype == float32 || view.dtype == complex64;
  return single ? complex64 : supported_type(complex128, view.home());
}

Array fourier(const Array& array) { return transformed(array, {.norm = fft::Norm::ortho}, true, "fourier"); }
Array inverse_fourier(const Array& array) {
  return transformed(array, {.norm = fft::Norm::ortho}, false, "inverse_fourier");
}

Array fft::fft(const Array& array, const Options& options) {
  return forward(array, along_one(options, "fft"), "fft");
}
Array fft::ifft(const Array& array, const Options& options) {
  return transformed(array, along_one(options, "ifft"), true, "ifft");
}
Array fft::fftn(const Array& array, const AxesOptions& options) { return forward(array, options, "fftn"); }
Array fft::ifftn(const Array& array, const AxesOptions& options) {
  return transformed(array, options, true, "ifftn");
}
Array fft::fft2(const Array& array, const AxesOptions& options) {
  return forward(array, along_two(options), "fft2");
}
Array fft::ifft2(const Array& array, const AxesOptions& options) {
  return transformed(array, along_two(options), true, "ifft2");
}

Array fft::fftshift(const Array& array, const Axes& axes) { return shifted(array, axes, false, "fftshift"); }
Array fft::ifftshift(const Array& array, const Axes& axes) { return shifted(array, axes, true, "ifftshift"); }

}  // namespace kernlink
