#pragma once

#include "programs/runtime/api.hpp"

namespace kernlink::runtime {

/// Those of the one device. Its limits are a GPU's, so that what runs here runs there.
const cudaDeviceProp& device_properties();

}  // namespace kernlink::runtime
