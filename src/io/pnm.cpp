// Netpbm's PBM, PGM and PPM, as text or binary.
#include <algorithm>
#include <bit>
#include <charconv>

#include "base/convert.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "io/formats.hpp"
#include "io/raster.hpp"

namespace kernlink::io {
namespace {

class PnmText {
 public:
  explicit PnmText(const InputFile& file) : file_(file), bytes_(file.bytes(0, 1 << 20)), rest(bytes_) {}

  /// It starts with only as much as a header may take.
  void read_the_rest() {
    if (std::ssize(bytes_) == file_.size()) return;
    if (rest.empty()) file_.refuse("its header is longer than the limit of 1 MiB");
    const std::size_t used = bytes_.size() - rest.size();
    bytes_ = file_.bytes(0, file_.size());
    rest = std::string_view(bytes_).substr(used);
  }

  void skip_blanks() {
    while (!rest.empty() && (rest[0] == '#' || std::string_view(" \t\r\n\v\f").find(rest[0]) != rest.npos)) {
      rest.remove_prefix(rest[0] == '#' ? std::min(rest.find_first_of("\r\n"), rest.size()) : 1);
    }
  }

  /// A bitmap's digits need nothing between them.
  std::int64_t number(std::string_view what, std::int64_t least, std::int64_t most, bool one_digit = false) {
    skip_blanks();
    if (rest.empty()) read_the_rest(), file_.refuse("it is truncated");
    std::int64_t value = -1;
    const char* end = std::from_chars(rest.data(), rest.data() + (one_digit ? 1 : rest.size()), value).ptr;
    if (value < least || value > most)
      file_.refuse("its {} is not a number from {} to {}", what, least, most);
    rest.remove_prefix(end - rest.data());
    return value;
  }

 private:
  const InputFile& file_;
  std::string bytes_;

 public:
  std::string_view rest;
};

}  // namespace

HostArray read_pnm(const InputFile& file) {
  PnmText text(file);
  const int kind = text.rest[1] - '1';
  const bool binary = kind >= 3, bitmap = kind % 3 == 0;
  text.rest.remove_prefix(2);
  const std::int64_t width = text.number("width", 1, max_pixels),
                     height = text.number("height", 1, max_pixels);
  const std::int64_t most = bitmap ? 1 : text.number("largest value", 1, 65535);
  check_pixel_count(file, width, height);
  const int channels = kind % 3 == 2 ? 3 : 1, size = most > 255 ? 2 : 1;
  const std::int64_t length = width * channels, row_bytes = !binary  ? length
                                                            : bitmap ? (width + 7) / 8
                                                                     : length * size;
  if (binary && file.size() > row_bytes * height + (2 << 20))
    file.refuse("it has more after its picture, such as a second one");
  text.read_the_rest();
  if (std::ssize(text.rest) <= row_bytes * height) file.refuse("it is truncated");
  // One blank ends the header. A file that went through Windows' text mode has two, and then ends on time
  // with them.
  if (binary)
    text.rest.remove_prefix(
        text.rest.starts_with("\r\n") && std::ssize(text.rest) == row_bytes * height + 2 ? 2 : 1);

  ImageProperties properties =
      picture_properties(channels, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(most))));
  if (!bitmap) properties.range = static_cast<double>(most);
  HostArray image = blank_image(width, height, channels, properties);
  const auto fill = [&](auto* out) {
    for (std::int64_t y = 0; y < height; ++y) {
      const auto* row =
          reinterpret_cast<const std::uint8_t*>(text.rest.data()) + (binary ? y * row_bytes : 0);
      for (std::int64_t x = 0; x < length; ++x) {
        const std::int64_t value = !binary     ? text.number("sample", 0, most, bitmap)
                                   : bitmap    ? row[x / 8] >> (7 - x % 8) & 1
                                   : size == 2 ? row[2 * x] << 8 | row[2 * x + 1]
                                               : row[x];
        if (value > most) file.refuse("it has the sample {}, though its largest value is {}", value, most);
        *out++ = bitmap ? 255 * (1 - value) : value;
      }
    }
  };
  size == 2 ? fill(static_cast<std::uint16_t*>(image.data()))
            : fill(static_cast<std::uint8_t*>(image.data()));
  if (binary) text.rest.remove_prefix(row_bytes * height);
  text.skip_blanks();
  if (!text.rest.empty()) file.refuse("it has more after its picture, such as a second one");
  return image;
}

void write_pnm(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  Raster raster(path, data, options);
  const std::string extension = lowercase(path.extension().string());
  if (raster.has_alpha() || (raster.channels == 3 && (extension == ".pgm" || extension == ".pbm"))) {
    fail("cannot write {}: the picture has {} channels, but PGM and PBM hold 1, and PPM 3", path.string(),
         raster.channels);
  }
  // The format has any white, so a picture that came with another keeps its values.
  const bool own_white = !options.dtype && data.dtype().component() == raster.sample_type() &&
                         raster.depth > 1 && raster.range == std::floor(raster.range) &&
                         (raster.range > 255) == (raster.depth > 8) &&
                         raster.range <= natural_range(data.dtype());
  const double white = own_white ? std::exchange(raster.range, natural_range(data.dtype()))
                                 : natural_range(raster.sample_type());
  Samples samples(data, raster, options.clip);
  // These hold black and white rather than values.
  if (raster.depth == 1 || (extension == ".pbm" && raster.depth <= 8)) samples.apply_inverted_display(raster);
  const std::int64_t size = raster.sample_type().size(),
                     copies = extension == ".ppm" ? 3 / raster.channels : 1;
  const auto sample = [&](std::int64_t y, std::int64_t x) -> unsigned {
    return size == 2 ? reinterpret_cast<const std::uint16_t*>(samples.row(y))[x] : samples.row(y)[x];
  };
  const bool two_levels = raster.channels == 1 && size == 1 &&
                          (extension == ".pbm" || (extension == ".pnm" && raster.depth == 1)) &&
                          std::all_of(samples.row(0), samples.row(raster.height),
                                      [&](double value) { return value == 0 || value == white; });
  if (extension == ".pbm" && !two_levels)
    fail("cannot write {}: PBM holds only black and white; threshold the picture", path.string());

  replace_file(path, Durability::synced, [&](std::FILE* stream) {
    const std::string head = two_levels
                                 ? fmt::format("P4\n{} {}\n", raster.width, raster.height)
                                 : fmt::format("P{}\n{} {}\n{}\n", raster.channels * copies == 3 ? 6 : 5,
                                               raster.width, raster.height, white);
    std::fputs(head.c_str(), stream);
    const std::int64_t length = raster.width * raster.channels;
    std::vector<std::uint8_t> row;
    for (std::int64_t y = 0; y < raster.height; ++y) {
      row.assign(two_levels ? (length + 7) / 8 : length * copies * size, 0);
      for (std::int64_t x = 0; x < length; ++x) {
        const unsigned value = std::min(sample(y, x), static_cast<unsigned>(white));
        if (value != sample(y, x) && !options.clip) {
          fail("cannot write {}: the value {} is above white, {}; `clip` holds it to that", path.string(),
               sample(y, x), white);
        }
        if (two_levels) row[x / 8] |= (value == 0 ? 128 : 0) >> x % 8;
        for (std::int64_t at = 0; at < copies * size && !two_levels; ++at)
          row[x * copies * size + at] = value >> (size == 2 && at % 2 == 0 ? 8 : 0);
      }
      std::fwrite(row.data(), 1, row.size(), stream);
    }
  });
}

}  // namespace kernlink::io
