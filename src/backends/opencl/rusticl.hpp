#pragma once

#include "backends/opencl/api.hpp"

namespace kernlink::opencl {

/// Throws DeviceError for a device that would give wrong results. Mesa 22 misplaces the members of structs,
/// and its llvmpipe silently ends a kernel's loops after 65,535 turns. Mesa 25 does neither, so only the
/// versions before it are tried.
void require_sound_rusticl(cl_device_id device);

}  // namespace kernlink::opencl
