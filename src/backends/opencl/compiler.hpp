#pragma once

#include "backends/opencl/queue.hpp"
#include "device/backend.hpp"

namespace kernlink::opencl {

Binary compile(Queue& queue, const CompileRequest& request);

/// The kernel of a binary that `compile` made for `request`.
Owned<cl_kernel> load_kernel(Queue& queue, const CompileRequest& request, const Binary& binary);

}  // namespace kernlink::opencl
