#pragma once

#include <optional>
#include <span>

#include "io/tiff_decoder.hpp"
#include "io/tiff_directory.hpp"
#include "io/to_srgb.hpp"
#include "kernlink/host_array.hpp"

namespace kernlink::io {

/// What a page's samples mean, and how they become an image's values.
class TiffColours {
 public:
  enum class Kind {
    /// Measurements, which stay as they are however the file has them displayed.
    counts,
    rgb,
    /// A fax or a scan in black and white.
    document,
    palette,
    cmyk,
    lab,
    /// YCbCr and the like, of which libtiff makes 8-bit RGB.
    other
  };

  /// `is_array` says that the file's description makes it an array of numbers, whose palette is then only for
  /// display. Throws FileError for samples of no element type.
  TiffColours(const InputFile& file, const TiffDirectory& directory, const TiffPage& page,
              std::span<const std::uint16_t> colour_map, bool is_array);

  Kind kind() const { return kind_; }
  /// The type and the number of the samples that `read` gives.
  DType type() const;
  int channels() const;
  /// All but the axes and the metadata.
  ImageProperties properties() const;

  /// Reads the decoder's page, or one of its followers, as pixels.
  void read(TiffDecoder& decoder, std::int64_t follower, std::uint8_t* out) const;

 private:
  Kind find_kind(const TiffDirectory& directory, std::span<const std::uint16_t> colour_map,
                 bool is_array) const;
  /// How many of a pixel's stored samples make its colour.
  int colour_samples() const;
  double stored_white() const;
  void divide_by_alpha(std::uint8_t* samples) const;
  void apply_palette(std::span<const std::uint16_t> colour_map, const std::uint8_t* samples,
                     std::uint8_t* out) const;
  std::uint16_t encoded_lab(double sample, int channel) const;
  void convert_to_rgb(const std::uint8_t* samples, std::uint8_t* out) const;

  TiffPage page_;
  Kind kind_;
  DType stored_type_ = uint8;
  bool alpha_ = false;
  /// Whether a palette's colours have more than 8 bits.
  bool deep_palette_ = false;
  std::optional<ToSrgb> to_srgb_;
};

}  // namespace kernlink::io
