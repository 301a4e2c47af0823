#pragma once

#include "interpret/interpreter.hpp"
#include "interpret/tape.hpp"

namespace kernlink {

/// The parameters of interpreter.kl that follow from the device.
struct TapeShape {
  int group;
  int cells;
  int slots;
};

/// Numbers the opcodes from 1.
Cases cases_for(const Opcodes& opcodes);
ProgramSource interpreter_source(const Opcodes& opcodes, const TapeShape& shape, const DeviceInfo& device);

}  // namespace kernlink
