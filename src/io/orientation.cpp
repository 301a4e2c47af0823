#include "io/orientation.hpp"

#include <libexif/exif-data.h>

#include <cstring>
#include <memory>
#include <new>
#include <string_view>

namespace kernlink::io {

std::optional<int> exif_orientation(std::span<const std::uint8_t> segment) {
  // XMP is kept in APP1 segments too.
  const std::string_view text(reinterpret_cast<const char*>(segment.data()), segment.size());
  if (!text.starts_with("Exif")) return {};
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new(), exif_data_unref);
  if (!exif) throw std::bad_alloc();
  exif_data_load_data(exif.get(), segment.data(), segment.size());
  // Loading turns an orientation of any other integer type into the SHORT that the standard asks for.
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return {};
  const int code = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  if (code < 1 || code > 8) return {};
  return code;
}

Orientation::Orientation(int code, std::int64_t width, std::int64_t height)
    : width_(width),
      height_(height),
      transposed_(code >= 5),
      x_step_(transposed_ ? height : 1),
      y_step_(transposed_ ? 1 : width) {
  if (code == 2 || code == 3 || code == 7 || code == 8) {
    origin_ += (width - 1) * x_step_;
    x_step_ = -x_step_;
  }
  if (code == 3 || code == 4 || code == 6 || code == 7) {
    origin_ += (height - 1) * y_step_;
    y_step_ = -y_step_;
  }
}

template <int channels>
void Orientation::place(const std::uint8_t* rows, std::int64_t first, std::int64_t count,
                        std::uint8_t* upright) const {
  // Copies, since a store of bytes could alias the members and have them reloaded for each pixel.
  const std::int64_t width = width_, x_step = x_step_, y_step = y_step_, origin = origin_ + first * y_step_;
  const auto copy = [=](std::int64_t x, std::int64_t y) {
    std::memcpy(upright + (origin + x * x_step + y * y_step) * channels, rows + (y * width + x) * channels,
                channels);
  };
  // The inner loop runs along an upright row.
  if (transposed_) {
    for (std::int64_t x = 0; x < width; ++x) {
      for (std::int64_t y = 0; y < count; ++y) copy(x, y);
    }
  } else {
    for (std::int64_t y = 0; y < count; ++y) {
      for (std::int64_t x = 0; x < width; ++x) copy(x, y);
    }
  }
}

void Orientation::place(const std::uint8_t* rows, std::int64_t first, std::int64_t count, int channels,
                        std::uint8_t* upright) const {
  if (channels == 1) {
    place<1>(rows, first, count, upright);
  } else {
    place<3>(rows, first, count, upright);
  }
}

}  // namespace kernlink::io
