#pragma once

#include "device/dense.hpp"

namespace kernlink::host {

/// Its blocks are the host's, and `run` returns when it is done. Throws DeviceError with what to install.
DenseLibrary& openblas();

}  // namespace kernlink::host
