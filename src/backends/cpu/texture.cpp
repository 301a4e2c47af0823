// Samples as a Hopper GPU's texture units do. Each rounding here is fitted to that hardware's values.
#include "backends/cpu/texture.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "backends/cpu/language/interface.cuh"
#include "base/error.hpp"
#include "base/half.hpp"
#include "base/host_memory.hpp"

namespace kernlink::cpu {
namespace {

using __kl_cpu::Texel;

struct SampledTexture : __kl_cpu::Texture {
  TextureSpec spec;
};

/// Any float, times an extent and 256, as an integer. NaN counts as 0.
std::int64_t floor_of(double value) {
  const double held = value > -0x1p60 ? std::min(value, 0x1p60) : std::isnan(value) ? 0 : -0x1p60;
  const auto whole = static_cast<std::int64_t>(held);
  return whole - (static_cast<double>(whole) > held ? 1 : 0);
}

/// The texel that stands at `index`, or -1 for the border.
std::int64_t addressed(std::int64_t index, std::int64_t extent, AddressMode mode) {
  if (index >= 0 && index < extent) return index;
  if (mode == AddressMode::clamp) return index < 0 ? 0 : extent - 1;
  if (mode == AddressMode::border) return -1;
  const std::int64_t period = mode == AddressMode::wrap ? extent : 2 * extent;
  index = (index % period + period) % period;
  return index < extent ? index : period - 1 - index;
}

template <class T>
float float_of(T stored) {
  if constexpr (std::is_integral_v<T>) {
    return std::max(static_cast<float>(stored) / static_cast<float>(std::numeric_limits<T>::max()), -1.0F);
  } else {
    return static_cast<float>(static_cast<double>(stored));
  }
}

/// Null on the border.
template <class T>
const T* texel_at(const SampledTexture& texture, std::int64_t x, std::int64_t y, std::int64_t z) {
  if ((x | y | z) < 0) return nullptr;
  const std::byte* row =
      static_cast<const std::byte*>(texture.data) + (z * texture.height + y) * texture.row_bytes;
  return reinterpret_cast<const T*>(row) + x * texture.spec.texel.width();
}

template <class T>
Texel read_texel(const TextureSpec& spec, const T* stored) {
  Texel texel{};
  for (int channel = 0; stored != nullptr && channel < spec.texel.width(); ++channel) {
    if constexpr (std::is_integral_v<T>) {
      texel.integers[channel] = static_cast<unsigned>(std::int64_t{stored[channel]});
      if (!spec.sampling.normalized_values) continue;
    }
    texel.floats[channel] = float_of(stored[channel]);
  }
  return texel;
}

template <class T>
Texel fetch(const __kl_cpu::Texture& texture, int index) {
  const auto& own = static_cast<const SampledTexture&>(texture);
  return read_texel(own.spec,
                    texel_at<T>(own, addressed(index, own.spec.extent[0], AddressMode::border), 0, 0));
}

/// A normalised coordinate keeps 21 fractional bits.
double in_texels(const TextureSpec& spec, const float* coordinates, int axis) {
  if (!spec.sampling.normalized_coordinates) return coordinates[axis];
  return static_cast<double>(floor_of(coordinates[axis] * 0x1p21)) * 0x1p-21 *
         static_cast<double>(spec.extent[axis]);
}

/// A texture of fewer than three axes may have layers, which the third coordinate counts.
std::int64_t layer_at(const TextureSpec& spec, const float* coordinates) {
  if (spec.rank == 3 || spec.extent[2] == 1) return 0;
  return addressed(floor_of(coordinates[2]), spec.extent[2], AddressMode::clamp);
}

/// The corners' shares of 256, which is split along z, then x, then y, by fractions of 256.
std::array<int, 8> corner_weights(const std::array<int, 3>& fraction) {
  const auto share = [](int whole, int part) { return (whole * part + 128) >> 8; };
  const auto [x, y, z] = fraction;
  std::array<int, 8> weights{};
  for (const int first : {0, 4}) {
    const int plane = first == 0 ? 256 - z : z, right = share(plane, x), left = plane - right;
    weights[first] = share(left, 256 - y);
    weights[first + 3] = share(right, y);
    weights[first + 1] = right - weights[first + 3];
    weights[first + 2] = left - weights[first];
  }
  return weights;
}

/// From the sum of the stored values times their weights. Integers are filtered to 16 bits, and floats to
/// their own type, with ties away from zero.
template <class T>
float filtered(double sum) {
  if constexpr (std::is_integral_v<T>) {
    const auto whole = static_cast<int>(sum);
    const int wide = sizeof(T) == 2        ? (whole + 128) >> 8
                     : std::is_signed_v<T> ? whole + (((whole >> 4) + (whole >> 12) + 4) >> 3)
                                           : (whole * 257 + 128) >> 8;
    return std::max(static_cast<float>(wide) / (std::is_signed_v<T> ? 32767.0F : 65535.0F), -1.0F);
  } else {
    const double mean = sum / 256 * (1 + 0x1p-50);
    return std::is_same_v<T, Half> ? float_of(Half::from(mean)) : static_cast<float>(mean);
  }
}

template <class T>
Texel sample_nearest(const __kl_cpu::Texture& texture, const float* coordinates) {
  const auto& own = static_cast<const SampledTexture&>(texture);
  const TextureSpec& spec = own.spec;
  Texels at{0, 0, layer_at(spec, coordinates)};
  for (int axis = 0; axis < spec.rank; ++axis)
    at[axis] = addressed(floor_of(in_texels(spec, coordinates, axis)), spec.extent[axis],
                         spec.sampling.address[axis]);
  return read_texel(spec, texel_at<T>(own, at[0], at[1], at[2]));
}

template <class T>
Texel sample_linear(const __kl_cpu::Texture& texture, const float* coordinates) {
  const auto& own = static_cast<const SampledTexture&>(texture);
  const TextureSpec& spec = own.spec;
  std::array<Texels, 2> at{{{0, 0, layer_at(spec, coordinates)}}};
  std::array<int, 3> fraction{};
  for (int axis = 0; axis < spec.rank; ++axis) {
    std::int64_t fixed = floor_of((in_texels(spec, coordinates, axis) - 0.5) * 256 + 0.5);
    if (spec.sampling.address[axis] == AddressMode::clamp)
      fixed = std::clamp<std::int64_t>(fixed, 0, (spec.extent[axis] - 1) * 256);
    fraction[axis] = static_cast<int>(fixed & 255);
    for (const int side : {0, 1})
      at[side][axis] = addressed((fixed >> 8) + side, spec.extent[axis], spec.sampling.address[axis]);
  }
  const std::array weights = corner_weights(fraction);
  std::array<double, 4> sums{};
  for (int corner = 0; corner < 1 << spec.rank; ++corner) {
    const T* stored = texel_at<T>(own, at[corner & 1][0], at[corner >> 1 & 1][1], at[corner >> 2][2]);
    for (int channel = 0; weights[corner] != 0 && stored != nullptr && channel < spec.texel.width();
         ++channel)
      sums[channel] += weights[corner] * static_cast<double>(stored[channel]);
  }
  Texel texel{};
  for (int channel = 0; channel < spec.texel.width(); ++channel)
    texel.floats[channel] = filtered<T>(sums[channel]);
  return texel;
}

class CpuTexture final : public DeviceTexture {
 public:
  /// With no `texels` it has memory of its own.
  CpuTexture(const TextureSpec& spec, Address texels, std::int64_t row_bytes)
      : owns_(texels == 0 && !spec.over),
        bytes_(spec.extent[0] * spec.extent[1] * spec.extent[2] * spec.texel.size()),
        texture_{{.data = owns_ ? allocate_host(bytes_) : reinterpret_cast<std::byte*>(texels),
                  .row_bytes = row_bytes,
                  .height = spec.extent[1],
                  .depth = spec.extent[2],
                  .rank = spec.over ? 0 : spec.rank,
                  .floats = spec.reads_floats()},
                 spec},
        surface_(static_cast<const __kl_cpu::Texture&>(texture_)) {
    surface_.is_surface = true;
    switch (spec.texel.kind()) {
      case DType::Kind::int8: read_as<std::int8_t>(); break;
      case DType::Kind::int16: read_as<std::int16_t>(); break;
      case DType::Kind::int32: read_as<std::int32_t>(); break;
      case DType::Kind::uint8: read_as<std::uint8_t>(); break;
      case DType::Kind::uint16: read_as<std::uint16_t>(); break;
      case DType::Kind::uint32: read_as<std::uint32_t>(); break;
      case DType::Kind::float16: read_as<Half>(); break;
      default: read_as<float>();
    }
  }
  ~CpuTexture() override {
    if (owns_) free_host(static_cast<std::byte*>(texture_.data), bytes_);
  }

