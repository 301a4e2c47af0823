#pragma once

#include <map>
#include <string>
#include <string_view>

#include "kernlink/image_properties.hpp"

// A PNG's colour space, resolution and EXIF. They pass through libpng as plain chunks, since it drops the
// profiles that it finds fault with.
namespace kernlink::io {

/// Each chunk's data, by its name.
using PngChunks = std::map<std::string, std::string>;

/// The names of the chunks that matter, each ended by a null byte, as libpng takes them.
inline constexpr std::string_view png_metadata_chunks{
    "iCCP\0sRGB\0gAMA\0cHRM\0cICP\0pHYs\0eXIf\0acTL\0klCT\0", 45};
/// Kernlink's own chunk, which is empty. It says that the palette only displays counts.
inline constexpr const char* png_counts_chunk = "klCT";

/// Adds what the chunks say to a picture's properties, and returns its EXIF orientation.
int read_png_metadata(const PngChunks& chunks, ImageProperties& image);
PngChunks png_metadata(const ImageProperties& image, std::int64_t width, std::int64_t height, bool is_colour);

}  // namespace kernlink::io
