// OME-TIFF describes its stacks in XML, which gives each plane's directory.
#include <algorithm>
#include <charconv>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "base/convert.hpp"
#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "io/tiff_stack.hpp"

namespace kernlink::io {
namespace {

/// Before the names of the XML's attributes that are kept as notes.
constexpr std::string_view ome_prefix = "ome.";
/// Those of a channel that refer to nothing else in the XML.
constexpr std::string_view ome_channel_attributes =
    "Color Fluor IlluminationType AcquisitionMode ContrastMethod ExcitationWavelength "
    "ExcitationWavelengthUnit EmissionWavelength EmissionWavelengthUnit PinholeSize PinholeSizeUnit NDFilter";

/// The children of that name, whatever prefix their namespace has.
std::vector<pugi::xml_node> ome_children(const pugi::xml_node& parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node& child : parent.children()) {
    const std::string_view own = child.name();
    if (own.substr(own.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

/// The attribute that holds an axis's spacing. Its unit is in the same with "Unit" added.
std::string ome_spacing_attribute(char name) {
  return name == 'T' ? "TimeIncrement" : fmt::format("PhysicalSize{}", name);
}

ImageAxis ome_axis(const pugi::xml_node& pixels, char name) {
  const std::string attribute = ome_spacing_attribute(name);
  // pugixml's own reading of a number follows the user's locale.
  const std::string_view text = trimmed(pixels.attribute(attribute.c_str()).value());
  ImageAxis axis{name, 0, pixels.attribute((attribute + "Unit").c_str()).as_string(name == 'T' ? "s" : "µm")};
  std::from_chars(text.data(), text.data() + text.size(), axis.spacing);
  if (!(axis.spacing > 0)) return {name};
  return axis;
}

/// One Image element, as far as this file holds it.
class OmeImage {
 public:
  OmeImage(const TiffContents& contents, const pugi::xml_node& root, const pugi::xml_node& pixels)
      : contents_(contents), root_(root), pixels_(pixels) {
    const std::string order = pixels.attribute("DimensionOrder").as_string("XYCZT");
    if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYCZT")))
      contents.file.refuse("its OME-XML is damaged: `{}` is no DimensionOrder", order);
    for (std::size_t axis = 0; axis < names_.size(); ++axis) {
      names_[axis] = order[4 - axis];
      sizes_[axis] = std::max(pixels.attribute(fmt::format("Size{}", names_[axis]).c_str()).as_int(), 1);
      // SizeC counts each sample of a pixel.
      if (names_[axis] == 'C') sizes_[axis] = std::max<std::int64_t>(sizes_[axis] / contents.page.samples, 1);
    }
    const std::vector<pugi::xml_node> runs = ome_children(pixels, "TiffData");
    for (const pugi::xml_node& run : runs) add_run(run);
    if (runs.empty()) add_run({});
  }

  bool is_elsewhere() const { return planes_.empty() && has_other_files_; }
  bool fits_the_pages() const {
    return pixels_.attribute("SizeX").as_llong() == contents_.page.width &&
           pixels_.attribute("SizeY").as_llong() == contents_.page.height;
  }

  /// Where a set of files holds the image, this file's planes must make a whole stack by themselves.
  TiffStack stack() const {
    TiffStack stack(contents_);
    const ImageAxis y = ome_axis(pixels_, 'Y'), x = ome_axis(pixels_, 'X');
    if (y.spacing > 0 || x.spacing > 0) stack.axes = {y, x};
    double wanted = 1;
    for (std::size_t axis = names_.size(); axis-- > 0;) {
      std::set<std::int64_t> places;
      for (const auto& [place, directory] : planes_) places.insert(place[axis]);
      const std::int64_t extent = has_other_files_ ? std::ssize(places) : sizes_[axis];
      wanted *= static_cast<double>(extent);
      ImageAxis own = ome_axis(pixels_, names_[axis]);
      if (!places.empty() && *places.rbegin() - *places.begin() >= extent) own.spacing = 0;
      stack.add_slower_axis(own, extent);
      if (names_[axis] == 'C') stack.metadata.channels = channels_at(places);
    }
    if (static_cast<double>(planes_.size()) != wanted)
      contents_.file.refuse("it is truncated or incomplete: it holds {} of its {} planes", planes_.size(),
                            wanted);
    for (const auto& [place, directory] : planes_) stack.directories.push_back(directory);
    return stack;
  }

 private:
  /// Along the three axes, slowest first.
  using Place = std::array<std::int64_t, 3>;

  bool is_in_this_file(const pugi::xml_node& run) const {
    const std::vector<pugi::xml_node> files = ome_children(run, "UUID");
    if (files.empty()) return true;
    const std::string_view own = root_.attribute("UUID").value();
    if (!own.empty()) return trimmed(files[0].child_value()) == own;
    return contents_.file.path().filename() == files[0].attribute("FileName").value();
  }

  /// A run of planes in consecutive directories. With no attributes it is all of them.
  void add_run(const pugi::xml_node& run) {
    if (!is_in_this_file(run)) {
      has_other_files_ = true;
      return;
    }
    Place place{};
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      place[axis] = run.attribute(fmt::format("First{}", names_[axis]).c_str()).as_uint();
      if (place[axis] >= sizes_[axis]) return;
    }
    const std::vector<std::int64_t>& pages = contents_.pages;
    std::int64_t count = run.attribute("PlaneCount").as_uint(run.attribute("NumPlanes").as_uint());
    if (count == 0) count = run.attribute("IFD").empty() ? std::ssize(pages) : 1;
    auto page = std::ranges::lower_bound(pages, run.attribute("IFD").as_uint());
    for (; count > 0 && page != pages.end() && place[0] < sizes_[0]; --count, ++page) {
      if (planes_.size() == pages.size() || !planes_.emplace(place, *page).second) return;
      for (std::size_t axis = place.size() - 1; ++place[axis] == sizes_[axis] && axis > 0; --axis)
        place[axis] = 0;
    }
  }

  std::vector<ImageChannel> channels_at(const std::set<std::int64_t>& places) const {
    const std::vector<pugi::xml_node> elements = ome_children(pixels_, "Channel");
    std::vector<ImageChannel> channels;
    for (const std::int64_t place : places) {
      ImageChannel& channel = channels.emplace_back();
      if (place >= std::ssize(elements)) continue;
      channel.name = elements[place].attribute("Name").value();
      for (const pugi::xml_attribute& attribute : elements[place].attributes()) {
        if (among(attribute.name(), ome_channel_attributes))
          channel.notes[std::string(ome_prefix) + attribute.name()] = attribute.value();
      }
    }
    return channels;
  }

  const TiffContents& contents_;
  pugi::xml_node root_;
  pugi::xml_node pixels_;
  std::array<char, 3> names_{};
  Place sizes_{};
  std::map<Place, std::int64_t> planes_;
  bool has_other_files_ = false;
};

/// Adds another image of the same file, such as a further position of the stage.
void append_ome_image(const InputFile& file, TiffStack& all, const TiffStack& next) {
  if (next.shape != all.shape || names_of(next.axes) != names_of(all.axes)) {
    file.refuse("it holds several images, and {} of shape {} and {} of shape {} make no stack",
                names_of(all.axes), shape_text(all.shape), names_of(next.axes), shape_text(next.shape));
  }
  for (std::size_t axis = 0; axis < all.axes.size(); ++axis) {
    if (all.axes[axis] != next.axes[axis]) all.axes[axis].spacing = 0;
  }
  all.directories.insert(all.directories.end(), next.directories.begin(), next.directories.end());
}

std::optional<std::string> ome_type(DType type) {
  if (type == float32) return "float";
  if (type == float64) return "double";
  if (type.is_integer() && type.size() <= 4) return type.name();
  return {};
}

void add_ome_attribute(pugi::xml_node& node, const std::string& name, const auto& value) {
  node.append_attribute(name.c_str()) = fmt::to_string(value).c_str();
}

/// `order` is that of the planes, fastest first.
void add_ome_image(pugi::xml_node& root, const TiffImage& written, const std::string& order,
                   std::int64_t index) {
  pugi::xml_node image = root.append_child("Image");
  add_ome_attribute(image, "ID", fmt::format("Image:{}", index));
  if (const auto name = note_of(metadata_of(written.image).notes, "ome.Name"); !name.empty())
    add_ome_attribute(image, "Name", name);
  pugi::xml_node pixels = image.append_child("Pixels");
  add_ome_attribute(pixels, "ID", fmt::format("Pixels:{}", index));
  add_ome_attribute(pixels, "DimensionOrder", order);
  add_ome_attribute(pixels, "Type", *ome_type(written.type));
  add_ome_attribute(pixels, "BigEndian", !little_endian);
  add_ome_attribute(pixels, "Interleaved", written.samples > 1);
  for (const char name : std::string_view("XYZCT")) {
    add_ome_attribute(pixels, fmt::format("Size{}", name),
                      written.extent_of(name) * (name == 'C' ? written.samples : 1));
    const ImageAxis axis = written.axis_named(name);
    const std::optional<Unit> unit = name == 'T' ? unit_of_time(axis.unit) : unit_of_length(axis.unit);
    if (!unit || name == 'C') continue;
    add_ome_attribute(pixels, ome_spacing_attribute(name), axis.spacing);
    add_ome_attribute(pixels, ome_spacing_attribute(name) + "Unit", unit->symbol);
  }
  const std::span<const ImageChannel> channels = written.channels();
  for (std::int64_t place = 0; place < written.extent_of('C'); ++place) {
    pugi::xml_node element = pixels.append_child("Channel");
    add_ome_attribute(element, "ID", fmt::format("Channel:{}:{}", index, place));
    add_ome_attribute(element, "SamplesPerPixel", written.samples);
    if (channels.empty()) continue;
    if (!channels[place].name.empty()) add_ome_attribute(element, "Name", channels[place].name);
    for (const auto& [key, value] : channels[place].notes) {
      if (key.starts_with(ome_prefix)) add_ome_attribute(element, key.substr(ome_prefix.size()), value);
    }
  }
  const std::int64_t planes = written.pages() / written.extent_of('R');
  pugi::xml_node run = pixels.append_child("TiffData");
  add_ome_attribute(run, "IFD", index * planes);
  add_ome_attribute(run, "PlaneCount", planes);
}

}  // namespace

bool is_ome_description(std::string_view text) {
  return trimmed(text).starts_with('<') && text.find("openmicroscopy.org") != text.npos &&
         (text.find("<OME") != text.npos || text.find(":OME") != text.npos);
}

std::optional<TiffStack> read_ome_stack(const TiffContents& contents) {
  if (!is_ome_description(contents.description)) return {};
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_string(contents.description.c_str()); !parsed)
    contents.file.refuse("its OME-XML is damaged ({}, at byte {})", parsed.description(), parsed.offset);
  const pugi::xml_node root = document.document_element();

  std::optional<TiffStack> all;
  std::int64_t images = 0;
  for (const pugi::xml_node& element : ome_children(root, "Image")) {
    const std::vector<pugi::xml_node> pixels = ome_children(element, "Pixels");
    if (pixels.empty()) continue;
    const OmeImage image(contents, root, pixels[0]);
    if (image.is_elsewhere() || !image.fits_the_pages()) continue;
    if (images++ > 0) {
      append_ome_image(contents.file, *all, image.stack());
      if (all->directories.size() > contents.pages.size()) break;
      continue;
    }
    all = image.stack();
    all->metadata.notes[tiff_note::layout] = "ome";
    if (const std::string name = element.attribute("Name").value(); !name.empty())
      all->metadata.notes["ome.Name"] = name;
  }
  if (!all) return {};
  const std::set distinct(all->directories.begin(), all->directories.end());
  if (distinct.size() < all->directories.size())
    contents.file.refuse("it is truncated or damaged: its OME-XML gives one page to several planes");
  // Pages that the XML does not know of would be lost.
  if (distinct.size() < contents.pages.size()) return {};
  all->add_slower_axis({'R'}, images);
  return all;
}

std::optional<TiffFields> ome_fields(const TiffImage& written) {
  std::string names = names_of(written.axes);
  if (names.starts_with('R')) names.erase(0, 1);
  if (!ome_type(written.type) || !names.ends_with("YX")) return {};
  std::string order(names.rbegin(), names.rend());
  for (const char name : std::string_view("CZT")) {
    if (order.find(name) == order.npos) order += name;
  }
  if (!std::ranges::is_permutation(order, std::string_view("XYCZT"))) return {};

  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  add_ome_attribute(declaration, "version", "1.0");
  add_ome_attribute(declaration, "encoding", "UTF-8");
  pugi::xml_node root = document.append_child("OME");
  constexpr std::string_view schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
  add_ome_attribute(root, "xmlns", schema);
  add_ome_attribute(root, "xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance");
  add_ome_attribute(root, "xsi:schemaLocation", fmt::format("{0} {0}/ome.xsd", schema));
  add_ome_attribute(root, "Creator", "Kernlink");
  for (std::int64_t index = 0; index < written.extent_of('R'); ++index)
    add_ome_image(root, written, order, index);
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return TiffFields{{TIFFTAG_IMAGEDESCRIPTION, TiffField::of_text(text.str())}};
}

}  // namespace kernlink::io
