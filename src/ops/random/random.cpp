#include "kernlink/random.hpp"

#include <cfloat>
#include <cmath>
#include <random>

#include "array/apply.hpp"
#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/reduce.hpp"

namespace kernlink::random {
namespace {

/// An element-wise function of a position and a seed, and perhaps a count.
constexpr Operator drawing(std::string_view name, int arity, std::string_view code) {
  return {{name, arity, {}}, Rule::same, {"", code, "", ""}, "ops/random/philox.kl"};
}
constexpr std::array units{drawing("random32", 2, "kl_unit32(kl_philox(a, b).first)"),
                           drawing("random64", 2, "kl_unit64(kl_philox(a, b).first)")};
constexpr std::array normals{drawing("normal32", 2, "kl_normal32(kl_philox(a, b))"),
                             drawing("normal64", 2, "kl_normal64(kl_philox(a, b))")};
constexpr Operator below = drawing("integers", 3, "kl_random_below(kl_philox(a, b), c)");

Array drawn(const Operator& function, DType type, const Array& positions, std::uint64_t seed,
            std::uint64_t count = 0) {
  if (positions.size() == 0) return positions.astype(type);
  const View& view = View::of(positions, function.name);
  Recording recording(ir::Statement::Kind::map, &function, view.shape, 1, function.name);
  recording.read(view, uint64).number(number_bytes(seed, uint64).value(), uint64);
  if (function.arity > 2) recording.number(number_bytes(count, uint64).value(), uint64);
  return recording.define(type, view.shape, view.home());
}

double real_of(const Scalar& number) {
  double value = 0;
  encode(number, float64, &value);
  return value;
}

/// The shape, device and type of a draw of floats.
struct Request {
  Request(const Options& options, const Operands& parameters, std::string_view name)
      : name(name), device(options.device) {
    for (const Operand* parameter : parameters) {
      if (parameter == nullptr) continue;
      const DType own =
          parameter->array() != nullptr ? parameter->array()->dtype() : parameter->scalar()->dtype();
      if (own.is_complex() || own.width() > 1) fail("{} takes real numbers, not {}", name, own.name());
      if (parameter->array() != nullptr) shape = broadcast_shapes(shape, parameter->array()->shape(), name);
    }
    if (options.size) {
      checked_size(*options.size, float64);
      if (!stretches(shape, *options.size))
        fail("{}: parameters of shape {} do not stretch to the size {}", name, shape_text(shape),
             shape_text(*options.size));
      shape = *options.size;
    }
    if (Context* home = common_home(parameters, name); home != nullptr && !device) device = home->device();
    type = resolve_type(options.dtype.value_or(DType::Kind::real), Precision::automatic, home_on(device));
    if (type != float32 && type != float64)
      fail("{}: the type must be float32 or float64, not {}", name, type.name());
  }

  Operand converted(const Operand& parameter) const {
    return parameter.array() != nullptr ? parameter.array()->astype(type) : parameter;
  }

  // An array is checked on its device, with a wait.
  void require_finite(const Operand& parameter, std::string_view which) const {
    const bool finite = parameter.array() != nullptr
                            ? all(isfinite(parameter.array()->astype(type))).item<bool>()
                            : std::isfinite(rounded(real_of(*parameter.scalar())));
    if (!finite) fail("{}: `{}` is not finite in {}", name, which, type.name());
  }
  void require_not_negative(const Operand& parameter, std::string_view which) const {
    const Array* array = parameter.array();
    if (array != nullptr && array->size() == 0) return;
    const Scalar least = array != nullptr ? min(where(*array < 0, *array, 0)).item() : *parameter.scalar();
    if (real_of(least) < 0) fail("{}: the {} {} is negative", name, which, real_of(least));
  }

  double rounded(double value) const { return type == float32 ? static_cast<float>(value) : value; }

