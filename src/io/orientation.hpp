#pragma once

#include <cstdint>

#include "kernlink/host_array.hpp"

namespace kernlink::io {

/// An image that was stored with this orientation of EXIF's or TIFF's, turned upright.
HostArray upright(HostArray image, int code);

/// Where the pixels of a stored picture lie once it is upright.
class Orientation {
 public:
  /// `code` is EXIF's, and the size is the stored one.
  Orientation(int code, std::int64_t width, std::int64_t height);

  bool is_transposed() const { return transposed_; }
  std::int64_t upright_width() const { return transposed_ ? height_ : width_; }
  std::int64_t upright_height() const { return transposed_ ? width_ : height_; }
  /// Copies `count` stored rows of 1 or 3 channels, from row `first` on, into the whole upright picture.
  void place(const std::uint8_t* rows, std::int64_t first, std::int64_t count, int channels,
             std::uint8_t* upright) const;

 private:
  template <int channels>
  void place(const std::uint8_t* rows, std::int64_t first, std::int64_t count, std::uint8_t* upright) const;

  std::int64_t width_;
  std::int64_t height_;
  bool transposed_;
  // Stored pixel (x, y) is upright pixel origin_ + x * x_step_ + y * y_step_.
  std::int64_t origin_ = 0;
  std::int64_t x_step_;
  std::int64_t y_step_;
};

}  // namespace kernlink::io
