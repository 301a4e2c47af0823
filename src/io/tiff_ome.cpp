// OME-TIFF describes its stacks in XML, which gives each plane's directory.
#include "io/tiff_ome.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <set>

#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "io/tiff_stack.hpp"

namespace kernlink::io {
namespace {

/// The attributes of a channel that refer to nothing else in the XML.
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

/// The first of them, or an empty node.
pugi::xml_node ome_child(const pugi::xml_node& parent, std::string_view name) {
  const std::vector<pugi::xml_node> found = ome_children(parent, name);
  return found.empty() ? pugi::xml_node() : found[0];
}

/// pugixml's own reading of a number follows the user's locale.
double ome_number(const pugi::xml_node& element, const std::string& attribute, double otherwise) {
  return leading_number(trimmed(element.attribute(attribute.c_str()).value()), otherwise);
}

ImageAxis ome_axis(const pugi::xml_node& pixels, char name) {
  const std::string attribute = ome_spacing_attribute(name);
  const double spacing = ome_number(pixels, attribute, 0);
  if (!(spacing > 0)) return {name};
  return {name, spacing, pixels.attribute((attribute + "Unit").c_str()).as_string(name == 'T' ? "s" : "µm")};
}

/// An axis that is folded into one of OME's own, as its faster part.
struct OmeModulo {
  ImageAxis axis;
  std::int64_t extent = 1;
};
/// By the name of the axis that each is folded into.
using OmeModulos = std::map<char, OmeModulo>;

/// Its entries are a range of numbers, or labels.
OmeModulo ome_modulo(const pugi::xml_node& along) {
  OmeModulo modulo;
  for (const auto& [name, type] : ome_modulo_types) {
    if (type == along.attribute("Type").value()) modulo.axis.name = name;
  }
  const double step = ome_number(along, "Step", 1);
  // Decimal steps do not add up exactly.
  double extent = std::floor((ome_number(along, "End", 0) - ome_number(along, "Start", 0)) / step + 1e-6) + 1;
  if (const auto labels = ome_children(along, "Label"); !labels.empty()) {
    extent = static_cast<double>(labels.size());
  } else if (const std::string unit = along.attribute("Unit").value(); !unit.empty()) {
    modulo.axis = {modulo.axis.name, std::abs(step), unit};
  }
  if (extent >= 1 && extent <= INT32_MAX) modulo.extent = static_cast<std::int64_t>(extent);
  return modulo;
}

/// The annotations that say something about a stack.
struct OmeAnnotations {
  explicit OmeAnnotations(const pugi::xml_node& root) {
    for (const pugi::xml_node& annotation : ome_child(root, "StructuredAnnotations").children()) {
      const std::string_view name_space = annotation.attribute("Namespace").value();
      const pugi::xml_node value = ome_child(annotation, "Value");
      if (name_space == ome_own_namespace) own_keys = value.child_value();
      if (name_space != ome_modulo_namespace) continue;
      for (const char name : std::string_view("TZC")) {
        modulos_by_id[annotation.attribute("ID").value()][name] =
            ome_modulo(ome_child(ome_child(value, "Modulo"), fmt::format("ModuloAlong{}", name)));
      }
    }
  }

  /// An image refers to them, or in older files its Pixels element does.
  OmeModulos modulos_of(const pugi::xml_node& pixels) const {
    for (const pugi::xml_node& element : {pixels.parent(), pixels}) {
      for (const pugi::xml_node& reference : ome_children(element, "AnnotationRef")) {
        const auto found = modulos_by_id.find(reference.attribute("ID").value());
        if (found != modulos_by_id.end()) return found->second;
      }
    }
    return {};
  }

