#pragma once

#include <array>
#include <string_view>

#include "graph/operators.hpp"
#include "queue/context.hpp"

namespace kernlink {

struct View;

/// Unused slots are null and come last.
using Operands = std::array<const Operand*, 3>;

/// Checks and promotes the operands, and gives the pending result. If that has the type and shape of
/// `target`, it may be written there instead, and the handle is then empty. No operand overlaps `target`
/// except element for element.
Array apply_operator(const Operator& function, const Operands& operands, const View* target = nullptr);

/// The home of the arrays that have one, on which the others then settle. Throws ArgumentError if there are
/// two.
Context* common_home(const Operands& operands, std::string_view operation);

}  // namespace kernlink
