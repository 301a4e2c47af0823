#pragma once

#include "lower/passes.hpp"

// Rolls and pads are gathers, whose loads a CPU makes one element at a time. But away from the edges their
// shifts land inside the array, and the loads then lie in order. So a CPU takes that *interior* of each run
// in a loop of its own:
//
//     edge       y[i] = x[i < 1 ? n - 1 : i - 1]
//     interior   y[i] = x[i - 1]                      for i from 1 up to n
//
// A GPU's lanes each compute their own address anyway, so it has only the first form.
namespace kernlink {

/// The instructions with which a pass finds the interior of a run.
struct Interior {
  /// The shifts whose coordinates move evenly along the interior.
  std::vector<int> shifts;
  /// All the instructions whose values do so. They read no memory, and include the operands of the shifts.
  std::vector<int> even;
};

Interior interior_of(const ir::Plan& plan, const Pass& pass);

}  // namespace kernlink
