#pragma once

#include "backends/opencl/queue.hpp"
#include "device/backend.hpp"

// A GPU's transforms are VkFFT's. A CPU's are the host's, on a mapped buffer, which is many times as fast.
namespace kernlink::opencl {

std::string fft_provider(const DeviceInfo& device);
std::unique_ptr<FftPlan> plan_fft(Queue& queue, const DeviceInfo& device, const FftShape& shape);

std::string vkfft_version();
std::unique_ptr<FftPlan> plan_vkfft(Queue& queue, const FftShape& shape);

}  // namespace kernlink::opencl
