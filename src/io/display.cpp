#include "io/display.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "base/image_properties.hpp"

namespace kernlink::io {
namespace {

using Levels = std::vector<std::uint8_t>;

Levels in_8_bits(std::span<const std::uint16_t> colour_map) {
  const int shift = has_only_low_bytes(colour_map) ? 0 : 8;
  Levels levels;
  for (const std::uint16_t entry : colour_map) levels.push_back(entry >> shift);
  return levels;
}

/// A colour map of `length` entries, in even steps from black to white.
Levels rising_gray(std::size_t length) {
  Levels levels(3 * length);
  for (std::size_t index = 0; index < levels.size(); ++index)
    levels[index] = index % length * 65535 / (length - 1) >> 8;
  return levels;
}

Levels falling_gray(std::size_t length) {
  Levels levels = rising_gray(length);
  std::ranges::reverse(levels);
  return levels;
}

}  // namespace

bool has_only_low_bytes(std::span<const std::uint16_t> colour_map) {
  return std::ranges::max(colour_map) < 256;
}

bool is_display_table(std::span<const std::uint16_t> colour_map) {
  const Levels levels = in_8_bits(colour_map);
  const std::size_t length = levels.size() / 3;
  const Levels falling = falling_gray(length);
  // Pillow sorts a picture's palette from light to dark, so a colour may fall only in even steps.
  for (std::size_t start = 0; start < levels.size(); start += length) {
    const auto part = std::span(levels).subspan(start, length);
    if (!std::ranges::is_sorted(part) && !std::ranges::equal(part, std::span(falling).first(length)))
      return false;
  }
  // A picture of few colours fills the rest of its palette with one.
  std::set<std::array<std::uint8_t, 3>> colours;
  for (std::size_t index = 0; index < length; ++index)
    colours.insert({levels[index], levels[length + index], levels[2 * length + index]});
  return length > 2 && colours.size() > length / 2;
}

void set_display(ImageMetadata& metadata, std::span<const std::uint16_t> colour_map) {
  if (in_8_bits(colour_map) == falling_gray(colour_map.size() / 3)) {
    metadata.notes[display_note::inverted] = "yes";
    for (ImageChannel& channel : metadata.channels) channel.notes.erase(display_note::table);
    return;
  }
  if (metadata.channels.empty()) metadata.channels.resize(1);
  metadata.channels[0].notes.emplace(
      display_note::table,
      std::string(reinterpret_cast<const char*>(colour_map.data()), colour_map.size_bytes()));
}

bool is_displayed_inverted(const ImageProperties& image) {
  return image.counts && metadata_of(image).notes.contains(display_note::inverted);
}

Levels display_colours(const ImageProperties& image, int bits) {
  const std::size_t length = std::size_t{1} << bits;
  if (is_displayed_inverted(image)) return falling_gray(length);
  const std::vector<ImageChannel>& channels = metadata_of(image).channels;
  // A table of deeper counts is stretched over a display range, so its entries are not their values.
  if (!image.counts || image.depth != bits || channels.size() != 1) return {};
  const std::string_view bytes = note_of(channels[0].notes, display_note::table);
  std::vector<std::uint16_t> colour_map(3 * length);
  if (bytes.size() != std::span(colour_map).size_bytes()) return {};
  std::memcpy(colour_map.data(), bytes.data(), bytes.size());
  Levels colours = in_8_bits(colour_map);
  if (colours == rising_gray(length)) return {};
  return colours;
}

}  // namespace kernlink::io
