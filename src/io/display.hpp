#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernlink/image_properties.hpp"

// How counts are displayed. That never changes their values, but goes with them from file to file. A colour
// map is laid out as TIFF's: 16 bits of red for each value, and then the same of green and of blue.
namespace kernlink::io {

/// The keys of an image's notes. A note whose key starts with "values." holds only while the values mean what
/// they did.
namespace display_note {
/// Present if zero is displayed as white.
inline constexpr const char* inverted = "values.inverted";
/// A channel's colour map, in this machine's byte order.
inline constexpr const char* table = "values.table";
}  // namespace display_note

/// Writers put an 8-bit colour in the high byte, in both, or against the standard in the low one.
bool has_only_low_bytes(std::span<const std::uint16_t> colour_map);
/// Whether a colour map displays counts, as a microscope's green does, rather than lists a picture's colours.
bool is_display_table(std::span<const std::uint16_t> colour_map);
/// Records that the counts of one channel are displayed through `colour_map`.
void set_display(ImageMetadata& metadata, std::span<const std::uint16_t> colour_map);

/// Whether these are counts whose zero is displayed as white.
bool is_displayed_inverted(const ImageProperties& image);
/// The 8-bit colour map that displays one channel of counts of so many bits. Empty if they are plain gray.
std::vector<std::uint8_t> display_colours(const ImageProperties& image, int bits);

}  // namespace kernlink::io
