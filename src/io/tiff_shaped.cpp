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
  stack.has_measured_samples = names.ends_with('C') && page.photometric == PHOTOMETRIC_RGB;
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

/// Unless it is told otherwise, tifffile saves a stack of three or four planes as the planes of one RGB page.
bool has_unnamed_planes(const TiffPage& page, const Shape& shape) {
  const Shape planes{page.samples, page.height, page.width};
  const bool may_be_guessed =
      page.photometric == PHOTOMETRIC_RGB || page.photometric == PHOTOMETRIC_MINISBLACK;
  return page.planar && may_be_guessed && shape.size() >= 3 &&
         std::ranges::equal(planes, std::span(shape).last(3));
}

/// The resolution holds only a page's spacing, and turns other lengths into centimetres.
bool is_held_by_resolution(const TiffImage& written, const ImageAxis& axis) {
  const ImageAxis &down = written.axes.end()[-2], &across = written.axes.back();
  const bool is_in_page = &axis == &down || &axis == &across;
  return is_in_page && down.spacing > 0 && across.spacing > 0 && down.unit == across.unit &&
         (axis.unit.empty() || among(axis.unit, "inch cm"));
}

}  // namespace

bool is_shaped_description(std::string_view text) {
  return text.starts_with('{') && text.find("\"shape\":") != text.npos;
}

bool is_one_directory_description(std::string_view text) {
  return is_shaped_description(text) && text.find("\"truncated\": true") != text.npos;
}

std::optional<TiffStack> read_shaped_stack(const TiffContents& contents) {
  if (!is_shaped_description(contents.description)) return {};
  try {
    const auto description = nlohmann::json::parse(contents.description);
    auto shape = description.at("shape").get<Shape>();
    if (shape.size() < 2 || shape.size() > max_rank || std::ranges::min(shape) < 1) return {};
    std::string names = description.value("axes", "");
    std::ranges::replace(names, 'Q', 'I');
    if (names.size() != shape.size()) names.clear();
    if (names.empty() && has_unnamed_planes(contents.page, shape)) {
      names = std::string(shape.size() - 2, 'I') + "YX";
      // Such stacks that were appended to one file have a page each.
      if (shape.size() == 3 && contents.pages.size() > 1) {
        shape.insert(shape.begin(), std::ssize(contents.pages));
        names.insert(0, "I");
      }
    }

    std::optional<TiffStack> stack = stack_of_whole_pages(contents, shape, names);
    if (!stack) stack = flat_stack(contents, shape, names);
    if (!stack) stack = stack_of_whole_pages(contents, shape, "");
    if (!stack) return {};
    stack->may_have_one_directory = is_one_directory_description(contents.description);
    const nlohmann::json own = description.value("kernlink", nlohmann::json::object());
    read_own_keys(own, *stack);
    for (const std::string& name : own.value("channels", std::vector<std::string>()))
      stack->metadata.channels.push_back({name});
    return stack;
  } catch (const nlohmann::json::exception&) {
    // Any program may put JSON of its own in a description.
    return {};
  }
}

TiffFields shaped_fields(const TiffImage& written) {
  nlohmann::json own =
      own_keys(written, [&](const ImageAxis& axis) { return is_held_by_resolution(written, axis); });
  const auto has_name = [](const ImageChannel& channel) { return !channel.name.empty(); };
  if (std::ranges::any_of(written.channels(), has_name)) {
    for (const ImageChannel& channel : written.channels()) own["channels"].push_back(channel.name);
  }
  const bool is_named = written.image.axis_names().find_first_not_of("IYXS") != std::string::npos;
  const bool is_one_stack = written.axes.size() == 2 || (written.axes.size() == 3 && written.pages() > 1);
  const bool has_one_channel_axis = written.image.channel_axis && written.samples == 1;
  // Without a description, a display table would be read as a picture's palette.
  const bool has_table =
      written.channels().size() == 1 && written.channels()[0].notes.contains(display_note::table);
  if (!is_named && is_one_stack && !has_one_channel_axis && !has_table && own.empty()) return {};

  nlohmann::json description{{"shape", written.shape}};
  if (written.image.channel_axis) description["shape"].push_back(written.samples);
  if (is_named) description["axes"] = written.image.axis_names();
  if (!own.empty()) description["kernlink"] = own;
  return {{TIFFTAG_IMAGEDESCRIPTION, TiffField::of_text(json_text(description))}};
}

}  // namespace kernlink::io