  std::uint64_t handle(TextureRole role) const override {
    return reinterpret_cast<Address>(role == TextureRole::surface ? &surface_ : &texture_);
  }

  void copy(Address block, bool into_texture, const Texels& offset, const Texels& extent) override {
    const std::int64_t size = texture_.spec.texel.size();
    const bool whole = extent == texture_.spec.extent;
    const std::int64_t run = whole ? bytes_ : extent[0] * size;
    for (std::int64_t row = 0; row < (whole ? 1 : extent[1] * extent[2]); ++row) {
      const std::int64_t y = offset[1] + row % extent[1], z = offset[2] + row / extent[1];
      std::byte* inside = static_cast<std::byte*>(texture_.data) +
                          (z * texture_.height + y) * texture_.row_bytes + offset[0] * size;
      std::byte* outside = reinterpret_cast<std::byte*>(block) + row * run;
      into_texture ? copy_host(inside, outside, run) : copy_host(outside, inside, run);
    }
  }

 private:
  template <class T>
  void read_as() {
    texture_.sample = texture_.spec.sampling.linear ? sample_linear<T> : sample_nearest<T>;
    texture_.fetch = fetch<T>;
  }

  const bool owns_;
  const std::int64_t bytes_;
  SampledTexture texture_;
  __kl_cpu::Texture surface_;
};

}  // namespace

/// A GPU's limits, so that what runs here runs there.
TextureSupport texture_support(const TextureSpec& spec) {
  const Texels limits = spec.over       ? Texels{1 << 28, 1, 1}
                        : spec.rank < 3 ? Texels{131072, 65536, 1}
                                        : Texels{16384, 16384, 16384};
  return {spec.texel, limits, spec.texel.component().size()};
}

std::unique_ptr<DeviceTexture> texture_of(const TextureSpec& spec, Address texels, std::int64_t row_bytes) {
  return std::make_unique<CpuTexture>(spec, texels, row_bytes);
}

std::unique_ptr<DeviceTexture> make_texture(const TextureSpec& spec, Address over) {
  try {
    return texture_of(spec, spec.over ? over : 0, spec.extent[0] * spec.texel.size());
  } catch (const OutOfMemory&) {
    return nullptr;
  }
}

}  // namespace kernlink::cpu
