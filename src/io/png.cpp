#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <vector>

#include "base/convert.hpp"
#include "base/files.hpp"
#include "base/host_array_access.hpp"
#include "base/image_properties.hpp"
#include "io/display.hpp"
#include "io/error_trap.hpp"
#include "io/formats.hpp"
#include "io/inflate.hpp"
#include "io/orientation.hpp"
#include "io/png_metadata.hpp"
#include "io/raster.hpp"

namespace kernlink::io {
namespace {

/// Owns libpng's state for one file.
class Codec {
 public:
  enum class Direction { read, write };

  explicit Codec(Direction direction) : direction_(direction) {
    const auto create = direction == Direction::read ? png_create_read_struct : png_create_write_struct;
    if (trap.run([&] { png = create(PNG_LIBPNG_VER_STRING, &trap, on_error, on_warning); })) {
      info = png_create_info_struct(png);
    }
    if (info == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    // libpng's own limit of a million pixels a side would be reported as "Invalid IHDR data".
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { destroy(); }

  /// Those that libpng has read so far and was told to keep.
  PngChunks kept_chunks() const {
    png_unknown_chunkp first = nullptr;
    const int count = png_get_unknown_chunks(png, info, &first);
    PngChunks chunks;
    for (const png_unknown_chunk& chunk : std::span(first, count))
      chunks.emplace(reinterpret_cast<const char*>(chunk.name),
                     std::string(chunk.data, chunk.data + chunk.size));
    return chunks;
  }

  ErrorTrap trap;
  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  static void on_error(png_structp png, const char* message) {
    static_cast<ErrorTrap*>(png_get_error_ptr(png))->escape(message);
  }
  static void on_warning(png_structp, const char*) {}

  void destroy() {
    if (direction_ == Direction::read) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }

  Direction direction_;
};

/// The depth that was asked for, unless PNG lacks it or it would change a value.
int file_depth(const Raster& raster, const Samples& samples) {
  if (raster.depth > 8) return 16;
  if (raster.channels > 1 || (raster.depth != 1 && raster.depth != 2 && raster.depth != 4)) return 8;
  const int step = 255 / ((1 << raster.depth) - 1);
  const auto is_level = [&](std::uint8_t value) { return (value >> (8 - raster.depth)) * step == value; };
  return std::all_of(samples.row(0), samples.row(raster.height), is_level) ? raster.depth : 8;
}

/// The palette that displays a raster of counts as their own file did. Empty if there is none.
std::vector<png_color> display_palette(const Raster& raster, int depth) {
  if (raster.channels > 1 || depth > 8) return {};
  const std::vector<std::uint8_t> colours = display_colours(raster.image, depth);
  std::vector<png_color> palette(colours.size() / 3);
  for (std::size_t index = 0; index < palette.size(); ++index)
    palette[index] = {colours[index], colours[palette.size() + index], colours[2 * palette.size() + index]};
  return palette;
}

/// Makes `image` counts of so many bits, which the file's palette displays.
void take_as_counts(const Codec& codec, int bits, ImageProperties& image) {
  png_colorp palette = nullptr;
  int entries = 0;
  png_get_PLTE(codec.png, codec.info, &palette, &entries);
  const int length = 1 << bits;
  std::vector<std::uint16_t> colour_map(3 << bits);
  for (int index = 0; index < std::min(entries, length); ++index) {
    colour_map[index] = palette[index].red * 257;
    colour_map[length + index] = palette[index].green * 257;
    colour_map[2 * length + index] = palette[index].blue * 257;
  }
  ImageMetadata metadata = metadata_of(image);
  set_display(metadata, colour_map);
  set_metadata(image, std::move(metadata));
  image.counts = true;
  image.depth = bits;
  image.range = length - 1;
}

}  // namespace

HostArray read_png(const InputFile& file) {
  Codec codec(Codec::Direction::read);
  png_structp png = codec.png;
  png_infop info = codec.info;
  const auto guarded = [&](const auto& calls) {
    if (codec.trap.run(calls)) return;
    if (std::feof(file.stream()) != 0) file.refuse("it is truncated");
    file.refuse("its PNG data is damaged ({})", codec.trap.cause(file.stream()));
  };

  guarded([&] {
    png_init_io(png, file.stream());
    // Text is skipped without being inflated, so it cannot claim any memory.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                                reinterpret_cast<png_const_bytep>(png_metadata_chunks.data()),
                                png_metadata_chunks.size() / 5);
    // By default a damaged tRNS chunk is dropped, and the transparency with it.
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png, info);
  });
  const std::int64_t width = png_get_image_width(png, info);
  const std::int64_t height = png_get_image_height(png, info);
  const int bits = png_get_bit_depth(png, info);
  check_pixel_count(file, width, height);
  if (width * height * png_get_channels(png, info) * bits / 8 > file.size() * max_deflate_ratio) {
    file.refuse("it is truncated or damaged: {} bytes cannot hold {} x {} pixels", file.size(), width,
                height);
  }
  // An animation's first chunk starts with the number of its frames.
  if (const std::string animation = codec.kept_chunks()["acTL"]; animation.size() >= 4) {
    if (const png_uint_32 frames = png_get_uint_32(reinterpret_cast<png_const_bytep>(animation.data()));
        frames > 1)
      file.refuse("it is an animation of {} frames, which is not supported; save them as a TIFF's pages",
                  frames);
  }

