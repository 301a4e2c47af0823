// tifffile describes an array in JSON, by its shape and perhaps its axes' names. That holds any order of
// axes, so Kernlink writes it too, and keeps what else the image needs under the key "kernlink".
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/image_properties.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "io/tiff_stack.hpp"

namespace kernlink::io {
namespace {

/// Where `shape` ends in a page's own axes, the stack with the others before them.
std::optional<TiffStack> stack_of_whole_pages(const TiffContents& contents, const Shape& shape,
                                              const std::string& names) {
  const TiffPage& page = contents.page;
  Shape own{page.height, page.width};
  std::string_view spellings = "YX";
  const auto ends_in = [&](const Shape& end) {
    return shape.size() >= end.size() && std::equal(end.rbegin(), end.rend(), shape.rbegin());
  };
  if (page.planar) {
    own.insert(own.begin(), page.samples);
    spellings = "SYX";
  } else if (page.samples > 1 || !ends_in(own) || names.ends_with("XS") || names.ends_with("XC")) {
    own.push_back(page.samples);
    spellings = "YXS YXC";
  }
  if (!ends_in(own)) return {};
  const std::size_t leading = shape.size() - own.size();
  if (!names.empty() && !among(names.substr(leading), spellings)) return {};

  TiffStack stack(contents);
  stack.has_channel_axis = own.size() == 3;
  const bool is_named = !names.empty() && are_axis_names(names.substr(0, leading) + "YX");
  for (std::size_t axis = leading; axis-- > 0;) {
    stack.axes.insert(stack.axes.begin(), {is_named ? names[axis] : 'I'});
    stack.shape.insert(stack.shape.begin(), shape[axis]);
  }
  return stack;
}

/// For names that are not a page's, as where three planes of Z were saved as the samples of one page.
std::optional<TiffStack> flat_stack(const TiffContents& contents, const Shape& shape, std::string names) {
  TiffStack stack(contents);
  stack.shape = shape;
  stack.is_flat = true;
  if (names.ends_with('S') && shape.back() == contents.page.samples && !contents.page.planar) {
    names.pop_back();
    stack.shape.pop_back();
    stack.is_flat = false;
    stack.has_channel_axis = true;
  }
  if (!are_axis_names(names)) return {};
  stack.axes.clear();
  for (const char name : names) stack.axes.push_back({name});
  if (names.ends_with("YX")) std::ranges::copy(contents.plane, stack.axes.end() - 2);
  return stack;
}

void read_own_keys(const nlohmann::json& own, TiffStack& stack) {
  const auto spacing = own.value("spacing", std::vector<double>());
  const auto units = own.value("units", std::vector<std::string>());
  for (std::size_t axis = 0; axis < std::min({stack.axes.size(), spacing.size(), units.size()}); ++axis)
    stack.axes[axis] = {stack.axes[axis].name, spacing[axis], units[axis]};
  for (const std::string& name : own.value("channels", std::vector<std::string>()))
    stack.metadata.channels.push_back({name});
  if (const double white = own.value("white", 0.0); white > 0) stack.white = white;
}

nlohmann::json own_keys(const TiffImage& written) {
  nlohmann::json own = nlohmann::json::object();
  // The resolution holds only a page's spacing, and turns other lengths into centimetres.
  const auto is_resolution = [&](const ImageAxis& axis) {
    const bool is_in_page = &axis >= &written.axes.end()[-2];
    const bool is_whole = written.axes.end()[-2].spacing > 0 && written.axes.back().spacing > 0;
    return axis.spacing == 0 ||
           (is_in_page && is_whole && (axis.unit.empty() || among(axis.unit, "inch cm")));
  };
  if (!std::ranges::all_of(written.axes, is_resolution)) {
    for (const ImageAxis& axis : written.axes) {
      own["spacing"].push_back(axis.spacing);
      own["units"].push_back(axis.unit);
    }
  }
  const auto has_name = [](const ImageChannel& channel) { return !channel.name.empty(); };
  if (std::ranges::any_of(written.channels(), has_name)) {
    for (const ImageChannel& channel : written.channels()) own["channels"].push_back(channel.name);
  }
  const ImageProperties& image = written.image;
  if (written.type.is_floating() && image.range != 1 && (image.alpha || image.color_space == ColorSpace::rgb))
    own["white"] = image.range;
  return own;
}

}  // namespace

bool is_shaped_description(std::string_view text) {
  return text.starts_with('{') && text.find("\"shape\":") != text.npos;
}

std::optional<TiffStack> read_shaped_stack(const TiffContents& contents) {
  if (!is_shaped_description(contents.description)) return {};
  try {
    const auto description = nlohmann::json::parse(contents.description);
    const auto shape = description.at("shape").get<Shape>();
    if (shape.size() < 2 || shape.size() > max_rank || std::ranges::min(shape) < 1) return {};
    std::string names = description.value("axes", "");
    std::ranges::replace(names, 'Q', 'I');
    if (names.size() != shape.size()) names.clear();

    std::optional<TiffStack> stack = stack_of_whole_pages(contents, shape, names);
    if (!stack) stack = flat_stack(contents, shape, names);
    if (!stack) stack = stack_of_whole_pages(contents, shape, "");
    if (!stack) return {};
    stack->may_have_one_directory = description.value("truncated", false);
    if (stack->may_have_one_directory && contents.pages.size() > 1)
      contents.file.refuse("it holds several arrays, and lists only the first page of one of them");
    if (description.contains("kernlink")) read_own_keys(description["kernlink"], *stack);
    return stack;
  } catch (const nlohmann::json::exception&) {
    // Any program may put JSON of its own in a description.
    return {};
  }
}

TiffFields shaped_fields(const TiffImage& written) {
  const nlohmann::json own = own_keys(written);
  const bool is_named = written.image.axis_names().find_first_not_of("IYXS") != std::string::npos;
  const bool is_one_stack = written.axes.size() == 2 || (written.axes.size() == 3 && written.pages() > 1);
  const bool has_one_channel_axis = written.image.channel_axis && written.samples == 1;
  // Without a description, a display table would be read as a picture's palette.
  const bool has_table =
      written.channels().size() == 1 && written.channels()[0].notes.contains(tiff_note::table);
  if (!is_named && is_one_stack && !has_one_channel_axis && !has_table && own.empty()) return {};

  nlohmann::json description{{"shape", written.shape}};
  if (written.image.channel_axis) description["shape"].push_back(written.samples);
  if (is_named) description["axes"] = written.image.axis_names();
  if (!own.empty()) description["kernlink"] = own;
  return {{TIFFTAG_IMAGEDESCRIPTION,
           TiffField::of_text(description.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace))}};
}

}  // namespace kernlink::io
