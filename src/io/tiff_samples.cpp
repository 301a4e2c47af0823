#include "io/tiff_samples.hpp"

#include <algorithm>
#include <cmath>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "io/samples.hpp"

namespace kernlink::io {
namespace {

/// The type of the file that an image of up to 16 bits came from.
DType type_at_depth(const ImageProperties& image) {
  if (image.depth > 8) return image.signed_samples ? int16 : uint16;
  return image.signed_samples ? int8 : uint8;
}

/// Each sample's low `bits`, from the highest on. A larger sample becomes the largest that fits.
template <class T>
void pack_samples(std::span<const T> samples, int bits, std::vector<std::uint8_t>& packed) {
  packed.assign(divided_up(std::ssize(samples) * bits, 8), 0);
  std::int64_t at = 0;
  for (const T sample : samples) {
    const int value = std::min<int>(sample, (1 << bits) - 1);
    for (int bit = bits - 1; bit >= 0; --bit, ++at) packed[at / 8] |= (value >> bit & 1) << (7 - at % 8);
  }
}

}  // namespace

TiffSamples::TiffSamples(const HostView& data, const ImageProperties& image, const WriteOptions& options,
                         bool may_pack, const std::string& operation)
    : values_(data), white_(image.range) {
  const DType asked = options.dtype.value_or(data.dtype()).component();
  if ((options.dtype && asked == bool_) || asked.is_complex() || data.dtype().is_complex() ||
      asked.kind() == DType::Kind::real)
    fail("{}: TIFF does not hold {}", operation,
         data.dtype().is_complex() ? data.dtype().name() : asked.name());
  const bool keeps_floats = asked.is_floating() && asked == type();
  if (image.counts && type() != bool_ && !keeps_floats) {
    take_counts(image, options, may_pack, operation);
  } else if (!keeps_floats) {
    take_picture(image, options, may_pack, operation);
  }
  if (bits_ == 0) bits_ = static_cast<int>(type().size()) * 8;
}

void TiffSamples::take_picture(const ImageProperties& image, const WriteOptions& options, bool may_pack,
                               const std::string& operation) {
  // A picture of up to 16 bits goes back to its depth. A deeper one keeps its type and its values.
  const bool goes_back = !options.dtype && image.depth <= 16;
  const DType stored = goes_back ? type_at_depth(image) : options.dtype.value_or(type()).component();
  if (!goes_back && stored == type()) return;
  white_ = natural_range(stored);
  if (goes_back && may_pack && stored == uint16) {
    bits_ = image.depth;
    white_ = (1 << bits_) - 1;
  }
  if (stored != type() || white_ != image.range)
    take(picture_samples(values_, stored, image.range, white_, options.clip, operation));
  if (bits_ % 8 != 0 && !options.clip && ValueSpan(values_).high > white_)
    fail("{}: a value is above white, {}; `clip` holds it to that", operation, image.range);
  if (goes_back && may_pack && image.depth == 1 && !image.channel_axis && stored == uint8) {
    const std::span levels(static_cast<const std::uint8_t*>(values_.data()), values_.nbytes());
    if (std::ranges::all_of(levels, [](int level) { return level == 0 || level == 255; })) bits_ = 1;
  }
}

void TiffSamples::take_counts(const ImageProperties& image, const WriteOptions& options, bool may_pack,
                              const std::string& operation) {
  DType stored = options.dtype.value_or(type()).component();
  // Counts go back to the depth of their file if that holds them all.
  if (!options.dtype && image.depth <= 16 && (type_at_depth(image) != stored || image.depth % 8 != 0)) {
    const ValueSpan span(values_);
    const auto holds = [&](int bits) {
      const double levels = std::ldexp(1.0, bits), lowest = image.signed_samples ? -levels / 2 : 0;
      return span.low >= lowest && span.high < lowest + levels;
    };
    if (holds(static_cast<int>(type_at_depth(image).size()) * 8)) stored = type_at_depth(image);
    if (may_pack && !image.signed_samples && holds(image.depth)) bits_ = image.depth;
  }
  if (stored != type()) take(count_samples(values_, stored, options.clip, operation));
}

std::span<const std::uint8_t> TiffSamples::row(std::int64_t index, std::int64_t length) {
  const auto* first = static_cast<const std::uint8_t*>(values_.data()) + index * length * type().size();
  if (bits_ % 8 == 0) return {first, static_cast<std::size_t>(length * type().size())};
  if (bits_ < 8) {
    pack_samples(std::span(first, length), bits_, packed_);
  } else {
    pack_samples(std::span(reinterpret_cast<const std::uint16_t*>(first), length), bits_, packed_);
  }
  return packed_;
}

}  // namespace kernlink::io
