// Describes a stack in OME's XML.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "base/convert.hpp"
#include "base/image_properties.hpp"
#include "io/tiff_ome.hpp"
#include "io/tiff_stack.hpp"

namespace kernlink::io {
namespace {

/// One of OME's five axes, with any faster axis that is folded into it.
struct OmeDimension {
  char name;
  std::int64_t extent = 1;
  /// Empty if none is.
  std::string_view modulo_type = {};
  std::int64_t modulo_extent = 1;
};

/// All five, fastest first. None if they cannot hold the axes from `first` on.
std::optional<std::vector<OmeDimension>> ome_dimensions(const TiffImage& written, std::size_t first) {
  const std::string names = names_of(written.axes);
  if (!names.ends_with("YX")) return {};
  std::string unused = "CZT";
  std::erase_if(unused, [&](char name) { return names.find(name) != names.npos; });
  std::vector<OmeDimension> dimensions;
  for (std::size_t axis = first; axis < names.size(); ++axis) {
    const auto* modulo = std::ranges::find(ome_modulo_types, names[axis], &OmeModuloType::name);
    if (modulo == ome_modulo_types.end()) {
      dimensions.push_back({names[axis], written.shape[axis]});
      continue;
    }
    if (dimensions.empty() || !dimensions.back().modulo_type.empty()) {
      if (unused.empty()) return {};
      dimensions.push_back({unused.back()});
      unused.pop_back();
    }
    dimensions.back().modulo_type = modulo->type;
    dimensions.back().modulo_extent = written.shape[axis];
  }
  std::ranges::reverse(dimensions);
  for (const char name : unused) dimensions.push_back({name});
  if (!std::ranges::is_permutation(dimensions, std::string_view("XYCZT"), {}, &OmeDimension::name)) return {};
  return dimensions;
}

std::optional<std::string> ome_type(DType type) {
  if (type == float32) return "float";
  if (type == float64) return "double";
  if (type.is_integer() && type.size() <= 4) return type.name();
  return {};
}

/// None where OME cannot hold the axis's spacing.
std::optional<Unit> ome_unit(const ImageAxis& axis) {
  if (axis.name == 'T') return unit_of_time(axis.unit);
  if (std::string_view("ZYX").find(axis.name) == std::string_view::npos) return {};
  return unit_of_length(axis.unit);
}

void add_ome_attribute(pugi::xml_node& node, const std::string& name, const auto& value) {
  node.append_attribute(name.c_str()) = fmt::to_string(value).c_str();
}

void add_ome_channels(pugi::xml_node& pixels, const TiffImage& written, const OmeDimension& dimension,
                      std::int64_t image_index) {
  const std::span<const ImageChannel> channels = written.channels();
  for (std::int64_t place = 0; place < dimension.extent * dimension.modulo_extent; ++place) {
    pugi::xml_node element = pixels.append_child("Channel");
    add_ome_attribute(element, "ID", fmt::format("Channel:{}:{}", image_index, place));
    add_ome_attribute(element, "SamplesPerPixel", written.samples);
    if (channels.empty()) continue;
    const ImageChannel& channel = channels[place / dimension.modulo_extent];
    if (!channel.name.empty()) add_ome_attribute(element, "Name", channel.name);
    for (const auto& [key, value] : channel.notes) {
      if (key.starts_with(ome_prefix)) add_ome_attribute(element, key.substr(ome_prefix.size()), value);
    }
  }
}

void add_ome_image(pugi::xml_node& root, const TiffImage& written,
                   const std::vector<OmeDimension>& dimensions, std::int64_t index, std::int64_t images) {
  pugi::xml_node image = root.append_child("Image");
  add_ome_attribute(image, "ID", fmt::format("Image:{}", index));
  if (const auto name = note_of(metadata_of(written.image).notes, ome_name_note); !name.empty())
    add_ome_attribute(image, "Name", name);
  pugi::xml_node pixels = image.append_child("Pixels");
  add_ome_attribute(pixels, "ID", fmt::format("Pixels:{}", index));
  add_ome_attribute(pixels, "Type", *ome_type(written.type));
  add_ome_attribute(pixels, "BigEndian", !little_endian);
  add_ome_attribute(pixels, "Interleaved", written.samples > 1);
  std::string order;
  for (const OmeDimension& dimension : dimensions) {
    const char name = dimension.name;
    order += name;
    add_ome_attribute(pixels, fmt::format("Size{}", name),
                      dimension.extent * dimension.modulo_extent * (name == 'C' ? written.samples : 1));
    if (name == 'C') add_ome_channels(pixels, written, dimension, index);
    const ImageAxis axis = written.axis_named(name);
    if (const std::optional<Unit> unit = ome_unit(axis)) {
      add_ome_attribute(pixels, ome_spacing_attribute(name), axis.spacing);
      add_ome_attribute(pixels, ome_spacing_attribute(name) + "Unit", unit->symbol);
    }
  }
  add_ome_attribute(pixels, "DimensionOrder", order);
  const std::int64_t planes = written.pages() / images;
  pugi::xml_node run = pixels.append_child("TiffData");
  add_ome_attribute(run, "IFD", index * planes);
  add_ome_attribute(run, "PlaneCount", planes);
}

/// Adds an annotation to which every image refers, and returns the element for its value.
pugi::xml_node add_ome_annotation(pugi::xml_node& root, const char* kind, const char* name_space) {
  pugi::xml_node list = root.child("StructuredAnnotations");
  if (list.empty()) list = root.append_child("StructuredAnnotations");
  const std::string id = fmt::format("Annotation:{}", std::distance(list.begin(), list.end()));
  for (pugi::xml_node image : root.children("Image"))
    image.append_child("AnnotationRef").append_attribute("ID") = id.c_str();
  pugi::xml_node annotation = list.append_child(kind);
  add_ome_attribute(annotation, "ID", id);
  add_ome_attribute(annotation, "Namespace", name_space);
  return annotation.append_child("Value");
}

void add_ome_modulos(pugi::xml_node& root, const std::vector<OmeDimension>& dimensions) {
  pugi::xml_node modulo;
  // The schema has them in this order.
  for (const char name : std::string_view("ZTC")) {
    const OmeDimension& dimension = *std::ranges::find(dimensions, name, &OmeDimension::name);
    if (dimension.modulo_type.empty()) continue;
    if (modulo.empty()) {
      modulo = add_ome_annotation(root, "XMLAnnotation", ome_modulo_namespace).append_child("Modulo");
      add_ome_attribute(modulo, "namespace", "http://www.openmicroscopy.org/Schemas/Additions/2011-09");
    }
    pugi::xml_node along = modulo.append_child(fmt::format("ModuloAlong{}", name).c_str());
    add_ome_attribute(along, "Type", dimension.modulo_type);
    add_ome_attribute(along, "Start", 0);
    add_ome_attribute(along, "End", dimension.modulo_extent - 1);
  }
}

}  // namespace

std::optional<TiffFields> ome_fields(const TiffImage& written) {
  const bool has_images = written.axes[0].name == 'R';
  const std::int64_t images = has_images ? written.shape[0] : 1;
  const auto dimensions = ome_dimensions(written, has_images ? 1 : 0);
  if (!ome_type(written.type) || !dimensions) return {};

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
  for (std::int64_t index = 0; index < images; ++index)
    add_ome_image(root, written, *dimensions, index, images);
  // tifffile looks for these in an image's first annotation alone.
  add_ome_modulos(root, *dimensions);
  const nlohmann::json own =
      own_keys(written, [](const ImageAxis& axis) { return ome_unit(axis).has_value(); });
  if (!own.empty())
    add_ome_annotation(root, "CommentAnnotation", ome_own_namespace).text() = json_text(own).c_str();
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return TiffFields{{TIFFTAG_IMAGEDESCRIPTION, TiffField::of_text(text.str())}};
}

}  // namespace kernlink::io
