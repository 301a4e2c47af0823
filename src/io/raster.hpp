#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "io/input_file.hpp"
#include "kernlink/io.hpp"

// What the picture formats share.
namespace kernlink::io {

inline constexpr std::int64_t max_pixels = std::int64_t{1} << 30;

/// Throws FileError for a picture of more than `max_pixels`.
void check_pixel_count(const InputFile& file, std::int64_t width, std::int64_t height);

/// Those of a picture in a file of `depth` bits a sample.
ImageProperties picture_properties(int channels, int depth);
/// Such a picture with no values yet: uint16 above 8 bits, otherwise uint8.
HostArray blank_image(std::int64_t width, std::int64_t height, int channels, const ImageProperties& picture);

/// One picture on its way into a file.
struct Raster {
  /// Throws ArgumentError unless `data` is one picture, and `options.dtype` is uint8, uint16 or absent.
  Raster(const std::filesystem::path& path, const HostView& data, const WriteOptions& options);

  DType sample_type() const { return depth > 8 ? uint16 : uint8; }
  bool has_alpha() const { return channels % 2 == 0; }
  std::int64_t row_bytes() const { return width * channels * sample_type().size(); }

  /// What error messages start with.
  std::string operation;
  /// The data's own, or those that a plain array has as a picture.
  ImageProperties image;
  std::int64_t width;
  std::int64_t height;
  int channels;
  /// The bits a sample that were asked for.
  int depth;
  /// The value of white in the data.
  double range;
  /// Whether the values are counts or plain integers, which are not rescaled.
  bool keeps_values;
};

/// The values in the raster's sample type. A picture's white becomes that type's largest value.
class Samples {
 public:
  /// Refers to `data` where that needs no conversion. Throws ArgumentError for a value that does not fit,
  /// unless `clip` is set.
  Samples(const HostView& data, const Raster& raster, bool clip);
  Samples(const Samples&) = delete;
  Samples& operator=(const Samples&) = delete;

  /// For a format that cannot say that zero is white, makes 8-bit counts which are displayed so look the
  /// same.
  void apply_inverted_display(const Raster& raster);

  const std::uint8_t* row(std::int64_t y) const { return first_ + y * row_bytes_; }

 private:
  std::optional<HostArray> converted_;
  const std::uint8_t* first_;
  std::int64_t row_bytes_;
};

}  // namespace kernlink::io
