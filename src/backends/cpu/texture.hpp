#pragma once

#include "device/backend.hpp"

namespace kernlink::cpu {

TextureSupport texture_support(const TextureSpec& spec);
std::unique_ptr<DeviceTexture> make_texture(const TextureSpec& spec, Address over);

}  // namespace kernlink::cpu
