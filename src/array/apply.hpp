#pragma once

#include <array>
#include <string_view>

#include "graph/operators.hpp"
#include "queue/context.hpp"

namespace kernlink {

/// Those that there are come first.
using Operands = std::array<const Operand*, 3>;

/// Checks and promotes the operands, and gives the pending result.
Array apply_operator(const Operator& function, const Operands& operands);

/// The home of the arrays that have one, on which the others then settle. Throws ArgumentError if there are
/// two.
Context* common_home(const Operands& operands, std::string_view operation);

}  // namespace kernlink
