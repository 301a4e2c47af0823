// ImageJ describes a stack in lines of key=value, and keeps its channels' display in two tags of its own.
#include <algorithm>
#include <cmath>

#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "io/resolution.hpp"
#include "io/tiff_stack.hpp"

namespace kernlink::io {
namespace {

constexpr int imagej_sizes_tag = 50838;
constexpr int imagej_blocks_tag = 50839;
/// "IJIJ", which starts the list of blocks, and the kinds of block that are kept: "info", "rang" and "luts".
constexpr std::uint32_t imagej_magic = 0x494a494a;
constexpr std::uint32_t imagej_info = 0x696e666f;
constexpr std::uint32_t imagej_ranges = 0x72616e67;
constexpr std::uint32_t imagej_tables = 0x6c757473;
constexpr std::size_t imagej_table_size = 768;

/// The version that tifffile writes, and Kernlink too.
constexpr std::string_view imagej_library_version = "1.11a";

/// The lines that are written back as they are. The second kind calibrate the values.
constexpr const char* settings_note = "imagej.settings";
constexpr const char* calibration_note = "values.imagej";
/// The text of "Show Info", as UTF-16.
constexpr const char* info_note = "imagej.info";
/// A channel's display range, as two doubles.
constexpr const char* range_note = "values.range";

class ImageJDescription {
 public:
  explicit ImageJDescription(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      if (const std::size_t equals = line.find('='); equals != line.npos)
        values_.emplace(trimmed(line.substr(0, equals)), trimmed(line.substr(equals + 1)));
    }
  }

  bool has(const std::string& key) const { return values_.contains(key); }
  std::string_view text(const std::string& key) const { return note_of(values_, key); }

  double number(const std::string& key, double otherwise) const {
    return leading_number(text(key), otherwise);
  }

  std::int64_t count(const std::string& key) const {
    const double value = number(key, 1);
    return value >= 1 ? static_cast<std::int64_t>(std::min(value, 0x1p40)) : 1;
  }

  /// ImageJ writes what is not ASCII as Java's escapes, which in a unit are these two.
  std::string unit(const std::string& key, const std::string& otherwise) const {
    std::string name(text(key));
    if (name.empty()) return otherwise;
    if (lowercase(name).starts_with("\\u00b5")) name.replace(0, 6, "µ");
    if (lowercase(name).starts_with("\\u00c5")) name.replace(0, 6, "Å");
    return name;
  }

  /// The lines that have these keys, which spaces separate.
  std::string lines(std::string_view keys) const {
    std::string kept;
    for (const auto& [key, value] : values_) {
      if (among(key, keys)) kept += fmt::format("{}={}\n", key, value);
    }
    return kept;
  }

