// The functions of single pixels, which are all lazy expressions.
#include <algorithm>
#include <cmath>
#include <functional>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"
#include "ops/compose.hpp"
#include "ops/image/alpha.hpp"

namespace kernlink::image {
namespace {

using Binary = Array (*)(const Operand&, const Operand&);

/// An operand after the first, shaped to broadcast with it.
struct Other {
  Operand values;
  /// None unless it is a picture that is to be rescaled.
  std::optional<double> white = {};

  DType dtype() const {
    return values.array() != nullptr ? values.array()->dtype() : values.scalar()->dtype();
  }
  Operand as(DType type) const {
    return values.array() != nullptr ? Operand(values.array()->astype(type)) : values;
  }
  /// Whether it is of integers that so many bytes hold, with or without a sign.
  bool fits(std::int64_t bytes) const {
    if (!dtype().is_integer()) return false;
    if (values.array() != nullptr) return dtype().size() <= bytes;
    std::int32_t number = 0;
    return encode(*values.scalar(), int32, &number) && std::abs(std::int64_t{number}) < 1 << (8 * bytes);
  }
  /// With a picture's white at `level`.
  Operand scaled(DType type, double level) const {
    return white.value_or(level) == level ? as(type) : kernlink::multiply(as(type), level) / *white;
  }
};

/// The names of the axes of a subject's samples.
std::string sample_axis_names(const Subject& own) {
  ImageProperties image = *own.image;
  image.channel_axis = own.has_channels();
  return image.axis_names();
}

/// The second image's samples with each axis at the place of the first's axis of that name, so that one
/// channel's ZYX meets ZCYX. None where the names do not tell more than broadcasting does.
std::optional<Array> aligned_by_name(const Subject& first, const Subject& second) {
  if (!first.image || !second.image || !first.image->page_axis) return {};
  const std::string wanted = sample_axis_names(first), own = sample_axis_names(second);
  const auto is_matched = [&](char name) {
    return name != 'I' && std::ranges::count(wanted, name) == 1 && std::ranges::count(own, name) == 1;
  };
  if (wanted.ends_with(own) || !std::ranges::all_of(own, is_matched)) return {};
  std::vector<int> order;
  std::vector<Index> indices;
  for (const char name : wanted) {
    if (const std::size_t position = own.find(name); position != own.npos) {
      order.push_back(static_cast<int>(position));
      indices.emplace_back(Slice{});
    } else {
      indices.emplace_back(NewAxis{});
    }
  }
  return transpose(second.samples, order).slice(indices);
}

/// The samples of `second`, shaped to broadcast with those of `first`.
Array aligned(const Subject& first, const Subject& second) {
  if (const auto named = aligned_by_name(first, second)) return *named;
  const Array& values = second.samples;
  const Shape& shape = first.samples.shape();
  if (values.ndim() >= 2) {
    const bool lacks_channels = first.has_channels() && !second.has_channels() && values.shape() != shape;
    return lacks_channels ? along_last_axis(values, {}) : values;
  }
  // A list is one number for each channel, also where the channels are whole planes.
  const std::optional<int> channels = first.image ? find_axis(*first.image, 'C') : std::nullopt;
  if (!channels || values.shape() != Shape{shape[*channels]}) return values;
  Shape column(shape.size() - *channels, 1);
  column[0] = values.size();
  return values.reshape(column);
}

/// A weight, in which a picture's white is 1.
Other weight_for(const Subject& first, const Operand& operand) {
  if (const Scalar* number = operand.scalar()) {
    if (number->dtype().is_complex()) fail("{} does not take a complex number", first.operation);
    return {operand};
  }
  const Subject second(*operand.array(), first.operation);
  const Array values = aligned(first, second);
  if (!stretches(values.shape(), first.samples.shape())) {
    fail("{}: an operand of shape {} does not fit an image of shape {}", first.operation,
         shape_text(second.samples.shape()), shape_text(first.samples.shape()));
  }
  if (is_picture(second.image)) return {values, second.white};
  return {values};
}

/// A second operand, which is rescaled only if both are pictures.
Other other_for(const Subject& first, const Operand& operand) {
  Other other = weight_for(first, operand);
  if (!is_picture(first.image)) other.white.reset();
  return other;
}

/// A float that keeps a result within a small part of a level.
DType float_for(const Subject& a) {
  const DType own = a.dtype.component();
  if (own.is_floating()) return result_type(own, float32);
  return own.size() == 1 ? float32 : supported_type(float64, View::of(a.samples, a.operation).home());
}

/// A sum, difference or product of 64-bit integers, which no float holds. Wrapping shows as a gulf between
/// the two.
Array saturated(Binary function, const Other& a, const Other& b, const Finish& finish, DType real) {
  const auto wrapped = [&](const Other& each) {
    const Scalar* number = each.values.scalar();
    if (number == nullptr) return each.as(finish.type);
    const auto bits = static_cast<std::uint64_t>(bits_of(*number, number->dtype()));
    return finish.type == uint64 ? Operand(bits) : Operand(static_cast<std::int64_t>(bits));
  };
  const Array exact = function(wrapped(a), wrapped(b)), rough = function(a.as(real), b.as(real));
  return where(abs(rough - exact.astype(real)) > 0x1p62, rough.astype(finish.type), exact);
}

/// `function` of two operands that are already in the units of `subject`.
Array combined(const Subject& subject, Binary function, const Other& a, const Other& b) {
  const Finish finish = subject.finish();
  const DType real = float_for(subject);
  if (finish.type.is_integer() && finish.type.size() == 8 && a.dtype().is_integer() &&
      b.dtype().is_integer()) {
    return finished(saturated(function, a, b, finish, real), finish);
  }
  DType type = real;
  if (function != &kernlink::multiply && a.fits(2) && b.fits(2))
    type = a.fits(1) && b.fits(1) ? int16 : int32;
  return finished(function(a.as(type), b.as(type)), finish);
}

/// An image's alpha stays, unless that `changes_alpha`.
template <class Compute>
Array pointwise(const Array& array, std::string_view name, const std::optional<Array>& out,
                const Compute& compute, bool changes_alpha = false) {
  const OneStatement statement;
  const Subject subject(array, name);
  Array result = compute(subject);
  if (subject.has_alpha() && !changes_alpha) result = with_alpha_of(subject.samples, result);
  return statement.finish(subject.deliver(result, out));
}

Array sum_or_difference(Binary function, std::string_view name, const Array& a, const Operand& b,
                        const Options& options) {
  return pointwise(a, name, options.out, [&](const Subject& first) {
    Other second = other_for(first, b);
    if (second.white.value_or(first.white) != first.white)
      second = {second.scaled(float_for(first), first.white)};
    return combined(first, function, {first.samples}, second);
  });
}

}  // namespace

Array add(const Array& a, const Operand& b, const Options& options) {
  return sum_or_difference(kernlink::add, "add", a, b, options);
}

Array subtract(const Array& a, const Operand& b, const Options& options) {
  return sum_or_difference(kernlink::subtract, "subtract", a, b, options);
}

Array multiply(const Array& a, const Operand& b, const Options& options) {
  return pointwise(a, "multiply", options.out, [&](const Subject& first) {
    const Other second = other_for(first, b);
    if (second.white.value_or(1) == 1) return combined(first, kernlink::multiply, {first.samples}, second);
    const DType real = float_for(first);
    return finished(kernlink::multiply(first.samples.astype(real), second.as(real)) / *second.white,
                    first.finish());
  });
}

Array divide(const Array& a, const Operand& b, const Options& options) {
  return pointwise(a, "divide", options.out, [&](const Subject& first) {
    const Other second = other_for(first, b);
    const DType real = float_for(first);
    if (const Scalar* number = second.values.scalar()) {
      // A power of two has an exact reciprocal, and multiplying is quicker.
      int exponent = 0;
      const double divisor = as_double(*number, "divide");
      if (std::abs(std::frexp(divisor, &exponent)) == 0.5 && std::abs(exponent) < 64)
        return finished(first.samples.astype(real) * (1 / divisor), first.finish());
    }
    const Array quotient =
        kernlink::divide(first.samples.astype(real) * second.white.value_or(1), second.as(real));
    return finished(first.dtype.is_floating() ? quotient : where(isinf(quotient), INFINITY, quotient),
                    first.finish());
  });
}

Array blend(const Array& a, const Operand& b, const Operand& t, const Options& options) {
  const auto mix = [&](const Subject& first) {
    const DType real = float_for(first);
    const Operand share = weight_for(first, t).scaled(real, 1);
    const Array weight =
        share.array() != nullptr ? *share.array() : full({}, *share.scalar(), {.dtype = real});
    return finished(
        (1 - weight) * first.samples.astype(real) + weight * other_for(first, b).scaled(real, first.white),
        first.finish());
  };
  return pointwise(a, "blend", options.out, mix,
                   b.array() != nullptr && b.array()->image() && b.array()->image()->alpha);
}

Array negate(const Array& image, const Options& options) {
  return pointwise(image, "negate", options.out, [&](const Subject& own) {
    const DType type = own.dtype.component();
    const Scalar white = type.is_integer() ? nearest(own.white, type) : own.white;
    return combined(own, kernlink::subtract, {white}, {own.samples});
  });
}

Array clamp(const Array& image, const ClampOptions& options) {
  return pointwise(image, "clamp", options.out, [&](const Subject& own) {
    const DType type = own.dtype.component();
    const bool open = options.low || options.high;
    std::array<Scalar, 2> bounds{options.low.value_or(open ? -INFINITY : 0),
                                 options.high.value_or(open ? INFINITY : own.white)};
    std::array<double, 2> levels{};
    for (std::size_t side = 0; side < 2; ++side) {
      if (!encode(bounds[side], float64, &levels[side]) || std::isnan(levels[side])) {
        fail("clamp: {} is no bound", scalar_text(bounds[side]));
      }
      if (type == bool_ || (type.is_integer() && !bounds[side].dtype().is_integer()))
        bounds[side] = nearest(levels[side], type);
    }
    if (levels[0] > levels[1]) fail("clamp: low is {}, which is above high, {}", levels[0], levels[1]);
    return clip(own.samples, bounds[0], bounds[1]);
  });
}

Array grayscale(const Array& image, const Options& options) {
  const OneStatement statement;
  const Subject own(image, "grayscale");
  const std::int64_t channels = own.has_channels() ? own.samples.shape().back() : 1;
  if (channels > 4 || (!own.image && !own.has_channels() && own.shape.size() != 2)) {
    fail("grayscale: shape {} is not that of an image of 1 to 4 channels", shape_text(own.samples.shape()));
  }
  if (channels < 3)
    return statement.finish(own.deliver(own.samples.astype(own.dtype.component()), options.out));
  const auto channel = [&](int index) { return along_last_axis(own.samples, index); };
  const DType real = float_for(own);
  const Array green = channel(1).astype(real);
  // From differences, so that gray stays what it was. Infinities have none.
  const Array luma =
      own.dtype.is_floating()
          ? 0.299 * channel(0).astype(real) + 0.587 * green + 0.114 * channel(2).astype(real)
          : green + 0.299 * (channel(0).astype(real) - green) + 0.114 * (channel(2).astype(real) - green);
  Array gray = finished(luma, own.finish());
  if (channels == 4) gray = where(arange(2) == 0, along_last_axis(gray, {}), along_last_axis(channel(3), {}));
  std::optional<ImageProperties> properties = own.image;
  if (properties) {
    properties->color_space = ColorSpace::gray;
    properties->channel_axis = channels == 4;
    if (channels < 4) properties->alpha = false;
  }
  return statement.finish(own.deliver(gray, options.out, properties));
}

}  // namespace kernlink::image
