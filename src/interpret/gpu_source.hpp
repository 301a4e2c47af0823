#pragma once

#include "interpret/interpreter.hpp"
#include "interpret/tape.hpp"

namespace kernlink {

/// Numbers the opcodes from 1.
Cases cases_for(const Opcodes& opcodes);
ProgramSource interpreter_source(const Opcodes& opcodes, const TapeShape& shape, const DeviceInfo& device);

}  // namespace kernlink
