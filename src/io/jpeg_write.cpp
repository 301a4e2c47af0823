#include <algorithm>
#include <cmath>
#include <vector>

#include "base/files.hpp"
#include "base/image_properties.hpp"
#include "io/exif.hpp"
#include "io/formats.hpp"
#include "io/jpeg_errors.hpp"
#include "io/raster.hpp"
#include "io/to_srgb.hpp"

namespace kernlink::io {
namespace {

/// Owns libjpeg's state for one file.
struct Encoder {
  Encoder() { jpeg.err = &errors; }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() { jpeg_destroy_compress(&jpeg); }

  JpegErrors errors;
  jpeg_compress_struct jpeg{};
};

void check_fits(const std::filesystem::path& path, const Raster& raster, int quality) {
  if (quality < 1 || quality > 100) {
    fail("cannot write {}: the quality is from 1 to 100, not {}", path.string(), quality);
  }
  if (std::max(raster.width, raster.height) > JPEG_MAX_DIMENSION) {
    fail("cannot write {}: JPEG holds at most {} pixels a side, not {} x {}", path.string(),
         JPEG_MAX_DIMENSION, raster.width, raster.height);
  }
  if (raster.depth > 8) {
    fail("cannot write {}: JPEG holds 8 bits a sample, not {}; write PNG, or set `dtype` to uint8",
         path.string(), raster.depth);
  }
}

void check_opaque(const std::filesystem::path& path, const Raster& raster, const Samples& samples) {
  const std::uint8_t* alpha = samples.row(0) + raster.channels - 1;
  for (std::int64_t pixel = 0; pixel < raster.width * raster.height; ++pixel) {
    if (alpha[pixel * raster.channels] != 255) {
      fail(
          "cannot write {}: JPEG has no alpha channel, and the pixel at row {}, column {} is not opaque; "
          "write PNG",
          path.string(), pixel / raster.width, pixel % raster.width);
    }
  }
}

/// JFIF has whole numbers of 16 bits, so this takes the unit in which they come nearest. None if they are off
/// by more than a hundredth in both.
std::optional<Resolution> jfif_resolution(const ImageProperties& image) {
  const std::optional<Resolution> own = Resolution::of(image);
  if (!own) return {};
  const auto error = [](const Resolution& each) {
    const auto of = [](double density) {
      return std::abs(std::min(std::round(density), 65535.0) / density - 1);
    };
    return std::max(of(each.down), of(each.across));
  };
  std::array choices{*own, *own};
  if (own->unit != Resolution::Unit::none)
    choices[1] =
        own->in(own->unit == Resolution::Unit::inch ? Resolution::Unit::centimetre : Resolution::Unit::inch);
  const Resolution best = error(choices[1]) + 1e-9 < error(choices[0]) ? choices[1] : choices[0];
  if (error(best) > 0.01) return {};
  return best;
}

/// The contents of the EXIF segment, which also takes a resolution that JFIF cannot.
std::string exif_segment(const Raster& raster, bool jfif_has_resolution) {
  Exif exif = Exif::of_image(raster.image, raster.width, raster.height);
  if (const auto resolution = Resolution::of(raster.image); resolution && !jfif_has_resolution)
    exif.main.merge(resolution->fields());
  constexpr std::size_t max_segment_bytes = 65533;
  constexpr int maker_note = 37500;
  if (exif.encode().size() > max_segment_bytes) exif.photo.erase(maker_note);
  std::string segment = exif.encode();
  if (segment.size() > max_segment_bytes)
    fail("{}: its EXIF has {} bytes, and JPEG holds {}; write PNG or TIFF", raster.operation, segment.size(),
         max_segment_bytes);
  return segment;
}

}  // namespace

void write_jpeg(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  const Raster raster(path, data, options);
  check_fits(path, raster, options.quality);
  Samples samples(data, raster, options.clip);
  samples.apply_inverted_display(raster);
  if (raster.has_alpha()) check_opaque(path, raster, samples);
  const int colors = raster.channels > 2 ? 3 : 1;
  std::vector<std::uint8_t> without_alpha(raster.has_alpha() ? raster.width * colors : 0);
  const auto row_at = [&](std::int64_t y) {
    // libjpeg only reads the rows, though it does not declare them const.
    if (!raster.has_alpha()) return const_cast<std::uint8_t*>(samples.row(y));
    for (std::int64_t x = 0; x < raster.width; ++x) {
      std::copy_n(samples.row(y) + x * raster.channels, colors, &without_alpha[x * colors]);
    }
    return without_alpha.data();
  };
  const std::optional<Resolution> resolution = jfif_resolution(raster.image);
  const std::string exif = exif_segment(raster, resolution.has_value());
  const std::string& profile = metadata_of(raster.image).icc_profile;
  // A profile is split over at most 255 segments.
  const bool has_profile =
      is_profile_of(profile, colors == 1 ? "GRAY" : "RGB ") && profile.size() <= 255 * 65519;

  replace_file(path, Durability::synced, [&](std::FILE* stream) {
    Encoder encoder;
    jpeg_compress_struct& jpeg = encoder.jpeg;
    const bool written = encoder.errors.trap.run([&] {
      jpeg_create_compress(&jpeg);
      jpeg_stdio_dest(&jpeg, stream);
      jpeg.image_width = raster.width;
      jpeg.image_height = raster.height;
      jpeg.input_components = colors;
      jpeg.in_color_space = colors == 1 ? JCS_GRAYSCALE : JCS_RGB;
      jpeg_set_defaults(&jpeg);
      jpeg_set_quality(&jpeg, options.quality, TRUE);
      if (resolution) {
        // JFIF numbers the units from 0, and TIFF from 1.
        jpeg.density_unit = static_cast<int>(resolution->unit) - 1;
        jpeg.X_density = std::lround(std::min(resolution->across, 65535.0));
        jpeg.Y_density = std::lround(std::min(resolution->down, 65535.0));
      }
      jpeg_start_compress(&jpeg, TRUE);
      if (!exif.empty())
        jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()), exif.size());
      if (has_profile)
        jpeg_write_icc_profile(&jpeg, reinterpret_cast<const JOCTET*>(profile.data()), profile.size());
      for (std::int64_t y = 0; y < raster.height; ++y) {
        JSAMPROW row = row_at(y);
        jpeg_write_scanlines(&jpeg, &row, 1);
      }
      jpeg_finish_compress(&jpeg);
    });
    if (!written) fail<FileError>("cannot write {}: {}", path.string(), encoder.errors.trap.cause(stream));
  });
}

}  // namespace kernlink::io
