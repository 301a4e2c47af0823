#pragma once

#include <array>
#include <cstdint>

#include "kernlink/dtype.hpp"

// Textures at the seam. Extents and offsets are x first, and an axis that is absent has one texel.
namespace kernlink {

enum class AddressMode { clamp, wrap, mirror, border };

struct Sampling {
  std::array<AddressMode, 3> address{};
  bool linear = false;
  bool normalized_coordinates = false;
  /// Only for integers of 8 or 16 bits.
  bool normalized_values = false;
};

using Texels = std::array<std::int64_t, 3>;

struct TextureSpec {
  /// 1, 2 or 4 components.
  DType texel;
  int rank;
  Texels extent;
  Sampling sampling;
  bool writable;
  /// Whether it is over a block of ordinary memory.
  bool over;

  bool reads_floats() const { return texel.is_floating() || sampling.normalized_values; }
};

struct TextureSupport {
  /// What the device must store: perhaps more components, or int16 for a normalised int8.
  DType texel;
  Texels max_extent;
  /// What the offset into a block that it is over must be a multiple of. Zero if there can be none.
  std::int64_t alignment;
};

enum class TextureRole { texture, surface, sampler };

/// Any thread may destroy it, once the work on it that `Backend::record` can see is done.
class DeviceTexture {
 public:
  virtual ~DeviceTexture() = default;

  /// The bytes of a kernel's argument.
  virtual std::uint64_t handle(TextureRole role) const = 0;
  /// Queues a copy between a part of it and the start of a block, where that part lies with no gaps.
  virtual void copy(std::uintptr_t block, bool into_texture, const Texels& offset, const Texels& extent) = 0;
};

}  // namespace kernlink
