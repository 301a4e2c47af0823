#include "kernlink/fft.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"
#include "kernlink/functions.hpp"
#include "ops/fourier/transform.hpp"

namespace kernlink {
namespace {

Array part_along(const Array& array, int axis, Slice part) {
  std::vector<Index> indices(axis, Slice{});
  indices.emplace_back(part);
  return array.slice(indices);
}

Context& home_of(const Array& array) {
  Context& context = Context::of(array.device());
  return static_cast<Context&>(View::of(array, {}).storage->settle_on(context));
}

DType spectrum_type(const Array& array, std::string_view name) {
  const View& view = View::of(array, name);
  if (view.dtype.width() > 1) fail("{} does not take {}; pass its components()", name, view.dtype.name());
  const bool single = view.dtype == float16 || view.dtype == float32 || view.dtype == complex64;
  return single ? complex64 : supported_type(complex128, view.home());
}

/// Up to three ascending axes at once. The copy that a transform in place needs also converts, pads and
/// scales.
Array transformed_along(const Array& array, DType type, const Shape& shape, std::span<const int> axes,
                        bool inverse, double scale) {
  Context& context = home_of(array);
  if (checked_size(shape, type) == 0) return zeros(shape, {.dtype = type, .device = context.device()});
  std::vector<int> order, back(shape.size());
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  Shape moved, batch{-1};
  std::vector<Index> kept;
  for (const int axis : order) {
    back[axis] = static_cast<int>(moved.size());
    moved.push_back(shape[axis]);
  }
  for (const int axis : axes) batch.push_back(shape[axis]);
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    kept.emplace_back(Slice{0, std::min(shape[axis], array.shape()[axis])});

  const Array buffer = View::fresh(type, moved, &context), result = transpose(buffer, back);
  const Array source = (shape == array.shape() ? array : array.slice(kept)).astype(type);
  if (source.size() < result.size()) buffer.assign(0);
  result.slice(kept).assign(scale == 1 ? source : source * scale);
  if (!axes.empty()) transform_each(context, buffer.reshape(batch), inverse);
  return result;
}

Array transformed(const Array& array, const fft::AxesOptions& options, bool inverse, std::string_view name) {
  const DType type = spectrum_type(array, name);
  Shape shape = array.shape();
  std::vector<int> axes = options.axes;
  if (axes.empty()) {
    axes.resize(options.s.empty() ? shape.size() : options.s.size());
    std::iota(axes.begin(), axes.end(), -static_cast<int>(axes.size()));
  }
  axes = resolve_axes(axes, shape, name);
  if (!options.s.empty() && options.s.size() != axes.size()) {
    fail("{}: `s` has {} lengths, but there are {} axes", name, options.s.size(), axes.size());
  }
  double count = 1;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    std::int64_t& length = shape[axes[index]];
    if (!options.s.empty()) length = options.s[index];
    if (length < 1)
      fail("{}: the length along axis {} must be at least 1, not {}", name, axes[index], length);
    count *= static_cast<double>(length);
  }
  const bool divides = options.norm == (inverse ? fft::Norm::backward : fft::Norm::forward);
  double scale = options.norm == fft::Norm::ortho ? 1 / std::sqrt(count) : divides ? 1 / count : 1;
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

fft::AxesOptions along_one(const fft::Options& options) {
  return {options.n ? Shape{*options.n} : Shape{}, {options.axis}, options.norm};
}

/// Each axis is rolled by its half, rounded down or `up`.
Array shifted(const Array& array, const std::vector<int>& axes, bool up, std::string_view name) {
  const View& view = View::of(array, name);
  Array result = array;
  for (const int axis : resolve_axes(axes, view.shape, name)) {
    const std::int64_t length = view.shape[axis], by = (length + (up ? 1 : 0)) / 2;
    const Array source = std::exchange(result, View::fresh(view.dtype, view.shape, &home_of(array)));
    part_along(result, axis, {by}).assign(part_along(source, axis, {0, length - by}));
    part_along(result, axis, {0, by}).assign(part_along(source, axis, {length - by}));
  }
  return view.shape.empty() || view.size == 0 ? array.clone() : result;
}

}  // namespace

Array fourier(const Array& array) { return transformed(array, {.norm = fft::Norm::ortho}, true, "fourier"); }
Array inverse_fourier(const Array& array) {
  return transformed(array, {.norm = fft::Norm::ortho}, false, "inverse_fourier");
}

Array fft::fft(const Array& array, const Options& options) {
  return transformed(array, along_one(options), false, "fft");
}
Array fft::ifft(const Array& array, const Options& options) {
  return transformed(array, along_one(options), true, "ifft");
}
Array fft::fftn(const Array& array, const AxesOptions& options) {
  return transformed(array, options, false, "fftn");
}
Array fft::ifftn(const Array& array, const AxesOptions& options) {
  return transformed(array, options, true, "ifftn");
}

Array fft::rfft(const Array& array, const Options& options) {
  if (const DType own = View::of(array, "rfft").dtype; own.is_complex())
    fail("rfft takes real data, not {}; use fft", own.name());
  const Array whole = transformed(array, along_one(options), false, "rfft");
  const int axis = resolve_axes({options.axis}, whole.shape(), "rfft")[0];
  return part_along(whole, axis, {0, whole.shape()[axis] / 2 + 1}).clone();
}

Array fft::irfft(const Array& array, const Options& options) {
  const DType type = spectrum_type(array, "irfft");
  const int axis = resolve_axes({options.axis}, array.shape(), "irfft")[0];
  const std::int64_t length = options.n.value_or(2 * (array.shape()[axis] - 1));
  if (length < 1) fail("irfft: the length along axis {} must be at least 1, not {}", axis, length);
  // The negative frequencies add the conjugates of the positive ones, which doubles the real parts of those.
  const Array half = part_along(array, axis, {0, length / 2 + 1}).astype(type);
  part_along(half, axis, {1, (length + 1) / 2}) *= 2;
  return real(transformed(half, {{length}, {axis}, options.norm}, true, "irfft"));
}

Array fft::fftshift(const Array& array, const std::vector<int>& axes) {
  return shifted(array, axes, false, "fftshift");
}
Array fft::ifftshift(const Array& array, const std::vector<int>& axes) {
  return shifted(array, axes, true, "ifftshift");
}

}  // namespace kernlink
