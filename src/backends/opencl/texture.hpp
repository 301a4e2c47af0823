#pragma once

#include "backends/opencl/queue.hpp"
#include "device/backend.hpp"

namespace kernlink::opencl {

TextureSupport texture_support(Queue& queue, const DeviceInfo& device, const TextureSpec& spec);
std::unique_ptr<DeviceTexture> make_texture(Queue& queue, const TextureSpec& spec, Address over);

}  // namespace kernlink::opencl
