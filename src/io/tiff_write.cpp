#include <algorithm>

#include "base/convert.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "io/formats.hpp"
#include "io/tiff_file.hpp"

namespace kernlink::io {
namespace {

/// What the file holds.
struct TiffSamples {
  /// A picture of up to 16 bits goes back to its depth. Any other keeps its type.
  TiffSamples(const HostView& data, const std::optional<DType>& asked)
      : type(asked.value_or(data.dtype()).component()) {
    const auto& image = data.image();
    const bool restores = !asked && image && image->depth <= 16;
    if (restores) type = fmt::format("{}int{}", image->signed_samples ? "" : "u", image->depth > 8 ? 16 : 8);
    if (!asked && type == bool_) type = uint8;
    bits = restores && type == uint16 ? image->depth : static_cast<int>(type.size() * 8);
    // Values stay as they are in a plain array, and in the type that an image already has.
    const DType own = data.dtype().component();
    if (restores || (image && own != type) || own == bool_ || (own.is_floating() && type.is_integer())) {
      from_range = image ? image->range : 1;
      to_range = type == uint16 ? (1 << bits) - 1 : natural_range(type);
    }
  }

  DType type;
  int bits;
  double from_range = 1;
  double to_range = 1;
};

/// Rows of `length` samples, with only the low `bits` of each, and each row padded to a byte.
template <class T>
std::vector<std::uint8_t> packed_rows(std::span<const std::uint8_t> bytes, std::int64_t length, int bits) {
  const std::span values(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T));
  const std::int64_t row_bytes = (length * bits + 7) / 8;
  std::vector<std::uint8_t> packed(values.size() / length * row_bytes);
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    const int value = std::min<int>(values[index], (1 << bits) - 1);
    for (std::int64_t bit = 0, at = index / length * row_bytes * 8 + index % length * bits; bit < bits;
         ++bit, ++at) {
      packed[at / 8] |= (value >> (bits - 1 - bit) & 1) << (7 - at % 8);
    }
  }
  return packed;
}

}  // namespace

void write_tiff(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  const std::string operation = "cannot write " + path.string();
  const Shape& shape = data.shape();
  if (data.size() == 0) fail("{}: shape {} has no pixels", operation, shape_text(shape));
  const ImageProperties image =
      data.image() ? *data.image() : plain_image_properties(shape, data.dtype(), operation);
  const TiffSamples stored(data, options.dtype);
  const DType type = stored.type;
  if (type == bool_ || type.is_complex() || type.kind() == DType::Kind::real)
    fail("{}: TIFF does not hold {}", operation, type.name());
  const std::int64_t pages = image.page_axis ? shape[0] : 1, height = shape[image.page_axis ? 1 : 0],
                     width = shape[image.page_axis ? 2 : 1];
  const int channels = static_cast<int>((image.channel_axis ? shape.back() : 1) * data.dtype().width());
  if (std::max(width, height) > UINT32_MAX)
    fail("{}: TIFF holds at most {} pixels a side", operation, UINT32_MAX);
  HostArray samples(type, {data.size() * data.dtype().width()});
  convert(data.data(), data.dtype(), samples.data(), type, samples.size(),
          {operation, stored.from_range, stored.to_range, true, options.clip});
  if (stored.bits % 8 != 0 && !options.clip &&
      std::ranges::max(samples.values<std::uint16_t>()) > stored.to_range) {
    fail("{}: a value is above white, {}; `clip` holds it to that", operation, stored.from_range);
  }
  const std::span bytes(static_cast<const std::uint8_t*>(samples.data()), samples.nbytes());
  const bool two_levels = image.depth == 1 && channels == 1 && !options.dtype && type == uint8 &&
                          std::ranges::all_of(bytes, [](int value) { return value == 0 || value == 255; });
  const bool rgb = image.color_space == ColorSpace::rgb && channels >= 3;
  std::vector<std::uint16_t> extras(channels - (rgb ? 3 : 1), EXTRASAMPLE_UNSPECIFIED);
  if (image.alpha && !extras.empty()) extras.back() = EXTRASAMPLE_UNASSALPHA;
  const std::int64_t row_bytes = width * channels * type.size(),
                     rows = std::clamp<std::int64_t>((1 << 20) / row_bytes, 1, height);

  replace_file(path, Durability::synced, [&](std::FILE* stream) {
    // The classic format's offsets have 32 bits.
    TiffFile tiff(fileno(stream), samples.nbytes() + pages * 4096 > 4'000'000'000 ? "w8" : "w");
    const auto require = [&](bool holds) {
      if (!holds)
        fail<FileError>("{}: {} ({})", operation, std::generic_category().message(errno), tiff.error);
    };
    require(tiff.handle != nullptr);
    const auto set = [&](std::uint32_t tag, auto... values) {
      require(tiff.api.TIFFSetField(tiff.handle, tag, values...) != 0);
    };
    std::vector<std::uint8_t> packed;
    for (std::int64_t page = 0; page < pages; ++page) {
      set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(width));
      set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(height));
      set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(rows));
      set(TIFFTAG_SAMPLESPERPIXEL, channels);
      set(TIFFTAG_BITSPERSAMPLE, two_levels ? 1 : stored.bits);
      set(TIFFTAG_SAMPLEFORMAT, type.is_floating()         ? SAMPLEFORMAT_IEEEFP
                                : type.is_signed_integer() ? SAMPLEFORMAT_INT
                                                           : SAMPLEFORMAT_UINT);
      set(TIFFTAG_PHOTOMETRIC, rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
      set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
      if (!extras.empty()) set(TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
      for (std::int64_t top = 0; top < height; top += rows) {
        std::span strip =
            bytes.subspan((page * height + top) * row_bytes, std::min(rows, height - top) * row_bytes);
        if (two_levels) strip = packed = packed_rows<std::uint8_t>(strip, width, 1);
        if (stored.bits % 8 != 0)
          strip = packed = packed_rows<std::uint16_t>(strip, width * channels, stored.bits);
        require(tiff.api.TIFFWriteRawStrip(tiff.handle, top / rows, const_cast<std::uint8_t*>(strip.data()),
                                           std::ssize(strip)) >= 0);
      }
      require(tiff.api.TIFFWriteDirectory(tiff.handle) != 0);
    }
  });
}

}  // namespace kernlink::io
