#pragma once

#include "compile/program_cache.hpp"
#include "expr/plan.hpp"

namespace kernlink {

/// The kernel for `plan`. Its arguments are the output, the layout, the graph's buffers and constants in
/// order, and for a reduction the identity.
ProgramSource generate(const Plan& plan, const DeviceInfo& device);

/// The type in which a kernel holds a component of `type`.
inline DType register_type(DType type) { return type.component() == float16 ? float32 : type.component(); }

}  // namespace kernlink
