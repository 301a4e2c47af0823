#pragma once

#include "device/backend.hpp"

namespace kernlink::cpu {

TextureSupport texture_support(const TextureSpec& spec);
std::unique_ptr<DeviceTexture> make_texture(const TextureSpec& spec, Address over);
/// One that reads the caller's memory, whose rows lie `row_bytes` apart.
std::unique_ptr<DeviceTexture> texture_of(const TextureSpec& spec, Address texels, std::int64_t row_bytes);

}  // namespace kernlink::cpu
