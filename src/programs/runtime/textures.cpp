// Arrays, and the texture and surface objects that read them or other memory.
#include "programs/runtime/textures.hpp"

#include <algorithm>

#include "backends/cpu/texture.hpp"
#include "programs/runtime/allocations.hpp"
#include "programs/runtime/handles.hpp"

namespace kernlink::runtime {
namespace {

using Arrays = Handles<cudaArray>;
using Textures = Handles<DeviceTexture, cudaErrorInvalidValue>;

DType texel_of(const cudaChannelFormatDesc& format) {
  const auto [bits, y, z, w, kind] = format;
  const int width = w != 0 ? 4 : y != 0 ? 2 : 1;
  require((y == 0 || y == bits) && z == w && (w == 0 || (w == bits && y == bits)),
          cudaErrorInvalidChannelDescriptor);
  for (const DType type : {int8, int16, int32, uint8, uint16, uint32, float16, float32}) {
    const cudaChannelFormatKind integers =
        type.is_signed_integer() ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
    if (8 * type.size() == bits && kind == (type.is_floating() ? cudaChannelFormatKindFloat : integers))
      return type.vector(width);
  }
  throw Refusal{cudaErrorInvalidChannelDescriptor};
}

Texels texels_of(const cudaExtent& extent) {
  const auto at_least_one = [](size_t count) {
    return static_cast<std::int64_t>(std::clamp<size_t>(count, 1, INT32_MAX));
  };
  return {at_least_one(extent.width), at_least_one(extent.height), at_least_one(extent.depth)};
}

TextureSpec spec_of(const cudaArray& array) {
  const bool has_layers = (array.flags & (cudaArrayLayered | cudaArrayCubemap)) != 0;
  const int rank = array.extent.depth > 0 && !has_layers ? 3 : array.extent.height > 0 ? 2 : 1;
  return {array.texel, rank, texels_of(array.extent), {}, true, false};
}

Sampling sampling_of(const cudaTextureDesc& given, DType texel) {
  Sampling sampling{.linear = given.filterMode == cudaFilterModeLinear,
                    .normalized_coordinates = given.normalizedCoords != 0};
  sampling.normalized_values = given.readMode == cudaReadModeNormalizedFloat && !texel.is_floating();
  require(given.readMode == cudaReadModeElementType || texel.component().size() <= 2,
          cudaErrorInvalidNormSetting);
  require(!sampling.linear || texel.is_floating() || sampling.normalized_values,
          cudaErrorInvalidFilterSetting);
  require(given.sRGB == 0 && std::ranges::count(given.borderColor, 0.0F) == 4, cudaErrorNotSupported);
  for (int axis = 0; axis < 3; ++axis) {
    constexpr std::array modes{AddressMode::wrap, AddressMode::clamp, AddressMode::mirror,
                               AddressMode::border};
    const AddressMode mode = modes.at(given.addressMode[axis] & 3);
    // Only normalised coordinates can wrap or mirror.
    sampling.address[axis] =
        sampling.normalized_coordinates || mode == AddressMode::border ? mode : AddressMode::clamp;
  }
  return sampling;
}

std::uint64_t object_for(const cudaResourceDesc& resource, const cudaTextureDesc* sampling) {
  TextureSpec spec{.texel = float32};
  cudaPitchedPtr memory{};
  if (resource.resType == cudaResourceTypeArray) {
    const cudaArray& array = array_of(resource.res.array.array);
    spec = spec_of(array), memory = array.memory();
  } else if (resource.resType == cudaResourceTypePitch2D) {
    const auto& [start, format, width, height, pitch] = resource.res.pitch2D;
    spec = {texel_of(format), 2, texels_of({width, height, 0})}, memory = {start, pitch};
    const auto allocation = allocation_at(start);
    require(allocation && height > 0 &&
            allocation->holds(start, (height - 1) * pitch + width * spec.texel.size()));
  } else {
    const auto& [start, format, bytes] = resource.res.linear;
    const auto allocation = allocation_at(start);
    require(resource.resType == cudaResourceTypeLinear && allocation);
    // A reference that is bound with no size takes the rest of the allocation.
    const size_t held =
        std::min(bytes, allocation->start + allocation->bytes - reinterpret_cast<Address>(start));
    spec = {.texel = texel_of(format), .rank = 1, .over = true}, memory = {start, held};
    spec.extent = texels_of({held / spec.texel.size(), 0, 0});
  }
  if (sampling != nullptr) {
    cudaTextureDesc asked = *sampling;
    if (spec.over) asked.filterMode = cudaFilterModePoint;
    spec.sampling = sampling_of(asked, spec.texel);
  }
  if (resource.resType == cudaResourceTypeArray &&
      (array_of(resource.res.array.array).flags & cudaArrayCubemap) != 0)
    spec.sampling.address = {}, spec.sampling.normalized_coordinates = true;
  auto texture =
      cpu::texture_of(spec, reinterpret_cast<Address>(memory.ptr), static_cast<std::int64_t>(memory.pitch));
  const std::uint64_t handle =
      texture->handle(sampling != nullptr ? TextureRole::texture : TextureRole::surface);
  Textures::add(std::move(texture), reinterpret_cast<const void*>(handle));
  return handle;
}

}  // namespace

const cudaArray& array_of(cudaArray_const_t handle) { return Arrays::at(handle); }

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  const void* caller = __builtin_return_address(0);
  return answered([&] {
    cudaArray made{result(format), texel_of(*format), extent, flags};
    const kernlink::TextureSpec spec = spec_of(made);
    const kernlink::Texels most = kernlink::cpu::texture_support(spec).max_extent;
    const auto [width, height, depth] = spec.extent;
    require(array != nullptr && extent.width > 0 && width <= most[0] && height <= most[1] && depth <= 16384);
    // Kernels write it through surfaces, which a checked run does not follow.
    made.texels = allocate(width * height * depth * made.texel.size(), Allocation::Kind::managed, caller);
    *array = Arrays::add(std::make_unique<cudaArray>(made));
  });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  const void* caller = __builtin_return_address(0);
  return answered([&] {
    if (array == nullptr) return;
    release(array_of(array).texels, {Allocation::Kind::managed}, "cudaFreeArray", caller);
    Arrays::erase(array);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  return answered([&] {
    const cudaArray& own = array_of(array);
    if (format != nullptr) *format = own.format;
    if (extent != nullptr) *extent = own.extent;
    if (flags != nullptr) *flags = own.flags;
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const void* view) {
  return answered([&] {
    require(view == nullptr, cudaErrorNotSupported);
    result(texture) = object_for(result(resource), &result(sampling));
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return answered([&] {
    require(result(resource).resType == cudaResourceTypeArray);
    result(surface) = object_for(*resource, nullptr);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return answered([&] {
    if (texture != 0) Textures::erase(reinterpret_cast<const void*>(texture));
  });
}
