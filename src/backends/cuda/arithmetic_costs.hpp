#pragma once

#include <algorithm>
#include <cmath>

#include "base/arithmetic_costs.hpp"

namespace kernlink::cuda {

/// What the driver says of a card's speed.
struct CardSpeeds {
  int architecture, units;
  int clock_khz, memory_clock_khz, bus_bits;
  int singles_per_double;
};

inline ArithmeticCosts arithmetic_costs(const CardSpeeds& card) {
  // The cost model was fitted to cards whose peaks give so many float32 operations for a byte, and half as
  // many of float64.
  constexpr double fitted_operations = 8;
  const bool has_half_the_lanes =
      card.architecture == 60 || (card.architecture >= 70 && card.architecture <= 80);
  const double operations = 1.0 * card.clock_khz * card.units * (has_half_the_lanes ? 64 : 128);
  // Memory moves data twice a cycle. A GPU that shares the host's may report no bus.
  const double bytes = 2.0 * card.memory_clock_khz * card.bus_bits / 8;
  if (operations <= 0 || bytes <= 0) return {};
  // The model is coarse, so cards that differ by less than a factor of 2 from it keep its schedules.
  const auto coarsely = [](double cost) {
    return std::clamp(std::exp2(2 * std::round(std::log2(cost) / 2)), 0.25, 16.0);
  };
  const double cost = fitted_operations * bytes / operations;
  return {coarsely(cost), coarsely(cost * card.singles_per_double / 2)};
}

}  // namespace kernlink::cuda
