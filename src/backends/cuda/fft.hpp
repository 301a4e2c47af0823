#pragma once

#include "backends/cuda/queue.hpp"

namespace kernlink::cuda {

std::string cufft_version();
std::unique_ptr<FftPlan> plan_cufft(Queue& queue, const FftShape& shape);

}  // namespace kernlink::cuda
