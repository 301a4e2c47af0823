#include "io/tiff_colours.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/convert.hpp"
#include "io/display.hpp"
#include "io/tiff_compression.hpp"

namespace kernlink::io {
namespace {

bool has_8_bit_colours(std::span<const std::uint16_t> colour_map) {
  const auto is_widened = [](int entry) { return entry % 256 == 0 || entry % 257 == 0; };
  return has_only_low_bytes(colour_map) || std::ranges::all_of(colour_map, is_widened);
}

/// From a share of 1.
std::uint16_t in_16_bits(double share) {
  if (!(share > 0)) return 0;
  return static_cast<std::uint16_t>(std::lround(std::min(share, 1.0) * 65535));
}

DType tiff_sample_type(const InputFile& file, const TiffPage& page) {
  const bool whole_bytes = page.bits == 8 || page.bits == 16 || page.bits == 32 || page.bits == 64;
  const bool is_unsigned = page.format == SAMPLEFORMAT_UINT || page.format == SAMPLEFORMAT_VOID;
  if (is_unsigned && page.bits <= 16) return page.bits > 8 ? uint16 : uint8;
  if (whole_bytes && is_unsigned) return fmt::format("uint{}", page.bits);
  if (whole_bytes && page.format == SAMPLEFORMAT_INT) return fmt::format("int{}", page.bits);
  if (whole_bytes && page.format == SAMPLEFORMAT_IEEEFP && page.bits > 8)
    return fmt::format("float{}", page.bits);
  file.refuse("its samples, of {} bits in TIFF's format {}, are of no element type", page.bits, page.format);
}

}  // namespace

TiffColours::TiffColours(const InputFile& file, const TiffDirectory& directory, const TiffPage& page,
                         std::span<const std::uint16_t> colour_map, bool is_array)
    : page_(page), kind_(find_kind(directory, colour_map, is_array)) {
  if (page.photometric == PHOTOMETRIC_LOGL || page.photometric == PHOTOMETRIC_LOGLUV) {
    // libtiff's RGB would clip them to 8 bits.
    file.refuse(
        "its colours are LogLuv (SGILog compression), which is not supported; save it as floats, "
        "uncompressed or with LZW or Deflate");
  }
  if (kind_ == Kind::other) {
    if (page.extras > 0) file.refuse("its kind of colour is not supported with alpha");
    return;
  }
  stored_type_ = tiff_sample_type(file, page);
  // OpenCV writes RGBA with no word of what the fourth sample is. libtiff then makes up a tag of its own.
  const bool is_untagged_rgba =
      kind_ == Kind::rgb && page.samples == 4 && !directory.entries().contains(TIFFTAG_EXTRASAMPLES);
  const bool is_tagged =
      page.last_extra == EXTRASAMPLE_ASSOCALPHA || page.last_extra == EXTRASAMPLE_UNASSALPHA;
  alpha_ = is_untagged_rgba || (is_tagged && page.samples > colour_samples());
  if (kind_ == Kind::palette) deep_palette_ = !has_8_bit_colours(colour_map);
  if (kind_ == Kind::lab) to_srgb_ = ToSrgb::from_lab();
  if (kind_ == Kind::cmyk)
    to_srgb_ = ToSrgb::from_cmyk(directory.field(TIFFTAG_ICCPROFILE).value_or(TiffField{}).bytes);
}

TiffColours::Kind TiffColours::find_kind(const TiffDirectory& directory,
                                         std::span<const std::uint16_t> colour_map, bool is_array) const {
  switch (page_.photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MINISWHITE: {
      const bool is_fax = is_fax_compression(static_cast<int>(directory.number(TIFFTAG_COMPRESSION)));
      return is_fax && page_.bits == 1 && page_.samples == 1 && !is_array ? Kind::document : Kind::counts;
    }
    case PHOTOMETRIC_RGB: return page_.samples >= 3 ? Kind::rgb : Kind::counts;
    case PHOTOMETRIC_PALETTE:
      if (is_array || colour_map.empty() || page_.bits > 8 || is_display_table(colour_map))
        return Kind::counts;
      return Kind::palette;
    case PHOTOMETRIC_SEPARATED: {
      const bool is_cmyk = directory.number(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK && page_.samples >= 4;
      return is_cmyk ? Kind::cmyk : Kind::counts;
    }
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB: return Kind::lab;
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_CFA: return Kind::counts;
    default: return Kind::other;
  }
}

int TiffColours::colour_samples() const {
  switch (kind_) {
    case Kind::rgb:
    case Kind::other: return 3;
    case Kind::cmyk: return 4;
    // Lab may have its lightness alone.
    case Kind::lab: return page_.samples >= 3 ? 3 : 1;
    default: return 1;
  }
}

double TiffColours::stored_white() const {
  if (stored_type_.is_unsigned_integer()) return std::ldexp(1.0, page_.bits) - 1;
  return natural_range(stored_type_);
}

DType TiffColours::type() const {
  if (to_srgb_) return page_.bits > 8 ? uint16 : uint8;
  if (kind_ == Kind::palette) return deep_palette_ ? uint16 : uint8;
  return stored_type_;
}

int TiffColours::channels() const {
  if (kind_ == Kind::counts || kind_ == Kind::document) return page_.samples;
  if (kind_ == Kind::other) return 3;
  return 3 + page_.samples - colour_samples();
}

ImageProperties TiffColours::properties() const {
  const bool is_gray = kind_ == Kind::counts || kind_ == Kind::document;
  ImageProperties image{.channel_axis = channels() > 1,
                        .color_space = is_gray ? ColorSpace::gray : ColorSpace::rgb,
                        .alpha = alpha_,
                        .depth = static_cast<int>(type().size()) * 8,
                        .range = natural_range(type()),
                        .signed_samples = type().is_signed_integer(),
                        .counts = kind_ == Kind::counts};
  if (is_gray || kind_ == Kind::rgb) image.depth = page_.bits;
  if (kind_ == Kind::counts || (kind_ == Kind::rgb && page_.bits > 8)) image.range = stored_white();
  // A depth of up to 16 bits stands for integers.
  if (type() == float16) image.depth = 32;
  return image;
}

void TiffColours::divide_by_alpha(std::uint8_t* samples) const {
  const double white = stored_white();
  std::vector<double> row(page_.width * page_.samples);
  for (std::int64_t y = 0; y < page_.height; ++y, samples += row.size() * stored_type_.size()) {
    convert(samples, stored_type_, row.data(), float64, std::ssize(row), {});
    for (std::size_t pixel = 0; pixel < row.size(); pixel += page_.samples) {
      const double alpha = row[pixel + page_.samples - 1];
      for (int channel = 0; channel < colour_samples() && alpha != 0; ++channel) {
        row[pixel + channel] *= white / alpha;
        if (stored_type_.is_integer()) row[pixel + channel] = std::min(row[pixel + channel], white);
      }
    }
    convert(row.data(), float64, samples, stored_type_, std::ssize(row), {.round = true, .clip = true});
  }
}

void TiffColours::apply_palette(std::span<const std::uint16_t> colour_map, const std::uint8_t* samples,
                                std::uint8_t* out) const {
  const std::size_t length = colour_map.size() / 3;
  const int widening = has_only_low_bytes(colour_map) ? 257 : 1;
  const auto put = [&](std::uint16_t value) {
    if (deep_palette_) {
      std::memcpy(out, &value, sizeof value);
    } else {
      *out = value >> 8;
    }
    out += deep_palette_ ? 2 : 1;
  };
  for (std::int64_t pixel = 0; pixel < page_.width * page_.height; ++pixel, samples += page_.samples) {
    for (std::size_t channel = 0; channel < 3; ++channel)
      put(colour_map[channel * length + samples[0]] * widening);
    for (int extra = 1; extra < page_.samples; ++extra) put(in_16_bits(samples[extra] / stored_white()));
  }
}

std::uint16_t TiffColours::encoded_lab(double sample, int channel) const {
  if (stored_type_.is_floating()) return in_16_bits(channel == 0 ? sample / 100 : (sample + 128) / 255);
  // Whatever the file says of its sign, L has none. CIELAB's a and b are signed, and ICCLAB's have 128 added.
  const double levels = std::ldexp(1.0, page_.bits);
  const double as_unsigned = sample < 0 ? sample + levels : sample;
  const bool is_icc = page_.photometric == PHOTOMETRIC_ICCLAB;
  if (channel == 0) return in_16_bits(as_unsigned / (is_icc ? levels * 255 / 256 : levels - 1));
  const double from_lowest = is_icc ? as_unsigned : std::fmod(as_unsigned + levels / 2, levels);
  return in_16_bits(from_lowest / levels * 256 / 255);
}

void TiffColours::convert_to_rgb(const std::uint8_t* samples, std::uint8_t* out) const {
  const std::int64_t width = page_.width;
  const int colours = colour_samples(), encoded_colours = kind_ == Kind::cmyk ? 4 : 3, results = channels();
  const double white = stored_white();
  const std::uint16_t neutral = in_16_bits(128.0 / 255);
  std::vector<double> stored(width * page_.samples);
  std::vector<std::uint16_t> encoded(width * encoded_colours, neutral), rgb(width * 3), row(width * results);
  for (std::int64_t y = 0; y < page_.height; ++y) {
    convert(samples + y * stored.size() * stored_type_.size(), stored_type_, stored.data(), float64,
            std::ssize(stored), {});
    for (std::int64_t x = 0; x < width; ++x) {
      const double* pixel = &stored[x * page_.samples];
      for (int channel = 0; channel < colours; ++channel) {
        encoded[x * encoded_colours + channel] =
            kind_ == Kind::lab ? encoded_lab(pixel[channel], channel) : in_16_bits(pixel[channel] / white);
      }
      for (int extra = 3; extra < results; ++extra)
        row[x * results + extra] = in_16_bits(pixel[colours + extra - 3] / white);
    }
    to_srgb_->apply(encoded.data(), rgb.data(), width);
    for (std::int64_t x = 0; x < width; ++x) std::copy_n(&rgb[3 * x], 3, &row[x * results]);
    convert(row.data(), uint16, out + y * row.size() * type().size(), type(), std::ssize(row),
            {.from_range = 65535, .to_range = natural_range(type()), .round = true});
  }
}

void TiffColours::read(TiffDecoder& decoder, std::int64_t follower, std::uint8_t* out) const {
  if (kind_ == Kind::other) return decoder.read_as_rgb(page_, out);
  const std::int64_t count = page_.width * page_.height * page_.samples;
  const bool changes_channels = kind_ == Kind::palette || to_srgb_;
  HostArray stored(stored_type_, {changes_channels ? count : 0});
  std::uint8_t* samples = changes_channels ? static_cast<std::uint8_t*>(stored.data()) : out;
  decoder.read_samples(page_, {stored_type_.size()}, follower, samples);

  const bool is_linear_in_alpha = kind_ != Kind::palette && kind_ != Kind::lab;
  if (alpha_ && page_.last_extra == EXTRASAMPLE_ASSOCALPHA && is_linear_in_alpha) divide_by_alpha(samples);
  if (to_srgb_) return convert_to_rgb(samples, out);
  if (kind_ == Kind::palette) {
    std::vector<std::uint16_t> colour_map = decoder.colour_map(page_);
    colour_map.resize(3 << page_.bits);
    return apply_palette(colour_map, samples, out);
  }
  if (kind_ == Kind::counts || page_.bits >= 8) return;
  // A shallow picture's white becomes 255, as in a PNG.
  const int white = (1 << page_.bits) - 1;
  const bool inverted = page_.photometric == PHOTOMETRIC_MINISWHITE;
  for (std::uint8_t& sample : std::span(out, count))
    sample = (inverted ? white - sample : sample) * 255 / white;
}

}  // namespace kernlink::io
