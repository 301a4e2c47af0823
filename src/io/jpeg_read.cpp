#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "io/exif.hpp"
#include "io/formats.hpp"
#include "io/jpeg_errors.hpp"
#include "io/orientation.hpp"
#include "io/raster.hpp"
#include "io/to_srgb.hpp"

// jerror.h needs jpeglib.h first.
#include <jerror.h>

namespace kernlink::io {
namespace {

constexpr std::int64_t max_file_bytes = std::int64_t{1} << 31;
/// Each scan of a progressive file is a pass over the whole picture, and may take only a few bytes.
constexpr int max_scans = 100;
constexpr int strip_rows = 32;

/// Owns a file's bytes and libjpeg's state for them.
class Decoder {
 public:
  explicit Decoder(const InputFile& file) : file_(file), contents_(uint8, {file.size()}) {
    file.read(0, contents_.data(), file.size());
    errors_.tolerates = is_harmless;
    progress_.progress_monitor = limit_scans;
    jpeg.err = &errors_;
    jpeg.client_data = this;
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg); }

  /// Throws FileError if libjpeg fails within `calls`.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (errors_.trap.run(calls)) return;
    if (jpeg.input_scan_number > max_scans) file_.refuse("it has more than the limit of {} scans", max_scans);
    if (errors_.msg_code == JWRN_JPEG_EOF) file_.refuse("it is truncated");
    file_.refuse("its JPEG data is damaged or of a kind that is not supported ({})", errors_.trap.message());
  }

  void read_header() {
    guarded([&] {
      jpeg_create_decompress(&jpeg);
      jpeg.progress = &progress_;
      jpeg_mem_src(&jpeg, start(), contents_.nbytes());
      jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
      jpeg_save_markers(&jpeg, JPEG_APP0 + 2, 0xffff);
      jpeg_read_header(&jpeg, TRUE);
    });
  }

  /// Empty if there is none that is whole.
  std::string icc_profile() {
    JOCTET* bytes = nullptr;
    unsigned size = 0;
    guarded([&] { jpeg_read_icc_profile(&jpeg, &bytes, &size); });
    const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
    return {bytes, bytes + size};
  }

  /// Decodes the next `count` rows, at most `strip_rows`.
  void read_rows(std::uint8_t* out, std::int64_t count) {
    const std::int64_t row_bytes = std::int64_t{jpeg.output_width} * jpeg.output_components;
    std::array<JSAMPROW, strip_rows> rows{};
    for (std::int64_t y = 0; y < count; ++y) rows[y] = out + y * row_bytes;
    guarded([&] {
      for (std::int64_t y = 0; y < count;) y += jpeg_read_scanlines(&jpeg, &rows[y], count - y);
    });
  }

  jpeg_decompress_struct jpeg{};

 private:
  const std::uint8_t* start() const { return static_cast<const std::uint8_t*>(contents_.data()); }

  /// libjpeg only warns of damage, and makes up the missing pixels. These few warnings are about the habits
  /// of some cameras, and every pixel is still right.
  static bool is_harmless(j_common_ptr codec) {
    const Decoder& self = *static_cast<const Decoder*>(codec->client_data);
    const int code = codec->err->msg_code;
    if (code != JWRN_EXTRANEOUS_DATA)
      return code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC;
    // Zeros before a marker are padding. Anything else is left over because the decoder lost its place.
    const std::uint8_t* end = self.jpeg.src->next_input_byte;
    const std::int64_t count = std::min<std::int64_t>(codec->err->msg_parm.i[0], end - self.start());
    return std::all_of(end - count, end, [](std::uint8_t byte) { return byte == 0; });
  }

  static void limit_scans(j_common_ptr codec) {
    Decoder& self = *static_cast<Decoder*>(codec->client_data);
    if (self.jpeg.input_scan_number > max_scans) self.errors_.trap.escape("too many scans");
  }

  const InputFile& file_;
  HostArray contents_;
  JpegErrors errors_;
  jpeg_progress_mgr progress_{};
};

