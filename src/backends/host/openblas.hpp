#pragma once

#include "device/dense.hpp"

namespace kernlink::host {

/// Its blocks are the host's, and `run` returns when it is done. Throws DeviceError with what to install.
DenseLibrary& openblas();
/// One of its routines, by its Fortran name, such as "sgemm_".
void* openblas_routine(const char* name);

}  // namespace kernlink::host
