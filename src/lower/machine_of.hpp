#pragma once

#include <algorithm>

#include "queue/context.hpp"
#include "schedule/machine.hpp"

namespace kernlink {

inline ir::Machine machine_of(const Context& context) {
  const DeviceInfo& device = context.info();
  ir::Machine machine{context.work_shape().group, context.work_shape().group,
                      std::max(device.compute_units, 1)};
  // An OpenCL driver may refuse a larger group for a kernel that needs many registers.
  if (device.gpu && device.language == Language::cuda) machine.largest_group = 512;
  if (const std::int64_t bytes = context.capabilities().argument_bytes; bytes > 0)
    machine.argument_bytes = static_cast<int>(std::min<std::int64_t>(bytes, machine.argument_bytes));
  machine.costs = context.capabilities().costs;
  return machine;
}

}  // namespace kernlink
