#pragma once

#include "backends/opencl/queue.hpp"
#include "device/backend.hpp"

// A GPU's products are CLBlast's, where that is installed. All else is the host's, on mapped buffers: no
// OpenCL library has the factorings, and on a CPU the host's products are many times as fast.
namespace kernlink::opencl {

std::unique_ptr<DenseLibrary> open_dense(Queue& queue, const DeviceInfo& device, bool for_products);

}  // namespace kernlink::opencl
