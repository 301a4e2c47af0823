#pragma once

#include <memory>
#include <string>

#include "backends/cuda/queue.hpp"
#include "device/backend.hpp"

namespace kernlink::cuda {

std::unique_ptr<Module> load_module(Queue& queue, const Binary& binary, const std::string& name,
                                    bool has_kernel);

}  // namespace kernlink::cuda
