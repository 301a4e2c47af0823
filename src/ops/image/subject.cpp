#include "ops/image/subject.hpp"

#include <algorithm>
#include <cmath>

#include "array/apply.hpp"
#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "ops/axes.hpp"

namespace kernlink::image {
namespace {

Array plain_samples(const Array& array) {
  return plain(array.dtype().width() > 1 ? array.components() : array);
}

}  // namespace

Padding::Padding(std::string_view name) {
  constexpr std::array<std::string_view, 4> names{"edge", "reflect", "symmetric", "wrap"};
  const auto* found = std::ranges::find(names, lowercase(name));
  if (found == names.end())
    fail("padding is 'edge', 'reflect', 'symmetric', 'wrap' or a number, not '{}'", name);
  mode_ = static_cast<Mode>(found - names.begin());
}

Finish Finish::of(DType type) {
  const double most = natural_range(type);
  return {type, type.is_signed_integer() ? -most - 1 : 0, most};
}

Subject::Subject(const Array& array, std::string_view operation)
    : operation(operation),
      dtype(View::of(array, operation).dtype),
      shape(array.shape()),
      image(array.image()),
      samples(plain_samples(array)),
      white(image ? image->range : natural_range(dtype)) {
  if (dtype.is_complex())
    fail("{} does not take {}; pass its real and imaginary parts apart", operation, dtype.name());
  if (array.size() > 0) View::of(array, operation).storage->require_values(operation);
}

bool Subject::has_channels() const {
  return dtype.width() > 1 || (image ? image->channel_axis : shape.size() >= 3 && shape.back() <= 4);
}

Context& Subject::context() const { return settled_home(samples, operation); }

std::vector<int> Subject::axes(const image::FilterAxes& given) const {
  if (!given.names.empty()) return resolve_axes(axes_named(image, given.names), shape, operation);
  if (!given.positions.empty()) return resolve_axes(given.positions, shape, operation);
  if (image) return {*find_axis(*image, 'Y'), *find_axis(*image, 'X')};
  if (shape.size() == 1) return {0};
  if (shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4)) return {0, 1};
  fail("{}: shape {} does not show which axes to filter; give `axes`", operation, shape_text(shape));
}

std::vector<double> Subject::per_axis(const PerAxis& given, std::size_t count, std::string_view what,
                                      double most) const {
  std::vector<double> values = given.values;
  if (values.size() == 1) values.resize(count, values[0]);
  if (values.size() != count)
    fail("{}: {} has {} entries, but {} axes are filtered", operation, what, values.size(), count);
  for (const double value : values) {
    if (!(value >= 0 && value <= most))
      fail("{}: {} must be from 0 to {:.0f}, not {}", operation, what, most, value);
  }
  return values;
}

std::vector<std::int64_t> Subject::radii(const PerAxis& given, std::size_t count) const {
  const std::vector<double> values = per_axis(given, count, "the radius", 0x1p52);
  for (const double value : values) {
    if (value != std::floor(value)) fail("{}: the radius must be a whole number, not {}", operation, value);
  }
  return {values.begin(), values.end()};
}

void Subject::require_fits(const Padding& padding) const {
  std::array<std::byte, 8> bytes{};
  if (!encode(padding.value(), dtype.component(), bytes.data()))
    fail("{}: {} cannot hold the padding {}", operation, dtype.component().name(),
         scalar_text(padding.value()));
}

Finish Subject::finish(const std::optional<DType>& asked) const {
  if (asked && asked->component() != dtype.component()) {
    if (asked->is_complex())
      fail("{}: the result is real, so `dtype` cannot be {}", operation, asked->name());
    Context* home = View::of(samples, operation).home();
    return Finish::of(supported_type(resolve_type(asked->component(), Precision::automatic, home), home));
  }
  const Finish widest = Finish::of(dtype.component());
  if (is_picture(image) && white < widest.high) return {widest.type, 0, std::floor(white)};
  return widest;
}

Array Subject::target(DType type, const std::optional<Array>& out, const Array& input,
                      const Shape& extents) const {
  if (out) {
    const Array own = plain_samples(View::wrap(View::of(*out, operation)));
    const View &view = View::of(own, operation), &read = View::of(input, operation);
    if (view.dtype == type && view.shape == extents && is_addressable(context(), view) &&
        view.storage != read.storage && !view.storage->aliases(*read.storage)) {
      return own;
    }
  }
  return View::fresh(type, extents, &context());
}

Array Subject::deliver(const Array& result, const std::optional<Array>& out,
                       std::optional<ImageProperties> properties) const {
  const bool vectors = dtype.width() > 1 && result.ndim() == samples.ndim() &&
                       result.shape().back() == dtype.width() && result.dtype() != bool_;
  if (properties && dtype.width() > 1 && !vectors)
    properties->channel_axis = result.ndim() > std::ssize(shape);
  View view = View::of(out.value_or(result), operation);
  if (out) {
    const Array own = plain_samples(*out);
    if (own.dtype() != result.dtype() || own.shape() != result.shape()) {
      fail("{}: the result is {} of shape {}, but `out` is {} of shape {}", operation, result.dtype().name(),
           shape_text(result.shape()), own.dtype().name(), shape_text(own.shape()));
    }
    if (!View::of(own, operation).same_elements(View::of(result, operation))) own.assign(result);
    view = View::of(own, operation);
  }
  if (vectors && view.strides.back() == 1) {
    view.dtype = view.dtype.vector(dtype.width());
    view.shape.pop_back();
    view.strides.pop_back();
  }
  view.image = properties;
  return View::wrap(std::move(view));
}

Array finished(const Array& values, const Finish& finish) {
  if (finish.type.is_floating()) return as_type(values, finish.type);
  const DType own = values.dtype();
  if (own.is_floating()) {
    // NaN is black in bool too.
    if (finish.type == bool_) return values > 0.5;
    // A cast saturates by itself.
    const Finish widest = Finish::of(finish.type);
    if (finish.low == widest.low && finish.high == widest.high) return round(values).astype(finish.type);
    return clip(round(values), finish.low, finish.high).astype(finish.type);
  }
  return clip(values, nearest(finish.low, own), nearest(finish.high, own)).astype(finish.type);
}

}  // namespace kernlink::image
