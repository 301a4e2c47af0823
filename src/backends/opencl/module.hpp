#pragma once

#include "backends/opencl/queue.hpp"

namespace kernlink::opencl {

std::unique_ptr<Module> make_module(Queue& queue, Owned<cl_kernel> kernel, std::string name, bool on_gpu);

}  // namespace kernlink::opencl
