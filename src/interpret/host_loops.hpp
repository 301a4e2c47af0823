#pragma once

#include "device/backend.hpp"
#include "interpret/opcode.hpp"

namespace kernlink {

/// One opcode over elements that lie side by side in the host's memory.
struct HostLoop {
  struct Arrays {
    /// It may be one of the operands, and otherwise overlaps none.
    void* target;
    std::array<const void*, 3> operands;
    int count;
  };
  using Function = void (*)(const Arrays&, const VectorRoutine&);

  /// Null if the opcode does not exist.
  Function over_arrays = nullptr;
  /// Each is null, or else the loop where that operand is a single value.
  std::array<Function, 2> with_single = {};
  VectorRoutine routine = {};

  void operator()(const Arrays& arrays) const { over_arrays(arrays, routine); }
};

/// `backend` is that of `cpu`.
HostLoop host_loop_for(Opcode opcode, Backend& backend);

}  // namespace kernlink
