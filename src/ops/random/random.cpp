// The uniform and normal distributions, which stay right at the ends of their types' ranges.
#include "kernlink/random.hpp"

#include "array/facts.hpp"
#include "base/convert.hpp"
#include "ops/random/draw.hpp"

namespace kernlink::random {
namespace {

double rounded_for(const Draw& draw, double value) {
  return draw.type == float32 ? static_cast<float>(value) : value;
}

/// An array in the type of the draw. A number stays one.
Operand converted_for(const Draw& draw, const Operand& parameter) {
  return parameter.array() != nullptr ? draw.parameter(parameter) : parameter;
}

void require_finite(const Draw& draw, const Operand& parameter, std::string_view which) {
  const bool finite = parameter.array() != nullptr
                          ? all(isfinite(draw.parameter(parameter))).item<bool>()
                          : std::isfinite(rounded_for(draw, as_double(*parameter.scalar(), draw.name)));
  if (!finite) fail("{}: `{}` is not finite in {}", draw.name, which, draw.type.name());
}

/// As in NumPy, NaN passes.
void require_deviation(const Operand& scale) {
  const Array* array = scale.array();
  const Scalar least =
      array != nullptr ? min(where(*array < 0, *array, 0), {.initial = 0}).item() : *scale.scalar();
  if (as_double(least, "normal") < 0) fail("normal: the scale {} is negative", as_double(least, "normal"));
}

/// How `uniform` takes fractions to its range: they become (fraction * width + start) * factor, and are then
/// held between `least` and `greatest`, since rounding may take one to the bound that it must stay below.
struct Stretch {
  Operand width, start, least, greatest;
  /// 2 where the whole width would overflow, so that `width` and `start` are halves.
  Operand factor;
};

Stretch stretch_of_numbers(const Draw& draw, double low, double high) {
  const double factor = std::isfinite(rounded_for(draw, high - low)) ? 1 : 2, first = rounded_for(draw, low);
  const double last = draw.type == float32 ? std::nextafter(static_cast<float>(high), static_cast<float>(low))
                                           : std::nextafter(high, low);
  return {high / factor - low / factor, low / factor, std::min(first, last), std::max(first, last), factor};
}

Stretch stretch_of_arrays(const Draw& draw, const Operand& low, const Operand& high) {
  const Array factor = isinf(subtract(high, low)).astype(draw.type) + 1, last = nextafter(high, low);
  return {high / factor - low / factor, low / factor, minimum(low, last), maximum(low, last), factor};
}

WideInteger whole_of(const Scalar& number) {
  std::int64_t with_sign = 0;
  std::uint64_t without = 0;
  if (encode(number, int64, &with_sign)) return with_sign;
  if (encode(number, uint64, &without)) return without;
  if (number.value() == Scalar::Value(0x1p64)) return WideInteger{1} << 64;
  fail("integers: the bound {} is not an integer of at most 64 bits", scalar_text(number));
}

/// The least or the greatest of a bound's values.
Scalar extreme_bound(const Operand& bound, Array (*extreme)(const Array&, const ReduceOptions&)) {
  return bound.scalar() != nullptr ? *bound.scalar() : extreme(*bound.array(), {}).item();
}

/// A bound modulo 2^64.
Operand wrapped_bound(const Operand& bound) {
  if (bound.scalar() != nullptr) return static_cast<std::uint64_t>(whole_of(*bound.scalar()));
  return (bound.array()->dtype() == uint64 ? *bound.array() : bound.array()->astype(int64)).astype(uint64);
}

}  // namespace

Array Generator::random(const Options& options) const { return Draw(*this, options, {}, "random").unit(); }

Array Generator::uniform(const Operand& low, const Operand& high, const Options& options) const {
  const Draw draw(*this, options, {&low, &high}, "uniform");
  require_finite(draw, low, "low");
  require_finite(draw, high, "high");
  const Stretch stretch = low.scalar() != nullptr && high.scalar() != nullptr
                              ? stretch_of_numbers(draw, as_double(*low.scalar(), draw.name),
                                                   as_double(*high.scalar(), draw.name))
                              : stretch_of_arrays(draw, converted_for(draw, low), converted_for(draw, high));
  const Array values = (draw.unit() * stretch.width + stretch.start) * stretch.factor;
  return minimum(stretch.greatest, maximum(stretch.least, values));
}

Array Generator::normal(const Operand& loc, const Operand& scale, const Options& options) const {
  const Draw draw(*this, options, {&loc, &scale}, "normal");
  require_deviation(scale);
  const Array standard = draw.normal();
  const Operand mean = converted_for(draw, loc), deviation = converted_for(draw, scale);
  // The product may overflow where the sum does not, so a huge deviation is taken in sixteenths.
  const double huge = greatest_of(draw.type) / 16;
  if (scale.scalar() != nullptr && as_double(*scale.scalar(), draw.name) < huge)
    return standard * deviation + mean;
  const Array factor = where(greater(deviation, huge), 16, 1).astype(draw.type);
  return (standard * (deviation / factor) + mean / factor) * factor;
}

Array Generator::standard_normal(const Options& options) const { return normal(0.0, 1.0, options); }

Array Generator::integers(const Operand& low, const Operand& high, const Options& options) const {
  const Draw draw(*this, options, {&low, &high}, "integers", Draw::Of::counts);
  if (element_count(draw.shape) == 0) return draw.as_counts(draw.below(0));
  const Scalar least = extreme_bound(low, min), greatest = extreme_bound(high, max);
  const int included = options.endpoint ? 1 : 0;
  const WideInteger first = whole_of(least), end = whole_of(greatest) + included;
  const auto is_single = [](const Operand& bound) {
    return bound.scalar() != nullptr || bound.array()->size() == 1;
  };
  const bool are_single = is_single(low) && is_single(high);
  if (first >= end ||
      (!are_single && any((options.endpoint ? greater : greater_equal)(low, high)).item<bool>()))
    fail("integers: there are none from {} up to {}", are_single ? scalar_text(least) : "a `low`",
         are_single ? scalar_text(greatest) : "its `high`");
  const DType type = options.dtype.value_or(int64);
  if (!Bounds{first, end - 1}.lie_within(bounds_of_type(type)))
    fail("integers: {} cannot hold all from {} up to {}", type.name(), scalar_text(least),
         scalar_text(greatest));
  if (are_single)
    return draw.as_counts(draw.below(static_cast<std::uint64_t>(end - first)) +
                          static_cast<std::uint64_t>(first));
  return draw.as_counts(draw.below(subtract(wrapped_bound(high), wrapped_bound(low)) + included) +
                        wrapped_bound(low));
}

Array Generator::integers(const Operand& low, const Options& options) const {
  return integers(0, low, options);
}

}  // namespace kernlink::random
