#pragma once

#include <string>

#include "kernlink/device.hpp"

// Built-in kernels are written once, in the C that every device's compiler takes.
namespace kernlink {

/// How a built-in divides its work on one kind of device. A group of lanes owns a contiguous span.
struct WorkShape {
  /// Lanes in a group. A group of one is a plain loop that the compiler vectorises.
  int group;
};

WorkShape work_shape(const DeviceInfo& device);

/// What every built-in starts with: `GROUP`, `HAS_FLOAT64`, the `KL_` spellings and the `kl_` types.
std::string builtin_prelude(const DeviceInfo& device, const WorkShape& shape);

}  // namespace kernlink
