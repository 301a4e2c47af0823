// Divides a kernel's instructions among its passes. A softmax has three:
//
//     0   load x, keep it, and find the greatest
//     1   compute exp(x - greatest), keep that, and find the sum
//     2   divide, and store
//
// Each value is computed in the first pass that needs it, so that as few as can be are kept.
#include "lower/passes.hpp"

#include <algorithm>

namespace kernlink {
namespace {

using ir::Instruction;

/// Which instructions are the same all along a line. Those are computed afresh in each pass, not kept.
std::vector<char> uniform_instructions(const ir::Plan& plan) {
  std::vector<char> uniform;
  for (const Instruction& instruction : plan.kernel.instructions) {
    bool is_uniform = true;
    if (instruction.kind == Instruction::Kind::load) {
      const int pattern = plan.streams[instruction.immediate].pattern;
      is_uniform = plan.patterns[pattern].spacing[ir::Plan::line] == ir::Plan::Spacing::fixed;
    } else if (!instruction.is_collective()) {
      is_uniform = std::ranges::all_of(instruction.inputs,
                                       [&](int input) { return input == ir::none || uniform[input]; });
    }
    uniform.push_back(is_uniform ? 1 : 0);
  }
  return uniform;
}

}  // namespace

std::vector<Pass> passes_of(const ir::Plan& plan) {
  const ir::Kernel& kernel = plan.kernel;
  const int count = static_cast<int>(kernel.instructions.size());
  const std::vector<char> uniform = uniform_instructions(plan);
  std::vector<Pass> passes(plan.passes + 1);
  std::vector<int> computed_in(count, ir::none);

  for (int number = 0; number <= plan.passes; ++number) {
    Pass& pass = passes[number];
    std::vector<char> needed(count);
    for (int index = 0; index < count; ++index) {
      const Instruction& instruction = kernel.instructions[index];
      if (!instruction.is_collective() || plan.depth_in_totals[index] != number + 1) continue;
      pass.totals.push_back(index);
      needed[instruction.inputs[0]] = 1;
    }
    // Elements are stored in the last pass, so that every load comes before every store.
    for (std::size_t index = 0; index < kernel.outputs.size(); ++index) {
      const ir::Output& output = kernel.outputs[index];
      if (number != (output.per_line ? plan.passes : plan.passes - 1)) continue;
      pass.outputs.push_back(static_cast<int>(kernel.reads.size() + index));
      needed[output.value] = 1;
      if (output.position != ir::none) needed[output.position] = 1;
    }

    for (int index = count; index-- > 0;) {
      if (needed[index] == 0) continue;
      const Instruction& instruction = kernel.instructions[index];
      if (computed_in[index] != ir::none && uniform[index] == 0) {
        pass.received.push_back(index);
        std::vector<int>& handed_on = passes[computed_in[index]].handed_on;
        if (std::ranges::count(handed_on, index) == 0) handed_on.push_back(index);
        continue;
      }
      computed_in[index] = number;
      pass.computed.push_back(index);
      if (instruction.kind == Instruction::Kind::load)
        pass.inputs.push_back(static_cast<int>(instruction.immediate));
      for (const int input : instruction.inputs) {
        if (input != ir::none && !instruction.is_collective()) needed[input] = 1;
      }
    }
    std::ranges::reverse(pass.received);
    std::ranges::reverse(pass.computed);
    std::ranges::reverse(pass.inputs);
  }
  for (Pass& pass : passes) std::ranges::sort(pass.handed_on);
  return passes;
}

}  // namespace kernlink
