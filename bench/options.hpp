#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "timing.hpp"

// References for the rows that price options.
namespace bench {

/// The `asian` row's value, by a recursion over the dates on a fine grid.
inline constexpr double asian_call = 5.781824;

struct Put {
  double spot, strike, expiry, rate, volatility;

  double european() const {
    const double deviation = volatility * std::sqrt(expiry), cash = strike * std::exp(-rate * expiry);
    const double upper = std::log(spot / cash) / deviation + deviation / 2;
    return (cash * std::erfc((upper - deviation) / std::sqrt(2)) - spot * std::erfc(upper / std::sqrt(2))) /
           2;
  }

  /// Cox, Ross and Rubinstein's tree, whose odd and even sizes err in opposite ways.
  double american() const { return (binomial(10000) + binomial(10001)) / 2; }

  double binomial(int steps) const {
    const double up = std::exp(volatility * std::sqrt(expiry / steps)),
                 growth = std::exp(rate * expiry / steps);
    const double chance = (growth - 1 / up) / (up - 1 / up);
    std::vector<double> values(steps + 2), gains(2 * steps + 1);
    for (int at = 0; at <= 2 * steps; ++at) gains[at] = strike - spot * std::pow(up, at - steps);
    for (int step = steps; step >= 0; --step) {
      for (int at = 0; at <= step; ++at) {
        const double held = (chance * values[at + 1] + (1 - chance) * values[at]) / growth;
        // Subnormal numbers are slow.
        values[at] = std::max({held, gains[steps - step + 2 * at], 1e-100});
      }
    }
    return values[0];
  }
};

/// The put at `index` in the book of the `black-scholes` and `american` rows.
inline Put put_at(std::int64_t index) {
  return {80 + 40.0 * random_at(index, 0), 80 + 40.0 * random_at(index, 1), 0.25 + 1.75 * random_at(index, 2),
          0.05, 0.1 + 0.4 * random_at(index, 3)};
}

/// Checks four of the `american` row's values, to a hundredth.
inline void check_americans(const double* values, std::int64_t count) {
  for (std::int64_t index = 0; index < count; index += std::max<std::int64_t>(count / 3, 1))
    require_close(1000 + values[index], 1000 + put_at(index).american());
}

}  // namespace bench
