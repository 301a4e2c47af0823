#include "io/exif.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "base/convert.hpp"
#include "base/image_properties.hpp"

namespace kernlink::io {
namespace {

using ExifHandle = std::unique_ptr<ExifData, void (*)(ExifData*)>;

ExifByteOrder exif_order(bool swapped) {
  return swapped == little_endian ? EXIF_BYTE_ORDER_MOTOROLA : EXIF_BYTE_ORDER_INTEL;
}

/// EXIF must fit a JPEG segment of 64 KiB.
constexpr std::int64_t most_exif_bytes = 65000;

constexpr std::array<std::pair<ExifIfd, TiffFields Exif::*>, 4> exif_directories{{
    {EXIF_IFD_0, &Exif::main},
    {EXIF_IFD_EXIF, &Exif::photo},
    {EXIF_IFD_GPS, &Exif::gps},
    {EXIF_IFD_INTEROPERABILITY, &Exif::interoperability},
}};

/// By default libexif drops the tags that it does not know, adds those that the standard asks for, and
/// rewrites a camera maker's notes.
ExifHandle faithful_exif() {
  ExifHandle data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_set_option(data.get(), EXIF_DATA_OPTION_DONT_CHANGE_MAKER_NOTE);
  return data;
}

void add_exif_entry(ExifContent* directory, int tag, const TiffField& field) {
  const std::unique_ptr<ExifEntry, void (*)(ExifEntry*)> entry(exif_entry_new(), exif_entry_unref);
  if (!entry) throw std::bad_alloc();
  entry->data = static_cast<unsigned char*>(std::malloc(field.bytes.size() + 1));
  if (entry->data == nullptr) throw std::bad_alloc();
  std::ranges::copy(field.bytes, entry->data);
  entry->tag = static_cast<ExifTag>(tag);
  entry->format = static_cast<ExifFormat>(field.type);
  entry->components = field.count();
  entry->size = field.bytes.size();
  exif_content_add_entry(directory, entry.get());
}

/// Whether a tag of the main directory says something about the picture, rather than about its storage.
bool describes_the_picture(int tag) {
  constexpr std::array<int, 13> tags{11,  // The processing software.
                                     TIFFTAG_DOCUMENTNAME,
                                     TIFFTAG_IMAGEDESCRIPTION,
                                     TIFFTAG_MAKE,
                                     TIFFTAG_MODEL,
                                     TIFFTAG_SOFTWARE,
                                     TIFFTAG_DATETIME,
                                     TIFFTAG_ARTIST,
                                     TIFFTAG_HOSTCOMPUTER,
                                     18246,
                                     18249,  // The rating.
                                     TIFFTAG_COPYRIGHT,
                                     EXIF_TAG_PRINT_IMAGE_MATCHING};
  // Some programs put the photo's own fields, and Windows its titles and comments, in the main directory.
  const auto is_within = [&](int first, int last) { return tag >= first && tag <= last; };
  return std::ranges::count(tags, tag) > 0 || is_within(EXIF_TAG_EXPOSURE_TIME, EXIF_TAG_FNUMBER) ||
         tag == EXIF_TAG_EXPOSURE_PROGRAM || tag == EXIF_TAG_ISO_SPEED_RATINGS ||
         is_within(EXIF_TAG_EXIF_VERSION, EXIF_TAG_SUB_SEC_TIME_DIGITIZED) ||
         is_within(EXIF_TAG_XP_TITLE, EXIF_TAG_XP_SUBJECT) ||
         is_within(EXIF_TAG_FOCAL_PLANE_X_RESOLUTION, EXIF_TAG_LENS_SERIAL_NUMBER);
}

/// The fields that are `wanted` and that EXIF can hold, for as long as they fit `room`.
TiffFields exif_fields_in(const TiffDirectory& directory, bool (*wanted)(int), std::int64_t& room) {
  TiffFields fields;
  for (const auto& [tag, entry] : directory.entries()) {
    const std::int64_t bytes = entry.bytes + 13;
    if (!wanted(tag) || entry.type > TIFF_DOUBLE || bytes > room) continue;
    room -= bytes;
    fields.emplace(tag, *directory.field(tag));
  }
  return fields;
}

}  // namespace

Exif Exif::decode(std::string_view block) {
  Exif exif;
  if (!block.starts_with("Exif")) return exif;
  const ExifHandle data = faithful_exif();
  exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(block.data()), block.size());
  exif.swapped = exif_data_get_byte_order(data.get()) == exif_order(true);
  for (const auto& [index, fields] : exif_directories) {
    for (const ExifEntry* entry : std::span(data->ifd[index]->entries, data->ifd[index]->count)) {
      if (entry->data == nullptr) continue;
      const TiffField field{entry->format, std::string(entry->data, entry->data + entry->size)};
      (exif.*fields).emplace(entry->tag, exif.swapped ? field.swapped() : field);
    }
  }
  return exif;
}

Exif Exif::of_page(const TiffDirectory& page) {
  std::int64_t room = most_exif_bytes;
  const auto linked = [&](int tag) -> TiffFields {
    const double offset = page.number(tag);
    if (!(offset > 0 && offset < 0x1p62)) return {};
    const auto is_value = [](int each) { return each != EXIF_TAG_INTEROPERABILITY_IFD_POINTER; };
    try {
      return exif_fields_in(page.at(static_cast<std::int64_t>(offset)), is_value, room);
    } catch (const FileError&) {
      // Programs that copy a page's tags leave this one leading nowhere, and the pixels are still good.
      return {};
    }
  };
  return {exif_fields_in(page, describes_the_picture, room),
          linked(TIFFTAG_EXIFIFD),
          linked(TIFFTAG_GPSIFD),
          {},
          page.is_swapped()};
}

Exif Exif::of_image(const ImageProperties& image, std::int64_t width, std::int64_t height) {
  Exif exif = decode(metadata_of(image).exif).descriptive();
  if (exif.empty()) return exif;
  if (const auto resolution = Resolution::of(image)) exif.main.merge(resolution->fields());
  if (exif.photo.contains(EXIF_TAG_PIXEL_X_DIMENSION)) {
    exif.photo[EXIF_TAG_PIXEL_X_DIMENSION] = TiffField::of_long(width);
    exif.photo[EXIF_TAG_PIXEL_Y_DIMENSION] = TiffField::of_long(height);
  }
  return exif;
}

int Exif::orientation() const {
  const auto found = main.find(TIFFTAG_ORIENTATION);
  const double code = found == main.end() ? 1 : found->second.number();
  return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
}

Exif Exif::descriptive() const {
  Exif exif = *this;
  std::erase_if(exif.main, [](const auto& field) { return !describes_the_picture(field.first); });
  return exif;
}

std::string Exif::encode() const {
  if (empty()) return {};
  const ExifHandle data = faithful_exif();
  exif_data_set_byte_order(data.get(), exif_order(swapped));
  for (const auto& [index, fields] : exif_directories) {
    for (const auto& [tag, field] : this->*fields)
      add_exif_entry(data->ifd[index], tag, swapped ? field.swapped() : field);
  }
  unsigned char* bytes = nullptr;
  unsigned size = 0;
  exif_data_save_data(data.get(), &bytes, &size);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (bytes == nullptr) throw std::bad_alloc();
  return {bytes, bytes + size};
}

}  // namespace kernlink::io
