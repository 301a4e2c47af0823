#pragma once

#include <array>
#include <optional>

#include "io/tiff_directory.hpp"
#include "kernlink/image_properties.hpp"

namespace kernlink::io {

/// Pixels per unit, which is how the picture formats give a pixel's size.
struct Resolution {
  /// With TIFF's and EXIF's codes. With no unit, only the ratio of the two numbers has a meaning.
  enum class Unit { none = 1, inch = 2, centimetre = 3 };

  double down;
  double across;
  Unit unit;

  /// None unless both axes have a spacing, and their units agree or are lengths.
  static std::optional<Resolution> of(const ImageAxis& down, const ImageAxis& across);
  /// That of an image's height and width.
  static std::optional<Resolution> of(const ImageProperties& image);
  /// From the three tags of TIFF and EXIF.
  static std::optional<Resolution> of(const TiffFields& fields);

  /// The same in another unit of length.
  Resolution in(Unit other) const;
  /// The height and the width.
  std::array<ImageAxis, 2> axes() const;
  /// Gives a picture of one page this resolution.
  void apply_to(ImageProperties& image) const;
  TiffFields fields() const;
};

}  // namespace kernlink::io