  const std::string_view name;
  Shape shape;
  std::optional<Device> device;
  DType type = float64;
};

/// How `uniform` takes fractions to its range: they become (fraction * width + start) * factor, and are then
/// held between `least` and `greatest`, since rounding may take one to the bound that it must stay below.
struct Stretch {
  Operand width, start, least, greatest;
  /// 2 where the whole width would overflow, so that `width` and `start` are halves.
  Operand factor;
};

Stretch stretch_of_numbers(const Request& request, double low, double high) {
  const double factor = std::isfinite(request.rounded(high - low)) ? 1 : 2, first = request.rounded(low);
  const double last = request.type == float32
                          ? std::nextafter(static_cast<float>(high), static_cast<float>(low))
                          : std::nextafter(high, low);
  return {high / factor - low / factor, low / factor, std::min(first, last), std::max(first, last), factor};
}

Stretch stretch_of_arrays(const Request& request, const Operand& low, const Operand& high) {
  const Array factor = isinf(subtract(high, low)).astype(request.type) + 1, last = nextafter(high, low);
  return {high / factor - low / factor, low / factor, minimum(low, last), maximum(low, last), factor};
}

__extension__ using Wide = __int128;

Wide whole_of(const Scalar& number) {
  std::int64_t with_sign = 0;
  std::uint64_t without = 0;
  if (encode(number, int64, &with_sign)) return with_sign;
  if (encode(number, uint64, &without)) return without;
  if (number.value() == Scalar::Value(0x1p64)) return Wide{1} << 64;
  fail("integers: the bound {} is not an integer of at most 64 bits", scalar_text(number));
}

}  // namespace

Array Generator::advance(const Shape& shape, const std::optional<Device>& device) const {
  const std::uint64_t first = position_->fetch_add(checked_size(shape, uint64));
  return counter_array(shape, contiguous_strides(shape, 1), home_on(device)).astype(uint64) + first;
}

Array Generator::random(const Options& options) const {
  const Request request(options, {}, "random");
  return drawn(units[request.type == float64 ? 1 : 0], request.type, advance(request.shape, request.device),
               seed_);
}

Array Generator::uniform(const Operand& low, const Operand& high, const Options& options) const {
  const Request request(options, {&low, &high}, "uniform");
  request.require_finite(low, "low");
  request.require_finite(high, "high");
  const Operand from = request.converted(low), to = request.converted(high);
  const Stretch stretch = from.scalar() != nullptr && to.scalar() != nullptr
                              ? stretch_of_numbers(request, real_of(*from.scalar()), real_of(*to.scalar()))
                              : stretch_of_arrays(request, from, to);
  const Array fractions = random({request.shape, request.type, request.device});
  const Array values = (fractions * stretch.width + stretch.start) * stretch.factor;
  return minimum(stretch.greatest, maximum(stretch.least, values));
}

Array Generator::normal(const Operand& loc, const Operand& scale, const Options& options) const {
  const Request request(options, {&loc, &scale}, "normal");
  request.require_not_negative(scale, "scale");
  const Array standard = drawn(normals[request.type == float64 ? 1 : 0], request.type,
                               advance(request.shape, request.device), seed_);
  const Operand mean = request.converted(loc), deviation = request.converted(scale);
  // The product may overflow where the sum does not, so a huge deviation is taken in sixteenths.
  const double huge = (request.type == float32 ? FLT_MAX : DBL_MAX) / 16;
  if (scale.scalar() != nullptr && real_of(*scale.scalar()) < huge) return standard * deviation + mean;
  const Array factor = where(greater(deviation, huge), 16, 1).astype(request.type);
  return (standard * (deviation / factor) + mean / factor) * factor;
}

Array Generator::integers(const Scalar& low, const Scalar& high, const Options& options) const {
  const DType type = options.dtype.value_or(int64);
  if ((!type.is_integer() && type != bool_) || type.width() > 1)
    fail("integers: {} is not an integer type", type.name());
  const Wide first = whole_of(low), end = whole_of(high) + (options.endpoint ? 1 : 0);
  const Wide limit = type == bool_ ? 2 : Wide{1} << (8 * type.size() - (type.is_signed_integer() ? 1 : 0));
  if (first >= end) fail("integers: there are none from {} up to {}", scalar_text(low), scalar_text(high));
  if (first < (type.is_signed_integer() ? -limit : 0) || end > limit)
    fail("integers: {} cannot hold all from {} up to {}", type.name(), scalar_text(low), scalar_text(high));
  const Array steps = drawn(below, uint64, advance(options.size.value_or(Shape()), options.device), seed_,
                            static_cast<std::uint64_t>(end - first));
  return (steps + static_cast<std::uint64_t>(first)).astype(type);
}

Generator default_rng(std::optional<std::uint64_t> seed) {
  if (seed) return Generator(*seed);
  std::random_device system;
  return Generator(std::uniform_int_distribution<std::uint64_t>()(system));
}

}  // namespace kernlink::random
