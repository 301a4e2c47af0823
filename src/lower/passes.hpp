#pragma once

#include "lower/plan.hpp"

namespace kernlink {

/// What a kernel does for each element, one time that it goes over a line. The lists of instructions ascend.
struct Pass {
  /// Instructions whose values an earlier pass has kept.
  std::vector<int> received;
  std::vector<int> computed;
  /// Instructions whose values it keeps for a later pass.
  std::vector<int> handed_on;
  /// The `reduce` instructions that it adds to, or the `call` that it feeds.
  std::vector<int> totals;
  /// The streams that it loads and stores.
  std::vector<int> inputs;
  std::vector<int> outputs;
};

/// The plan's passes, and then one more that is done once for each line, to store its totals and what follows
/// from them.
std::vector<Pass> passes_of(const ir::Plan& plan);

}  // namespace kernlink
