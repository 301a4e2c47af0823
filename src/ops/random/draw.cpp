#include "ops/random/draw.hpp"

#include <random>

#include "base/convert.hpp"

namespace kernlink::random {
namespace {

/// SplitMix64's step and finaliser (Steele, Lea and Flood, 2014).
constexpr std::uint64_t golden_step = 0x9e3779b97f4a7c15;
std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace

Draw::Draw(const Generator& generator, const Options& options, const Operands& parameters,
           std::string_view name, Of result)
    : name(name), device(options.device), generator_(generator) {
  for (const Operand* parameter : parameters) {
    if (parameter == nullptr) continue;
    const DType own = dtype_in(*parameter);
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
  type = resolve_type(DType::Kind::real, Precision::automatic, home_on(device));
  if (result == Of::counts) {
    result_type_ = options.dtype.value_or(int64);
    if (is_inexact(result_type_) || result_type_.width() > 1)
      fail("{}: {} is not an integer type", name, result_type_.name());
    return;
  }
  type = resolve_type(options.dtype.value_or(type), Precision::automatic, home_on(device));
  if (type != float32 && type != float64)
    fail("{}: the type must be float32 or float64, not {}", name, type.name());
}

Array Draw::parameter(const Operand& value) const {
  return value.array() != nullptr ? as_type(*value.array(), type) : full({}, value, {type, device});
}

Array Draw::parameter(const Operand& value, std::string_view which, const Allowed& allowed) const {
  return order(value, which, allowed).values;
}

GammaOrder Draw::order(const Operand& value, std::string_view which, const Allowed& allowed) const {
  std::vector ends{allowed.least, allowed.least};
  if (value.scalar() != nullptr) {
    ends.assign(2, as_double(*value.scalar(), name));
  } else if (const Array& values = *value.array(); values.size() > 0) {
    ends = stack({min(values), max(values)}).astype(DType::Kind::real).get<double>();
  }
  for (const double end : ends) {
    if (!(end >= allowed.least && end <= allowed.greatest))
      fail("{}: `{}` must be {}, not {}", name, which, allowed.words, end);
  }
  return {parameter(value), ends[0], ends[1]};
}

Array Draw::as_counts(const Array& values) const {
  if (values.dtype().is_floating() && result_type_.size() < 8)
    require_fits(max(values, {.initial = 0}).item(), result_type_, name);
  return values.astype(result_type_);
}

Array Draw::next_positions() const {
  const std::uint64_t first = generator_.position_->fetch_add(checked_size(shape, uint64));
  return counter_array(shape, contiguous_strides(shape, 1), home_on(device)).astype(uint64) + first;
}

Array Draw::from_stream(const Operator& function, DType result, const std::optional<Operand>& count) const {
  const Array positions = next_positions();
  if (positions.size() == 0) return positions.astype(result);
  Recording recording(ir::Statement::Kind::map, &function, shape, 1, name);
  recording.read(View::of(positions, name), uint64)
      .number(number_bytes(generator_.seed_, uint64).value(), uint64);
  if (count && count->array() != nullptr) recording.read(View::of(*count->array(), name), uint64);
  if (count && count->scalar() != nullptr)
    recording.number(number_bytes(*count->scalar(), uint64).value(), uint64);
  return recording.define(result, shape, home_on(device));
}

Array Draw::next_keys() const { return next_positions() + mixed(generator_.seed_ + golden_step); }

Array Draw::sampled(const Operator& function, const std::vector<Array>& keys_and_parameters) const {
  const Array& keys = keys_and_parameters[0];
  if (keys.size() == 0) return keys.astype(type);
  Context& context = settled_home(keys_and_parameters, name);
  Recording recording(ir::Statement::Kind::map, &function, shape, 1, name);
  for (const Array& each : keys_and_parameters)
    recording.read(View::of(each, name), &each == &keys ? uint64 : type);
  return recording.define(type, shape, &context);
}

Array Draw::gamma_from_one(const Array& orders) const {
  const Array keys = next_keys();
  if (settled_home(std::array{keys, orders}, name).work_shape().group > 1)
    return sampled(operators::gamma_sampler, {keys, orders, parameter(-1)});
  // A CPU's vectors can make the first try, but only in a loop that has no call for the others.
  const Array first = sampled(operators::quick_gamma, {keys, orders});
  evaluate(first);
  return sampled(operators::gamma_sampler, {keys, orders, first});
}

Array Draw::unit() const {
  return from_stream(type == float64 ? operators::unit64 : operators::unit32, type);
}
Array Draw::open_unit() const {
  return from_stream(type == float64 ? operators::open_unit64 : operators::open_unit32, type);
}
Array Draw::normal() const {
  return from_stream(type == float64 ? operators::normal64 : operators::normal32, type);
}
Array Draw::exponential() const {
  return 0 -
         log(from_stream(type == float64 ? operators::positive_unit64 : operators::positive_unit32, type));
}
Array Draw::below(const Operand& count) const {
  std::uint32_t narrow = 0;
  const bool is_narrow = count.scalar() != nullptr && encode(*count.scalar(), uint32, &narrow) && narrow > 0;
  return from_stream(is_narrow ? operators::integer_below32 : operators::integer_below, uint64, count);
}

Array Draw::gamma(const GammaOrder& order) const {
  if (order.least == 1 && order.greatest == 1) return exponential();
  return order.least < 1 ? exp(log_gamma(order)) : gamma_from_one(order.values);
}

Array Draw::log_gamma(const GammaOrder& order) const {
  if (order.least >= 1) return log(gamma(order));
  // An order is raised by 1, and the result is scaled back by a uniform's power. That may underflow, which
  // its logarithm does not.
  const Array raised = log(gamma_from_one(order.values + 1));
  return raised + log(open_unit()) / order.values;
}

Array Draw::poisson(const Array& mean) const {
  return sampled(operators::poisson_sampler, {next_keys(), mean});
}

Array Draw::binomial(const Array& trials, const Array& chance) const {
  return sampled(operators::binomial_sampler, {next_keys(), trials, chance});
}

Array Draw::vonmises(const Array& kappa) const {
  return sampled(operators::vonmises_sampler, {next_keys(), kappa});
}

std::vector<Generator> Generator::spawn(std::int64_t n_children) const {
  constexpr std::int64_t most = 1 << 24;
  if (n_children < 0 || n_children > most)
    fail("spawn: the count must be from 0 to {}, not {}", most, n_children);
  const std::uint64_t first = position_->fetch_add(n_children);
  std::vector<Generator> children;
  children.reserve(n_children);
  for (std::int64_t child = 0; child < n_children; ++child)
    children.emplace_back(mixed(mixed(seed_) + (first + child + 1) * golden_step));
  return children;
}

Generator default_rng(std::optional<std::uint64_t> seed) {
  if (seed) return Generator(*seed);
  std::random_device system;
  return Generator(std::uniform_int_distribution<std::uint64_t>()(system));
}

}  // namespace kernlink::random
