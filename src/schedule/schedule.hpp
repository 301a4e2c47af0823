#pragma once

#include <string_view>

#include "schedule/kernel.hpp"
#include "schedule/machine.hpp"

// Scheduling turns a graph into kernels. It is a pure function, in four passes:
//   liveness.cpp   what is dead, what must be stored, and what may stay pending
//   inlining.cpp   which values their readers compute themselves
//   task.cpp       a kernel for each node that is left
//   fusion.cpp     which of those share a launch, within the limit that turns.cpp sets for a loop
namespace kernlink::ir {

struct Step {
  /// It has no outputs if all that it would store is dead, and is then not launched.
  Kernel kernel;
  /// Why it is not part of an earlier step.
  std::string_view boundary = {};
  /// The nodes that are no longer pending once it is queued.
  std::vector<int> finishes = {};
  /// The buffers that no later step needs.
  std::vector<int> releases = {};
};

/// After any number of its steps, the nodes that are not finished are still a program with the right results.
struct Schedule {
  std::vector<Step> steps;
  /// The values that are computed but not stored, and which stay pending since they are kept.
  std::vector<int> left_pending = {};
};

enum class Fusing : char {
  all,
  /// Each kernel stores one node, so that it needs little memory and can be cut into pieces.
  one_result,
  /// The last node is one kernel, whatever that costs.
  whole_formula
};

Schedule schedule(const Graph& graph, const Machine& machine, Fusing fusing = Fusing::all);

}  // namespace kernlink::ir