 private:
  std::map<std::string, std::string> values_;
};

/// The distance between slices, or 0 if it is not known.
double imagej_depth(const ImageJDescription& description, const ImageAxis& width) {
  if (description.has("spacing")) return std::abs(description.number("spacing", 0));
  // ImageJ leaves out a spacing of 1, where libraries leave out one that they do not know. But 1 is also
  // ImageJ's default, so it is not believed where pixels are far wider.
  const bool is_by_imagej = description.text("ImageJ") != imagej_library_version;
  return is_by_imagej && description.has("unit") && width.spacing <= 10 ? 1 : 0;
}

std::string imagej_unit(const std::string& unit) {
  if (unit == "Å") return "\\u00C5";
  if (unit == "in") return "inch";
  for (const std::string_view micro : {"µ", "μ", "\xb5"}) {
    if (unit.starts_with(micro)) return "u" + unit.substr(micro.size());
  }
  return unit.substr(0, unit.find('\n'));
}

void read_imagej_block(const TiffField& bytes, std::uint32_t kind, std::size_t index, bool swapped,
                       ImageMetadata& metadata) {
  const auto as = [&](int type) {
    const TiffField field{type, bytes.bytes};
    return swapped ? field.swapped() : field;
  };
  if (kind == imagej_info) metadata.notes[info_note] = as(TIFF_SHORT).bytes;
  if (kind == imagej_ranges) {
    const std::string ranges = as(TIFF_DOUBLE).bytes;
    constexpr std::size_t size = 2 * sizeof(double);
    for (std::size_t channel = 0; channel < std::min(metadata.channels.size(), ranges.size() / size);
         ++channel)
      metadata.channels[channel].notes[range_note] = ranges.substr(channel * size, size);
  }
  if (kind == imagej_tables && index < metadata.channels.size() && bytes.bytes.size() == imagej_table_size) {
    std::vector<std::uint16_t> table;
    for (const char level : bytes.bytes) table.push_back(static_cast<std::uint8_t>(level) * 257);
    metadata.channels[index].notes[display_note::table] = TiffField::of(TIFF_SHORT, table).bytes;
  }
}

/// The first block lists how many blocks of each kind follow, and a second tag gives every block's size.
void read_imagej_blocks(const TiffDirectory& directory, ImageMetadata& metadata) {
  const auto sizes = directory.field(imagej_sizes_tag), blocks = directory.field(imagej_blocks_tag);
  if (!sizes || !blocks || sizes->type != TIFF_LONG) return;
  std::int64_t block = 0;
  std::size_t at = 0;
  const auto next_block = [&](int type) {
    const std::string bytes = blocks->bytes.substr(at, static_cast<std::size_t>(sizes->number(block++)));
    at += bytes.size();
    return TiffField{type, bytes};
  };
  TiffField list = next_block(TIFF_LONG);
  if (directory.is_swapped()) list = list.swapped();
  if (list.number() != imagej_magic) return;
  for (std::int64_t entry = 1; entry + 1 < list.count(); entry += 2) {
    const auto kind = static_cast<std::uint32_t>(list.number(entry));
    const auto count = static_cast<std::size_t>(list.number(entry + 1));
    for (std::size_t index = 0; index < count && block < sizes->count(); ++index)
      read_imagej_block(next_block(TIFF_BYTE), kind, index, directory.is_swapped(), metadata);
  }
}

ImageMetadata imagej_metadata(const TiffContents& contents, const ImageJDescription& description,
                              std::int64_t channels) {
  ImageMetadata metadata{.notes = {{tiff_layout_note, "imagej"}}};
  // The claim has not yet been tested against the file, so it must not take much memory.
  metadata.channels.resize(std::min<std::int64_t>(channels, UINT16_MAX));
  if (const std::string lines = description.lines("mode loop fps"); !lines.empty())
    metadata.notes[settings_note] = lines;
  if (const std::string lines = description.lines("cf c0 c1 c2 c3 c4 vunit zeroclip"); !lines.empty())
    metadata.notes[calibration_note] = lines;
  if (description.has("min") && description.has("max")) {
    const std::vector range{description.number("min", 0), description.number("max", 0)};
    metadata.channels[0].notes[range_note] = TiffField::of(TIFF_DOUBLE, range).bytes;
  }
  // Deeper images have a table of 256 entries too, which is not TIFF's own kind.
  if (const auto map = contents.directory.field(TIFFTAG_COLORMAP);
      map && map->type == TIFF_SHORT && map->count() == imagej_table_size)
    metadata.channels[0].notes[display_note::table] = map->bytes;
  read_imagej_blocks(contents.directory, metadata);
  return metadata;
}

TiffFields imagej_block_fields(const TiffImage& written) {
  std::vector<std::uint32_t> list{imagej_magic};
  std::vector<std::string> blocks;
  const auto add = [&](std::uint32_t kind, const std::vector<std::string>& more) {
    list.insert(list.end(), {kind, static_cast<std::uint32_t>(more.size())});
    blocks.insert(blocks.end(), more.begin(), more.end());
  };
  if (const std::string_view info = note_of(metadata_of(written.image).notes, info_note); !info.empty())
    add(imagej_info, {std::string(info)});
  std::string ranges;
  std::vector<std::string> tables;
  for (const ImageChannel& channel : written.channels()) {
    ranges += note_of(channel.notes, range_note);
    const TiffField table{TIFF_SHORT, std::string(note_of(channel.notes, display_note::table))};
    if (table.count() != imagej_table_size) continue;
    std::string& levels = tables.emplace_back();
    for (std::int64_t index = 0; index < table.count(); ++index)
      levels += static_cast<char>(static_cast<int>(table.number(index)) >> 8);
  }
  // One channel's range and table are in the description and the colour map.
  const std::size_t channels = written.channels().size();
  if (channels > 1 && ranges.size() == channels * 2 * sizeof(double)) add(imagej_ranges, {ranges});
  if (channels > 1 && tables.size() == channels) add(imagej_tables, tables);
  if (blocks.empty()) return {};

  std::string all = TiffField::of(TIFF_LONG, list).bytes;
  std::vector sizes{static_cast<std::uint32_t>(all.size())};
  for (const std::string& block : blocks) {
    all += block;
    sizes.push_back(block.size());
  }
  return {{imagej_sizes_tag, TiffField::of(TIFF_LONG, sizes)}, {imagej_blocks_tag, {TIFF_BYTE, all}}};
}

bool fits_imagej(const TiffImage& written) {
  const DType type = written.type;
  const bool is_rgb = written.image.color_space == ColorSpace::rgb && written.samples <= 4 && type == uint8;
  const bool is_gray =
      written.samples == 1 && (type == uint8 || type == uint16 || type == int16 || type == float32);
  constexpr std::string_view orders = "YX IYX CYX ZYX TYX ZCYX TCYX TZYX TZCYX";
  return (is_rgb || is_gray) && among(names_of(written.axes), orders);
}

std::string imagej_description(const TiffImage& written) {
  const ImageNotes& notes = metadata_of(written.image).notes;
  std::string text = fmt::format("ImageJ={}\nimages={}\n", imagej_library_version, written.pages());
  const auto add = [&](std::string_view key, const auto& value) {
    text += fmt::format("{}={}\n", key, value);
  };
  for (const auto& [name, key] : {std::pair('C', "channels"), {'Z', "slices"}, {'T', "frames"}}) {
    if (written.extent_of(name) > 1) add(key, written.extent_of(name));
  }
  if (written.axes.size() > 3 || written.extent_of('C') > 1) add("hyperstack", "true");
  text += note_of(notes, settings_note);
  text += note_of(notes, calibration_note);

  const ImageAxis x = written.axis_named('X'), y = written.axis_named('Y'), z = written.axis_named('Z'),
                  t = written.axis_named('T');
  // A `unit` would be taken for that of a Z which has none, and the resolution can hold these two by itself.
  const bool is_left_to_resolution =
      z.spacing > 0 && z.unit.empty() && y.unit == x.unit && among(imagej_unit(x.unit), "inch cm");
  if (!x.unit.empty() && !is_left_to_resolution) add("unit", imagej_unit(x.unit));
  if (!y.unit.empty() && y.unit != x.unit) add("yunit", imagej_unit(y.unit));
  if (!z.unit.empty() && z.unit != x.unit) add("zunit", imagej_unit(z.unit));
  if (z.spacing > 0) add("spacing", z.spacing);
  if (t.spacing > 0) add("finterval", t.spacing);
  if (!t.unit.empty() && t.unit != "s") add("tunit", imagej_unit(t.unit));
  if (!written.channels().empty()) {
    const TiffField range{TIFF_DOUBLE, std::string(note_of(written.channels()[0].notes, range_note))};
    if (range.count() == 2) text += fmt::format("min={}\nmax={}\n", range.number(0), range.number(1));
  }
  return text;
}

}  // namespace