  std::map<std::string, OmeModulos> modulos_by_id;
  std::string own_keys;
};

/// What is to describe several images or channels may say only what holds for each of them.
void keep_common_notes(ImageNotes& notes, const ImageNotes& others) {
  std::erase_if(notes, [&](const auto& note) { return note_of(others, note.first) != note.second; });
}

void keep_common(ImageChannel& channel, const ImageChannel& other) {
  if (channel.name != other.name) channel.name.clear();
  keep_common_notes(channel.notes, other.notes);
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

  /// Where a set of files holds the image, this file's planes must make a whole stack by themselves. The
  /// result has fewer directories than pages if planes are missing.
  TiffStack stack(OmeModulos modulos) const {
    TiffStack stack(contents_);
    const ImageAxis y = ome_axis(pixels_, 'Y'), x = ome_axis(pixels_, 'X');
    if (y.spacing > 0 || x.spacing > 0) stack.axes = {y, x};
    for (std::size_t axis = names_.size(); axis-- > 0;) {
      std::set<std::int64_t> places;
      for (const auto& [place, directory] : planes_) places.insert(place[axis]);
      const std::int64_t extent = has_other_files_ ? std::ssize(places) : sizes_[axis];
      ImageAxis own = ome_axis(pixels_, names_[axis]);
      OmeModulo modulo = modulos[names_[axis]];
      const bool has_gaps = !places.empty() && *places.rbegin() - *places.begin() >= extent;
      if (has_gaps || extent % modulo.extent != 0) {
        own.spacing = 0;
        modulo = {};
      }
      stack.add_slower_axis(modulo.axis, modulo.extent);
      stack.add_slower_axis(own, extent / modulo.extent);
      if (names_[axis] == 'C') stack.metadata.channels = channels_at(places, modulo.extent);
    }
    stack.metadata.notes[tiff_layout_note] = "ome";
    if (const std::string name = pixels_.parent().attribute("Name").value(); !name.empty())
      stack.metadata.notes[ome_name_note] = name;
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

  /// One for each run of `folded` places.
  std::vector<ImageChannel> channels_at(const std::set<std::int64_t>& places, std::int64_t folded) const {
    std::vector<ImageChannel> channels;
    const std::vector<pugi::xml_node> elements = ome_children(pixels_, "Channel");
    std::int64_t index = 0;
    for (const std::int64_t place : places) {
      const pugi::xml_node element = place < std::ssize(elements) ? elements[place] : pugi::xml_node();
      ImageChannel channel{element.attribute("Name").value()};
      for (const pugi::xml_attribute& attribute : element.attributes()) {
        if (among(attribute.name(), ome_channel_attributes))
          channel.notes[std::string(ome_prefix) + attribute.name()] = attribute.value();
      }
      if (index++ % folded == 0) channels.push_back(channel);
      keep_common(channels.back(), channel);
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
  keep_common_notes(all.metadata.notes, next.metadata.notes);
  std::vector<ImageChannel>& channels = all.metadata.channels;
  for (std::size_t index = 0; index < std::min(channels.size(), next.metadata.channels.size()); ++index)
    keep_common(channels[index], next.metadata.channels[index]);
  all.directories.insert(all.directories.end(), next.directories.begin(), next.directories.end());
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

  const OmeAnnotations annotations(root);
  std::optional<TiffStack> all;
  std::int64_t images = 0;
  for (const pugi::xml_node& element : ome_children(root, "Image")) {
    const pugi::xml_node pixels = ome_child(element, "Pixels");
    if (pixels.empty()) continue;
    const OmeImage image(contents, root, pixels);
    if (image.is_elsewhere() || !image.fits_the_pages()) continue;
    const TiffStack stack = image.stack(annotations.modulos_of(pixels));
    if (images++ == 0) {
      all = stack;
    } else {
      append_ome_image(contents.file, *all, stack);
    }
    if (all->directories.size() > contents.pages.size()) break;
  }
  if (!all) return {};
  all->add_slower_axis({'R'}, images);
  const std::set distinct(all->directories.begin(), all->directories.end());
  if (distinct.size() < all->directories.size())
    contents.file.refuse("it is truncated or damaged: its OME-XML gives one page to several planes");
  // Where the file lists too few pages, the caller finds out why.
  const double planes = all->pages(contents.page);
  if (planes > static_cast<double>(contents.pages.size())) return all;
  if (planes > static_cast<double>(distinct.size()))
    contents.file.refuse("it is truncated or incomplete: it holds {} of its {} planes", distinct.size(),
                         planes);
  // Pages that the XML does not know of would be lost.
  if (distinct.size() < contents.pages.size()) return {};
  try {
    if (!annotations.own_keys.empty()) read_own_keys(nlohmann::json::parse(annotations.own_keys), *all);
  } catch (const nlohmann::json::exception& error) {
    contents.file.refuse("its OME-XML is damaged ({})", error.what());
  }
  return all;
}

}  // namespace kernlink::io
