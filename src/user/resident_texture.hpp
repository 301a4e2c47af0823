#pragma once

#include "array/view.hpp"
#include "base/small_vector.hpp"

namespace kernlink {

/// What a texture is, on any device.
struct TextureLayout {
  /// May have three components.
  DType format;
  /// In an array's order.
  Shape shape;
  Sampling sampling;
  bool writable = false;
  std::optional<ImageProperties> image = {};
  /// The contiguous array, of texels by components, whose memory it is, if any.
  std::optional<Array> over = {};

  /// Three components count as four.
  TextureSpec spec() const;
  /// "a 2-D texture of uint8x3, read as floats".
  std::string text() const;
};

/// A texture on one device. Its texels count toward the memory limit, and never move.
class ResidentTexture {
 public:
  /// Sets no values. Throws ArgumentError for what the device cannot have, and OutOfMemory.
  ResidentTexture(Context& context, TextureLayout layout);

  Context& context() const { return context_; }
  const TextureLayout& layout() const { return layout_; }
  /// It lasts as long as this does.
  LaunchArgument argument(TextureRole role) const {
    return LaunchArgument::of_value(&handles_[static_cast<std::size_t>(role)], sizeof(std::uint64_t));
  }
  /// What the gate of a launch needs.
  SmallVector<Use, 2> uses(TextureRole role) const;

  /// `components` has the format's type, and a last axis for them however few they are.
  void write(const Array& components, const Shape& offset) const;
  Array read() const;

 private:
  struct Allocation;
  std::shared_ptr<Allocation> allocate(const TextureSpec& spec);
  std::shared_ptr<Allocation> cover(const TextureSpec& spec, std::int64_t alignment);
  void copy(const Array& buffer, bool into_texture, const Shape& offset) const;

  Context& context_;
  const TextureLayout layout_;
  DType stored_ = layout_.format;
  DeviceTexture* texture_ = nullptr;
  std::array<std::uint64_t, 3> handles_{};
  /// Borrows the texture, and so keeps its uses in order between streams and frees it after the last.
  std::shared_ptr<Storage> token_;
};

/// Whether the device has textures of that size.
bool fits_a_texture(Context& context, const TextureLayout& layout);

}  // namespace kernlink