void check_size(const InputFile& file, const jpeg_decompress_struct& jpeg) {
  check_pixel_count(file, jpeg.image_width, jpeg.image_height);
  std::int64_t blocks = 0;
  for (const jpeg_component_info& component : std::span(jpeg.comp_info, jpeg.num_components)) {
    blocks += std::int64_t{component.width_in_blocks} * component.height_in_blocks;
  }
  // Huffman coding spends at least a bit on each block. The rare arithmetic coding has no such floor, so it
  // is also allowed 64 MiB of coefficients.
  if (blocks > file.size() * 8 + (jpeg.arith_code != FALSE ? 1 << 19 : 0)) {
    file.refuse("it is truncated or damaged: {} bytes cannot hold {} x {} pixels", file.size(),
                jpeg.image_width, jpeg.image_height);
  }
}

Exif exif_in(const jpeg_decompress_struct& jpeg) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    // XMP is kept in APP1 segments too.
    const std::string_view segment(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (marker->marker == JPEG_APP0 + 1 && segment.starts_with("Exif")) return Exif::decode(segment);
  }
  return {};
}

/// JFIF's if that has a unit, and otherwise EXIF's if there is one.
Resolution resolution_in(const jpeg_decompress_struct& jpeg, const Exif& exif) {
  Resolution own{static_cast<double>(jpeg.Y_density), static_cast<double>(jpeg.X_density),
                 Resolution::Unit::none};
  if (jpeg.density_unit == 1) own.unit = Resolution::Unit::inch;
  if (jpeg.density_unit == 2) own.unit = Resolution::Unit::centimetre;
  if (own.unit != Resolution::Unit::none) return own;
  return Resolution::of(exif.main).value_or(own);
}

/// In place. Files follow Adobe, which stores 255 for no ink.
void cmyk_to_rgb(const ToSrgb& conversion, std::uint8_t* pixels, std::int64_t count) {
  std::vector<std::uint16_t> inks(4 * count), rgb(3 * count);
  std::transform(pixels, pixels + inks.size(), inks.begin(), [](int stored) { return (255 - stored) * 257; });
  conversion.apply(inks.data(), rgb.data(), count);
  std::ranges::transform(rgb, pixels, [](int level) { return (level + 128) / 257; });
}

}  // namespace

HostArray read_jpeg(const InputFile& file) {
  if (file.size() > max_file_bytes) {
    file.refuse("it is too large: the limit for a JPEG file is {}", bytes_text(max_file_bytes));
  }
  Decoder decoder(file);
  decoder.read_header();
  jpeg_decompress_struct& jpeg = decoder.jpeg;
  check_size(file, jpeg);
  if (jpeg.out_color_space == JCS_UNKNOWN) {
    file.refuse("it has {} components, but gray has 1, colour 3 and CMYK 4", jpeg.num_components);
  }
  const std::int64_t width = jpeg.image_width, height = jpeg.image_height;
  const bool cmyk = jpeg.out_color_space == JCS_CMYK;
  const int channels = jpeg.out_color_space == JCS_GRAYSCALE ? 1 : 3;
  const Exif exif = exif_in(jpeg);
  const int code = exif.orientation();
  const Orientation orientation(code, width, height);

  ImageProperties properties = picture_properties(channels, 8);
  ImageMetadata metadata{.icc_profile = decoder.icc_profile(), .exif = exif.descriptive().encode()};
  std::optional<ToSrgb> inks;
  if (cmyk) inks = ToSrgb::from_cmyk(std::exchange(metadata.icc_profile, {}));
  set_metadata(properties, std::move(metadata));
  Resolution resolution = resolution_in(jpeg, exif);
  if (orientation.is_transposed()) std::swap(resolution.down, resolution.across);
  resolution.apply_to(properties);

  decoder.guarded([&] { jpeg_start_decompress(&jpeg); });
  HostArray image =
      blank_image(orientation.upright_width(), orientation.upright_height(), channels, properties);
  auto* pixels = static_cast<std::uint8_t*>(image.data());
  const bool direct = code == 1 && !cmyk;
  std::vector<std::uint8_t> strip(direct ? 0 : strip_rows * width * jpeg.output_components);
  for (std::int64_t y = 0; y < height; y += strip_rows) {
    const std::int64_t count = std::min<std::int64_t>(strip_rows, height - y);
    decoder.read_rows(direct ? pixels + y * width * channels : strip.data(), count);
    if (cmyk) cmyk_to_rgb(*inks, strip.data(), count * width);
    if (!direct) orientation.place(strip.data(), y, count, channels, pixels);
  }
  decoder.guarded([&] { jpeg_finish_decompress(&jpeg); });
  return image;
}

}  // namespace kernlink::io
