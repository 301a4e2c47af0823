#pragma once

#include <fmt/format.h>

#include <array>
#include <string>
#include <string_view>

// What reading and writing OME's XML share.
namespace kernlink::io {

/// Before the names of the XML's attributes that are kept as notes.
inline constexpr std::string_view ome_prefix = "ome.";
inline constexpr const char* ome_name_note = "ome.Name";

/// The namespace of the annotation that holds Kernlink's own keys.
inline constexpr const char* ome_own_namespace = "kernlink";
/// OME has only T, Z and C, but an annotation in this namespace can fold a faster axis into each of them.
inline constexpr const char* ome_modulo_namespace = "openmicroscopy.org/omero/dimension/modulo";

struct OmeModuloType {
  /// tifffile's letter for it, but for our own 'I'.
  char name;
  std::string_view type;
};
inline constexpr std::array<OmeModuloType, 6> ome_modulo_types{
    {{'A', "angle"}, {'P', "phase"}, {'R', "tile"}, {'H', "lifetime"}, {'E', "lambda"}, {'I', "other"}}};

/// The attribute that holds an axis's spacing. Its unit is in the same with "Unit" added.
inline std::string ome_spacing_attribute(char name) {
  return name == 'T' ? "TimeIncrement" : fmt::format("PhysicalSize{}", name);
}

}  // namespace kernlink::io
