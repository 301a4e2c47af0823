#include "io/png_metadata.hpp"

#include <png.h>
#include <zlib.h>

#include <cmath>
#include <new>

#include "base/image_properties.hpp"
#include "io/exif.hpp"
#include "io/inflate.hpp"
#include "io/to_srgb.hpp"

namespace kernlink::io {
namespace {

/// As much as a JPEG can hold.
constexpr std::int64_t max_profile_bytes = 16 << 20;
/// These name the colour space where there is no profile, and are written back as they are.
constexpr std::array<const char*, 4> colour_space_chunks{"sRGB", "gAMA", "cHRM", "cICP"};

std::string png_note(const char* chunk) { return std::string("png.") + chunk; }

/// The chunk is a name, a null byte, the method of compression, and the deflated profile.
std::string profile_in(std::string_view chunk) {
  const std::size_t name_end = chunk.find('\0');
  if (name_end == chunk.npos || name_end + 2 > chunk.size()) return {};
  return inflated(chunk.substr(name_end + 2), max_profile_bytes).bytes;
}

std::string profile_chunk(const std::string& profile) {
  uLongf size = compressBound(profile.size());
  std::string deflated(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(deflated.data()), &size,
               reinterpret_cast<const Bytef*>(profile.data()), profile.size()) != Z_OK)
    throw std::bad_alloc();
  return std::string("ICC profile\0\0", 13) + deflated.substr(0, size);
}

/// The chunk is the pixels across and down in a unit, and then 1 if that is the metre.
std::optional<Resolution> resolution_in(std::string_view chunk) {
  if (chunk.size() != 9) return {};
  const auto* bytes = reinterpret_cast<png_const_bytep>(chunk.data());
  const double across = png_get_uint_32(bytes), down = png_get_uint_32(bytes + 4);
  if (bytes[8] == PNG_RESOLUTION_METER)
    return Resolution{down / 100, across / 100, Resolution::Unit::centimetre};
  return Resolution{down, across, Resolution::Unit::none};
}

/// Empty if whole numbers cannot give it.
std::string resolution_chunk(Resolution resolution) {
  const bool has_unit = resolution.unit != Resolution::Unit::none;
  if (has_unit) resolution = resolution.in(Resolution::Unit::centimetre);
  // With no unit only the ratio counts, so fractions can be scaled away.
  const bool is_whole =
      std::abs(std::remainder(resolution.across, 1)) + std::abs(std::remainder(resolution.down, 1)) < 1e-6;
  double factor = has_unit ? 100 : 1;
  if (!has_unit && !is_whole) factor = 1e6 / resolution.across;
  std::string chunk(9, '\0');
  chunk[8] = has_unit ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN;
  for (const auto& [at, density] : {std::pair(0, resolution.across), {4, resolution.down}}) {
    const double pixels = std::round(density * factor);
    if (!(pixels >= 1 && pixels <= PNG_UINT_31_MAX)) return {};
    png_save_uint_32(reinterpret_cast<png_bytep>(&chunk[at]), static_cast<png_uint_32>(pixels));
  }
  return chunk;
}

}  // namespace

int read_png_metadata(const PngChunks& chunks, ImageProperties& image) {
  ImageMetadata metadata{.icc_profile = profile_in(note_of(chunks, "iCCP"))};
  for (const char* name : colour_space_chunks) {
    if (chunks.contains(name)) metadata.notes[png_note(name)] = chunks.at(name);
  }
  // PNG leaves EXIF's signature out, though some writers do not.
  std::string block(note_of(chunks, "eXIf"));
  if (!block.empty() && !block.starts_with(exif_signature)) block.insert(0, exif_signature);
  const Exif exif = Exif::decode(block);
  metadata.exif = exif.descriptive().encode();
  set_metadata(image, std::move(metadata));
  if (const auto resolution = resolution_in(note_of(chunks, "pHYs"))) resolution->apply_to(image);
  return exif.orientation();
}

PngChunks png_metadata(const ImageProperties& image, std::int64_t width, std::int64_t height,
                       bool is_colour) {
  const ImageMetadata& metadata = metadata_of(image);
  PngChunks chunks;
  for (const char* name : colour_space_chunks) chunks[name] = note_of(metadata.notes, png_note(name));
  if (is_profile_of(metadata.icc_profile, is_colour ? "RGB " : "GRAY")) {
    chunks["iCCP"] = profile_chunk(metadata.icc_profile);
    chunks.erase("sRGB");
  }
  if (const auto resolution = Resolution::of(image)) chunks["pHYs"] = resolution_chunk(*resolution);
  chunks["eXIf"] = Exif::of_image(image, width, height).encode().erase(0, exif_signature.size());
  std::erase_if(chunks, [](const auto& chunk) { return chunk.second.empty(); });
  return chunks;
}

}  // namespace kernlink::io
