#pragma once

#include "compile/program_cache.hpp"
#include "lower/plan.hpp"
#include "lower/scalar_code.hpp"

namespace kernlink {

/// The kernel for `plan`. Its arguments are the layout, the plan's buffers, and the immediates of the
/// instructions that `takes_argument`, in order.
ProgramSource generate(const ir::Plan& plan, const DeviceInfo& device);

inline bool takes_argument(const ir::Instruction& instruction) {
  return instruction.kind == ir::Instruction::Kind::number || instruction.is_position_arithmetic();
}

/// What a scan makes of two values, as the kernel's `COMBINE(a, b)`. It may be nothing.
struct Combiner {
  const Operator* function = nullptr;
  /// Or else a formula, whose variable 0 is the earlier value and 1 the later.
  std::shared_ptr<const Formula> formula = {};

  std::string key() const;
};

/// The source by which a built-in's kernel reads `plan`'s values, and hands on its results if it is the
/// plan's call. input.kl and output.kl say how.
std::string input_source(const ir::Plan& plan, const Combiner& combiner);

}  // namespace kernlink