bool is_imagej_description(std::string_view text) {
  return text.starts_with("ImageJ=") || text.starts_with("SCIFIO=");
}

std::optional<TiffStack> read_imagej_stack(const TiffContents& contents) {
  if (!is_imagej_description(contents.description)) return {};
  const ImageJDescription description(contents.description);
  const auto pages = std::ssize(contents.pages);
  std::int64_t channels = description.count("channels"), images = description.count("images");
  const std::int64_t slices = description.count("slices"), frames = description.count("frames");
  const auto planes = static_cast<double>(slices) * static_cast<double>(frames);
  // Bio-Formats counts the samples of an RGB page as channels, and as images.
  if (channels > 1 && channels == contents.page.samples && planes == static_cast<double>(pages)) {
    channels = 1;
    images = pages;
  }
  images = std::max(images, pages);

  TiffStack stack(contents);
  stack.may_have_one_directory = true;
  const std::string unit = description.unit("unit", "");
  if (!unit.empty()) {
    const auto spacing = [&](int tag) { return 1 / contents.directory.number(tag, 1); };
    stack.axes = {{'Y', spacing(TIFFTAG_YRESOLUTION), description.unit("yunit", unit)},
                  {'X', spacing(TIFFTAG_XRESOLUTION), unit}};
  }
  if (planes * static_cast<double>(channels) != static_cast<double>(images)) {
    stack.add_slower_axis({'I'}, images);
    channels = 1;
  } else {
    // The order is the fastest axis first.
    std::string order = lowercase(description.text("order"));
    if (!std::ranges::is_permutation(order, std::string_view("czt"))) order = "czt";
    const ImageAxis z{'Z', imagej_depth(description, stack.axes.back()), description.unit("zunit", unit)};
    const ImageAxis t{'T', description.number("finterval", 0), description.unit("tunit", "s")};
    for (const char name : order) {
      if (name == 'c') stack.add_slower_axis({'C'}, channels);
      if (name == 'z') stack.add_slower_axis(z, slices);
      if (name == 't') stack.add_slower_axis(t, frames);
    }
  }
  stack.metadata = imagej_metadata(contents, description, channels);
  return stack;
}

std::optional<TiffFields> imagej_fields(const TiffImage& written) {
  if (!fits_imagej(written)) return {};
  TiffFields fields = imagej_block_fields(written);
  fields[TIFFTAG_IMAGEDESCRIPTION] = TiffField::of_text(imagej_description(written));
  // The resolution is in the description's unit, and TIFF's own unit is given only where it is the same.
  const ImageAxis x = written.axis_named('X'), y = written.axis_named('Y');
  if (x.spacing > 0 && y.spacing > 0) {
    Resolution resolution{1 / y.spacing, 1 / x.spacing, Resolution::Unit::none};
    if (imagej_unit(x.unit) == "inch") resolution.unit = Resolution::Unit::inch;
    if (x.unit == "cm") resolution.unit = Resolution::Unit::centimetre;
    fields.merge(resolution.fields());
  }
  if (written.channels().size() == 1) {
    const TiffField table{TIFF_SHORT, std::string(note_of(written.channels()[0].notes, display_note::table))};
    if (table.count() == imagej_table_size) fields[TIFFTAG_COLORMAP] = table;
  }
  return fields;
}

}  // namespace kernlink::io
