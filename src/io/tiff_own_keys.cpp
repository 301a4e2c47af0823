// What an image needs beyond what a description can say. It is JSON, which goes into tifffile's description
// under the key "kernlink", or into an annotation of OME's.
#include <nlohmann/json.hpp>

#include "base/image_properties.hpp"
#include "io/tiff_stack.hpp"

namespace kernlink::io {

nlohmann::json own_keys(const TiffImage& written,
                        const std::function<bool(const ImageAxis&)>& holds_spacing) {
  nlohmann::json own = nlohmann::json::object();
  const auto is_held = [&](const ImageAxis& axis) { return axis.spacing == 0 || holds_spacing(axis); };
  if (!std::ranges::all_of(written.axes, is_held)) {
    own["axes"] = names_of(written.axes);
    for (const ImageAxis& axis : written.axes) {
      own["spacing"].push_back(is_held(axis) ? 0 : axis.spacing);
      own["units"].push_back(axis.unit);
    }
  }
  const ImageProperties& image = written.image;
  const bool is_rgb = image.color_space == ColorSpace::rgb;
  if (written.type.is_floating() && image.range != 1 && (image.alpha || is_rgb)) own["white"] = image.range;
  if (image.counts && is_rgb) own["counts"] = true;
  return own;
}

void read_own_keys(const nlohmann::json& own, TiffStack& stack) {
  const std::string names = own.value("axes", "");
  const auto spacing = own.value("spacing", std::vector<double>());
  const auto units = own.value("units", std::vector<std::string>());
  // The axes are matched by name, since OME leaves out those of one entry.
  std::size_t position = 0;
  for (ImageAxis& axis : stack.axes) {
    position = names.find(axis.name, position);
    if (position >= std::min(spacing.size(), units.size())) break;
    if (spacing[position] > 0) axis = {axis.name, spacing[position], units[position]};
    ++position;
  }
  if (const double white = own.value("white", 0.0); white > 0) stack.white = white;
  stack.has_rgb_counts = own.value("counts", false);
}

std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace kernlink::io
