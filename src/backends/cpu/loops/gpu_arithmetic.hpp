#pragma once

#include "backends/cpu/loops/llvm.hpp"

namespace kernlink::cpu {

/// Gives a GPU's result to what C++ leaves undefined. No division traps, a shift by a type's width or more
/// moves every bit out, and a conversion to an integer saturates. It must come before any optimisation.
void use_gpu_arithmetic(const llvm::Module& code, llvm::Value function);

}  // namespace kernlink::cpu
