#pragma once

#include <string>
#include <string_view>

#include "io/resolution.hpp"
#include "io/tiff_directory.hpp"

namespace kernlink::io {

/// What a JPEG's EXIF segment starts with.
inline constexpr std::string_view exif_signature{"Exif\0\0", 6};

/// EXIF's directories, less the thumbnail, which would go on showing the picture as it was before any change.
struct Exif {
  TiffFields main;
  TiffFields photo;
  TiffFields gps;
  TiffFields interoperability;
  /// Whether its block's byte order is not this machine's. Maker's notes and Unicode comments depend on that.
  bool swapped = false;

  /// What is sound of a block that starts with `exif_signature`.
  static Exif decode(std::string_view block);
  /// From the tags of a TIFF's page.
  static Exif of_page(const TiffDirectory& page);
  /// What is to be written with an image of this size. It has no orientation, since the image is upright.
  static Exif of_image(const ImageProperties& image, std::int64_t width, std::int64_t height);

  /// From 1 to 8.
  int orientation() const;
  /// Without the fields that say how the pixels were stored, such as the orientation and the resolution.
  Exif descriptive() const;
  bool empty() const { return main.empty() && photo.empty() && gps.empty(); }
  /// A block that starts with `exif_signature`, or nothing if it is empty.
  std::string encode() const;
};

}  // namespace kernlink::io
