#pragma once

#include "backends/cuda/queue.hpp"
#include "device/backend.hpp"

namespace kernlink::cuda {

TextureSupport texture_support(Queue& queue, CUdevice device, const TextureSpec& spec);
std::unique_ptr<DeviceTexture> make_texture(Queue& queue, const TextureSpec& spec, Address over);

}  // namespace kernlink::cuda