  const bool has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  const bool has_counts = has_palette && codec.kept_chunks().contains(png_counts_chunk);
  const int depth = has_palette ? 8 : bits;
  int passes = 1;
  guarded([&] {
    if (has_counts) {
      png_set_packing(png);
    } else {
      png_set_expand(png);
    }
    if (little_endian) png_set_swap(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  const int channels = png_get_channels(png, info);
  ImageProperties properties = picture_properties(channels, depth);
  HostArray image = blank_image(width, height, channels, properties);
  auto* pixels = static_cast<png_bytep>(image.data());
  const std::int64_t row_bytes = image.nbytes() / height;
  guarded([&] {
    for (int pass = 0; pass < passes; ++pass) {
      for (std::int64_t y = 0; y < height; ++y) png_read_row(png, pixels + y * row_bytes, nullptr);
    }
    png_read_end(png, info);
  });
  // EXIF may come after the pixels.
  const int orientation = read_png_metadata(codec.kept_chunks(), properties);
  if (has_counts) take_as_counts(codec, bits, properties);
  HostArrayAccess::set_image(image, std::move(properties));
  return upright(std::move(image), orientation);
}

void write_png(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  const Raster raster(path, data, options);
  if (std::max(raster.width, raster.height) > PNG_UINT_31_MAX) {
    fail("cannot write {}: PNG holds at most {} pixels a side, not {} x {}", path.string(), PNG_UINT_31_MAX,
         raster.width, raster.height);
  }
  const Samples samples(data, raster, options.clip);
  const int depth = file_depth(raster, samples);
  const std::vector<png_color> palette = display_palette(raster, depth);
  const bool is_colour = raster.channels > 2 || !palette.empty();
  int color_type = palette.empty() ? 0 : PNG_COLOR_MASK_PALETTE;
  if (is_colour) color_type |= PNG_COLOR_MASK_COLOR;
  if (raster.has_alpha()) color_type |= PNG_COLOR_MASK_ALPHA;
  std::vector<std::uint8_t> levels(depth < 8 ? raster.width : 0);
  PngChunks chunks = png_metadata(raster.image, raster.width, raster.height, is_colour);
  if (!palette.empty()) chunks.emplace(png_counts_chunk, "");

  replace_file(path, Durability::synced, [&](std::FILE* stream) {
    Codec codec(Codec::Direction::write);
    png_structp png = codec.png;
    const bool written = codec.trap.run([&] {
      png_init_io(png, stream);
      png_set_IHDR(png, codec.info, raster.width, raster.height, depth, color_type, PNG_INTERLACE_NONE,
                   PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
      // On a photograph this is five times as fast as the defaults, and the file is an eighth larger.
      png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_UP);
      png_set_compression_level(png, Z_BEST_SPEED);
      png_set_compression_buffer_size(png, 1 << 18);
      if (!palette.empty()) png_set_PLTE(png, codec.info, palette.data(), static_cast<int>(palette.size()));
      png_write_info_before_PLTE(png, codec.info);
      for (const auto& [name, bytes] : chunks) {
        png_write_chunk(png, reinterpret_cast<png_const_bytep>(name.c_str()),
                        reinterpret_cast<png_const_bytep>(bytes.data()), bytes.size());
      }
      png_write_info(png, codec.info);
      if (depth < 8) png_set_packing(png);
      if (little_endian) png_set_swap(png);
      for (std::int64_t y = 0; y < raster.height; ++y) {
        const std::uint8_t* row = samples.row(y);
        for (std::size_t x = 0; x < levels.size(); ++x) levels[x] = row[x] >> (8 - depth);
        png_write_row(png, depth < 8 ? levels.data() : row);
      }
      png_write_end(png, nullptr);
    });
    if (!written) fail<FileError>("cannot write {}: {}", path.string(), codec.trap.cause(stream));
  });
}

}  // namespace kernlink::io
