#include "backends/cuda/texture.hpp"

namespace kernlink::cuda {
namespace {

CUarray_format array_format(DType texel) {
  switch (texel.kind()) {
    case DType::Kind::int8: return CU_AD_FORMAT_SIGNED_INT8;
    case DType::Kind::int16: return CU_AD_FORMAT_SIGNED_INT16;
    case DType::Kind::int32: return CU_AD_FORMAT_SIGNED_INT32;
    case DType::Kind::uint8: return CU_AD_FORMAT_UNSIGNED_INT8;
    case DType::Kind::uint16: return CU_AD_FORMAT_UNSIGNED_INT16;
    case DType::Kind::uint32: return CU_AD_FORMAT_UNSIGNED_INT32;
    case DType::Kind::float16: return CU_AD_FORMAT_HALF;
    default: return CU_AD_FORMAT_FLOAT;
  }
}

CUDA_TEXTURE_DESC sampling_of(const TextureSpec& spec) {
  constexpr std::array modes{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_MIRROR,
                             CU_TR_ADDRESS_MODE_BORDER};
  CUDA_TEXTURE_DESC sampling{};
  for (std::size_t axis = 0; axis < 3; ++axis)
    sampling.addressMode[axis] = modes[static_cast<std::size_t>(spec.sampling.address[axis])];
  sampling.filterMode = spec.sampling.linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  if (spec.sampling.normalized_coordinates) sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (!spec.reads_floats()) sampling.flags |= CU_TRSF_READ_AS_INTEGER;
  return sampling;
}

class CudaTexture final : public DeviceTexture {
 public:
  CudaTexture(Queue& queue, const TextureSpec& spec) : queue_(queue), spec_(spec) {}
  ~CudaTexture() override {
    queue_.quietly([&] {
      if (surface_ != 0) queue_.driver.cuSurfObjectDestroy(surface_);
      if (texture_ != 0) queue_.driver.cuTexObjectDestroy(texture_);
      if (array_ != nullptr) queue_.driver.cuArrayDestroy(array_);
    });
  }

  /// False if there is no room.
  bool create(Address over) {
    const Queue::Scope scope(queue_);
    const auto [width, height, depth] = spec_.extent;
    CUDA_RESOURCE_DESC resource{};
    if (spec_.over) {
      resource.resType = CU_RESOURCE_TYPE_LINEAR;
      resource.res.linear.devPtr = over;
      resource.res.linear.format = array_format(spec_.texel);
      resource.res.linear.numChannels = spec_.texel.width();
      resource.res.linear.sizeInBytes = width * spec_.texel.size();
    } else {
      CUDA_ARRAY3D_DESCRIPTOR layout{};
      layout.Width = width;
      layout.Height = spec_.rank > 1 ? height : 0;
      layout.Depth = spec_.rank > 2 ? depth : 0;
      layout.Format = array_format(spec_.texel);
      layout.NumChannels = spec_.texel.width();
      layout.Flags = spec_.writable ? CUDA_ARRAY3D_SURFACE_LDST : 0;
      const CUresult result = queue_.driver.cuArray3DCreate(&array_, &layout);
      if (result == CUDA_ERROR_OUT_OF_MEMORY) return false;
      queue_.check(result, "allocate a texture");
      resource.resType = CU_RESOURCE_TYPE_ARRAY;
      resource.res.array.hArray = array_;
    }
    const CUDA_TEXTURE_DESC sampling = sampling_of(spec_);
    queue_.check(queue_.driver.cuTexObjectCreate(&texture_, &resource, &sampling, nullptr), "make a texture");
    if (spec_.writable)
      queue_.check(queue_.driver.cuSurfObjectCreate(&surface_, &resource), "make a surface");
    return true;
  }

  std::uint64_t handle(TextureRole role) const override {
    return role == TextureRole::surface ? surface_ : texture_;
  }

  void copy(Address block, bool into_texture, const Texels& offset, const Texels& extent) override {
    CUDA_MEMCPY3D copy{};
    copy.WidthInBytes = extent[0] * spec_.texel.size();
    copy.Height = extent[1];
    copy.Depth = extent[2];
    copy.srcMemoryType = into_texture ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY;
    copy.dstMemoryType = into_texture ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
    (into_texture ? copy.srcDevice : copy.dstDevice) = block;
    (into_texture ? copy.srcPitch : copy.dstPitch) = copy.WidthInBytes;
    (into_texture ? copy.srcHeight : copy.dstHeight) = copy.Height;
    (into_texture ? copy.dstArray : copy.srcArray) = array_;
    (into_texture ? copy.dstXInBytes : copy.srcXInBytes) = offset[0] * spec_.texel.size();
    (into_texture ? copy.dstY : copy.srcY) = offset[1];
    (into_texture ? copy.dstZ : copy.srcZ) = offset[2];
    const Queue::Scope scope(queue_);
    queue_.check(queue_.driver.cuMemcpy3DAsync(&copy, queue_.stream()), "copy a texture");
  }

 private:
  Queue& queue_;
  const TextureSpec spec_;
  CUarray array_ = nullptr;
  CUtexObject texture_ = 0;
  CUsurfObject surface_ = 0;
};

}  // namespace

TextureSupport texture_support(Queue& queue, CUdevice device, const TextureSpec& spec) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    queue.check(queue.driver.cuDeviceGetAttribute(&value, which, device), "describe itself");
    return std::int64_t{value};
  };
  TextureSupport support{spec.texel, {1, 1, 1}, attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)};
  if (spec.over) {
    std::size_t most = 0;
    const Queue::Scope scope(queue);
    queue.check(queue.driver.cuDeviceGetTexture1DLinearMaxWidth(&most, array_format(spec.texel),
                                                                spec.texel.width(), device),
                "describe itself");
    support.max_extent[0] = static_cast<std::int64_t>(most);
    return support;
  }
#define KERNLINK_LIMITS(axis) \
  std::pair { CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE##axis, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE##axis }
  constexpr std::array limits{KERNLINK_LIMITS(1D_WIDTH),  KERNLINK_LIMITS(2D_WIDTH),
                              KERNLINK_LIMITS(2D_HEIGHT), KERNLINK_LIMITS(3D_WIDTH),
                              KERNLINK_LIMITS(3D_HEIGHT), KERNLINK_LIMITS(3D_DEPTH)};
#undef KERNLINK_LIMITS
  for (int axis = 0; axis < spec.rank; ++axis) {
    const auto [sampled, written] = limits[spec.rank * (spec.rank - 1) / 2 + axis];
    support.max_extent[axis] = std::min(attribute(sampled), attribute(spec.writable ? written : sampled));
  }
  return support;
}

std::unique_ptr<DeviceTexture> make_texture(Queue& queue, const TextureSpec& spec, Address over) {
  auto texture = std::make_unique<CudaTexture>(queue, spec);
  if (!texture->create(over)) return nullptr;
  return texture;
}

}  // namespace kernlink::cuda
