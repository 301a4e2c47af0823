#pragma once

#include <cmath>

#include "array/apply.hpp"
#include "ops/compose.hpp"

namespace kernlink::random {

/// The values that a parameter may have. NaN is never one.
struct Allowed {
  double least;
  double greatest;
  std::string_view words;
};
inline constexpr Allowed not_negative{0, INFINITY, "at least 0"};
inline constexpr Allowed above_zero{0x1p-1074, INFINITY, "above 0"};
inline constexpr Allowed probability{0, 1, "from 0 to 1"};
/// What a count is drawn from, so that int64 holds it.
inline constexpr Allowed countable{0, 0x1p62, "from 0 to 2^62"};

/// The shape of a gamma distribution, with bounds on its values, by which the quickest method is chosen.
struct GammaOrder {
  Array values;
  double least;
  double greatest;
};

/// One call of a generator: its shape, device and type, and the numbers that distributions are made of. Each
/// of those takes one position of the stream for each element.
class Draw {
 public:
  enum class Of { floats, counts };

  Draw(const Generator& generator, const Options& options, const Operands& parameters, std::string_view name,
       Of result = Of::floats);

  /// A parameter in `type`. With `allowed`, an array is checked on its device, with a wait.
  Array parameter(const Operand& value) const;
  Array parameter(const Operand& value, std::string_view which, const Allowed& allowed) const;
  GammaOrder order(const Operand& value, std::string_view which, const Allowed& allowed) const;
  /// A result that is whole numbers, in the type that was asked for. Checking that a type narrower than int64
  /// holds those that are floats waits for the device.
  Array as_counts(const Array& values) const;

  /// From 0 up to but not including 1.
  Array unit() const;
  /// Between 0 and 1, and never either.
  Array open_unit() const;
  Array normal() const;
  Array exponential() const;
  /// Integers in uint64 from 0 up to `count`, where 0 stands for 2^64.
  Array below(const Operand& count) const;

  // The distributions of samplers.kl.
  Array gamma(const GammaOrder& order) const;
  Array log_gamma(const GammaOrder& order) const;
  Array poisson(const Array& mean) const;
  Array binomial(const Array& trials, const Array& chance) const;
  Array vonmises(const Array& kappa) const;

  const std::string_view name;
  Shape shape;
  std::optional<Device> device;
  /// The floats that it computes in.
  DType type = float64;

 private:
  /// `function` of the next positions and the seed, and perhaps a count.
  Array from_stream(const Operator& function, DType result, const std::optional<Operand>& count = {}) const;
  Array next_positions() const;
  /// For each element, the key of a stream of its own. Philox's streams are independent even for neighbouring
  /// keys.
  Array next_keys() const;
  Array sampled(const Operator& function, const std::vector<Array>& keys_and_parameters) const;
  /// For orders of at least 1.
  Array gamma_from_one(const Array& orders) const;

  const Generator& generator_;
  DType result_type_ = int64;
};

}  // namespace kernlink::random
