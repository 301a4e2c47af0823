#include <algorithm>
#include <vector>

#include "base/files.hpp"
#include "io/formats.hpp"
#include "io/jpeg_errors.hpp"
#include "io/raster.hpp"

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

}  // namespace

void write_jpeg(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  const Raster raster(path, data, options);
  check_fits(path, raster, options.quality);
  const Samples samples(path, data, raster, options.clip);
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
      jpeg_start_compress(&jpeg, TRUE);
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
