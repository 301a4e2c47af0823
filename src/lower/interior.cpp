#include "lower/interior.hpp"

#include <algorithm>

namespace kernlink {
namespace {

using Kind = ir::Instruction::Kind;

bool is_shift(const Operator* function) {
  constexpr std::array shifts{&operators::shift_around, &operators::shift_to_edge,
                              &operators::shift_reflected, &operators::shift_mirrored,
                              &operators::lands_inside};
  return std::ranges::count(shifts, function) > 0;
}

}  // namespace

Interior interior_of(const ir::Plan& plan, const Pass& pass) {
  Interior interior;
  // The interior is taken before the edges, which would change the order of a scatter.
  const bool has_runs = plan.walk != ir::Plan::Walk::squares && plan.walk != ir::Plan::Walk::batches;
  if (plan.group > 1 || !has_runs || plan.kernel.in_order) return interior;
  const auto is_even = [&](int input) {
    return input == ir::none || std::ranges::binary_search(interior.even, input);
  };
  for (const int index : pass.computed) {
    const ir::Instruction& instruction = plan.kernel.instructions[index];
    const bool is_position =
        instruction.kind == Kind::load && plan.kernel.reads[instruction.immediate].buffer == ir::none;
    const bool shifts = is_shift(instruction.function);
    const bool keeps_even = shifts || instruction.kind == Kind::advance || instruction.kind == Kind::number;
    if (!is_position && !(keeps_even && std::ranges::all_of(instruction.inputs, is_even))) continue;
    interior.even.push_back(index);
    if (shifts) interior.shifts.push_back(index);
  }
  return interior;
}

}  // namespace kernlink
