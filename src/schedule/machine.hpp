#pragma once

#include <cstdint>

#include "base/arithmetic_costs.hpp"

namespace kernlink::ir {

/// All that scheduling and lowering know of a device's size.
struct Machine {
  /// Lanes in a group. A group of one is a plain loop that the compiler vectorises.
  int group = 1;
  /// The most lanes that a group may have where one long row needs them.
  int largest_group = 1;
  /// Cores or multiprocessors.
  int units = 1;
  /// What a kernel's arguments may take together.
  int argument_bytes = 4096;
  ArithmeticCosts costs = {};

  /// Whether a GPU has a lane for each of so many elements. Its time is then that of the launch, so the
  /// fewest variants of a kernel, and those that compile soonest, are the best.
  bool takes_at_once(std::int64_t elements) const { return elements <= std::int64_t{4} * group * units; }
};

/// The bytes of arguments that a call leaves to the expressions around it.
inline constexpr int room_beside_call = 512;

}  // namespace kernlink::ir
