#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "kernlink/array.hpp"

// Options under Black, Scholes and Merton's model. docs/finance.md defines each term.
#pragma GCC visibility push(default)
namespace kernlink::finance {

inline constexpr double not_given = std::numeric_limits<double>::quiet_NaN();

/// A name in any letter case, or an array of them that broadcasts.
struct Names {
  Names(const char* name) : values{name} {}
  Names(std::string name) : values{std::move(name)} {}
  Names(std::vector<std::string> names)
      : values(std::move(names)), shape{static_cast<std::int64_t>(values.size())} {}
  Names(std::vector<std::string> names, Shape shape) : values(std::move(names)), shape(std::move(shape)) {}

  std::vector<std::string> values;
  Shape shape = {};
};

/// Numbers or arrays, which broadcast. NaN, in a whole term or in one element, means that it is not given.
struct Terms {
  Operand spot = not_given;
  Operand strike = not_given;
  /// In years.
  Operand expiry = not_given;
  /// Continuous rates, where 0.05 is 5%.
  Operand rate = not_given;
  Operand volatility = not_given;
  Operand dividend = not_given;

  Operand barrier = not_given;
  Operand rebate = not_given;
  /// So many evenly spaced dates, the last at expiry. Without `fixings`, monitoring is continuous.
  Operand fixings = not_given;
  Operand first_fixing = not_given;
  Operand exercises = not_given;
  /// The state of a lookback or an Asian that has begun.
  Operand extreme = not_given;
  Operand average_so_far = not_given;
  Operand elapsed = not_given;
  /// How many fixings `average_so_far` holds, in place of `elapsed`.
  Operand past_fixings = not_given;

  Operand exchange_rate = not_given;
  Operand exchange_volatility = not_given;
  Operand foreign_rate = not_given;
  Operand correlation = not_given;

  /// "auto", "closed_form", "tree" or "monte_carlo". A method ignores the settings that it has no use for.
  Names method = "auto";
  Operand steps = not_given;
  Operand paths = not_given;
  Operand seed = not_given;

  /// Of value, delta, gamma, vega, rho, theta, vanna, charm, color, speed, zomma and error.
  std::vector<std::string> outputs = {"value"};
  /// float32 or float64. By default it is float32 where the terms' arrays of floats all are.
  std::optional<DType> dtype = {};
  /// By default the arrays' home.
  std::optional<Device> device = {};
};

/// An array of the terms' broadcast shape for each of `outputs`.
using Prices = std::map<std::string, Array, std::less<>>;

/// `contract` is european, american, bermudan, asian_{arithmetic,geometric}, barrier_{down,up}_{in,out} or
/// lookback_{fixed,floating}, and `type` is call or put. Throws ArgumentError for the first element with a
/// term that is missing, out of range, or not one of its contract's.
Prices price(const Names& contract, const Names& type, const Terms& terms);

/// The volatility at which a european, american or bermudan option has `value`, or NaN where none gives it.
Array implied_volatility(const Names& contract, const Names& type, const Operand& value, const Terms& terms);

/// A number that is carried along a path, as two formulas of the kind that `map` takes.
struct State {
  std::string name;
  std::string initial;
  std::string update;
};

/// Formulas may use `spot`, `previous`, `start`, `time`, `step`, `steps`, `expiry` and `rate`, the states and
/// the variables.
struct Payoff {
  /// What is paid at expiry.
  std::string payment;
  /// At each step they are updated in this order.
  std::vector<State> state = {};
  /// They broadcast with the terms.
  std::vector<std::pair<std::string, Operand>> variables = {};
};

/// Prices `payoff` by Monte Carlo, over `steps` evenly spaced dates. Throws ArgumentError where the payment
/// is not finite, or has its value in paths too rare to draw.
Prices simulate(const Payoff& payoff, const Terms& terms);

/// `simulate`'s plain paths: the terms' shape, and then `paths` rows of `steps` + 1 prices.
Array paths(const Terms& terms);

}  // namespace kernlink::finance
#pragma GCC visibility pop
