#include "base/image_properties.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <tuple>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

std::vector<ImageAxis> default_axes(bool page_axis) {
  if (page_axis) return {{'I'}, {'Y'}, {'X'}};
  return {{'Y'}, {'X'}};
}

struct SpelledUnit {
  Unit unit;
  /// The other spellings, in lower case and with spaces between.
  std::string_view spellings;
};

std::optional<Unit> find_unit(std::string_view name, std::span<const SpelledUnit> units) {
  for (const auto& [unit, spellings] : units) {
    if (name == unit.symbol || among(lowercase(name), spellings)) return unit;
  }
  return {};
}

}  // namespace

std::vector<ImageAxis> ImageProperties::all_axes() const {
  std::vector<ImageAxis> all = axes_of(*this);
  if (!channel_axis) return all;
  const bool has_channel_planes = std::ranges::count(all, 'C', &ImageAxis::name) > 0;
  const bool measured = color_space == ColorSpace::gray && !alpha && !has_channel_planes;
  all.push_back({measured ? 'C' : 'S'});
  return all;
}

std::string ImageProperties::axis_names() const { return names_of(all_axes()); }

bool ImageProperties::operator==(const ImageProperties& other) const {
  const auto fields = [](const ImageProperties& image) {
    return std::tie(image.page_axis, image.channel_axis, image.color_space, image.alpha, image.depth,
                    image.range, image.signed_samples, image.counts, image.axes, metadata_of(image));
  };
  return fields(*this) == fields(other);
}

std::vector<ImageAxis> axes_of(const ImageProperties& image) {
  return image.axes.empty() ? default_axes(image.page_axis) : image.axes;
}

void set_axes(ImageProperties& image, std::vector<ImageAxis> axes) {
  for (ImageAxis& axis : axes) {
    if (!std::isfinite(axis.spacing) || axis.spacing <= 0) axis = {axis.name};
  }
  image.page_axis = axes.size() > 2;
  if (axes == default_axes(image.page_axis)) axes.clear();
  image.axes = std::move(axes);
}

std::optional<int> find_axis(const ImageProperties& image, char name) {
  const std::size_t position = image.axis_names().find(name);
  if (position == std::string::npos) return {};
  return static_cast<int>(position);
}

std::string names_of(const std::vector<ImageAxis>& axes) {
  std::string names;
  for (const ImageAxis& axis : axes) names += axis.name;
  return names;
}

bool are_axis_names(std::string_view names) {
  const auto is_name = [](char name) { return name >= 'A' && name <= 'Z' && name != 'S'; };
  return std::ranges::all_of(names, is_name) && std::ranges::count(names, 'Y') == 1 &&
         std::ranges::count(names, 'X') == 1 && names.find('Y') < names.find('X') &&
         std::ranges::count(names, 'C') <= 1;
}

const ImageMetadata& metadata_of(const ImageProperties& image) {
  return image.metadata ? *image.metadata : immortal<ImageMetadata>();
}

void set_metadata(ImageProperties& image, ImageMetadata metadata) {
  image.metadata = nullptr;
  if (metadata != ImageMetadata())
    image.metadata = std::make_shared<const ImageMetadata>(std::move(metadata));
}

std::string_view note_of(const ImageNotes& notes, const std::string& name) {
  const auto found = notes.find(name);
  if (found == notes.end()) return {};
  return found->second;
}

ImageProperties checked_properties(ImageProperties image, const Shape& shape) {
  std::size_t rank = image.page_axis ? 3 : 2;
  if (!image.axes.empty()) {
    if (!are_axis_names(names_of(image.axes))) {
      fail("an image's axes are capital letters with one Y, one later X and no S but the last, not '{}'",
           names_of(image.axes));
    }
    rank = image.axes.size();
    set_axes(image, image.axes);
  }
  if (image.channel_axis) ++rank;
  if (shape.size() != rank)
    fail("these image properties need {} axes, not shape {}", rank, shape_text(shape));
  if (!(image.range > 0)) fail("an image's range must be positive, not {}", image.range);
  return image;
}

ImageProperties plain_image_properties(const Shape& shape, DType type, std::string_view operation) {
  const bool channel_axis = type.width() == 1 && shape.size() >= 3 && shape.back() <= 4;
  const std::int64_t channels = channel_axis ? shape.back() : type.width();
  const std::size_t other_axes = shape.size() - (channel_axis ? 1 : 0);
  if (other_axes < 2 || channels < 1 || channels > 4 || type.is_complex()) {
    fail(
        "{}: an image is real, with shape [pages x] height x width [x 1 to 4 channels], but this is {} of "
        "shape {}",
        operation, type.name(), shape_text(shape));
  }
  ImageProperties image{.channel_axis = channel_axis,
                        .color_space = channels >= 3 ? ColorSpace::rgb : ColorSpace::gray,
                        .alpha = channels % 2 == 0,
                        .range = natural_range(type),
                        .signed_samples = type.is_signed_integer() && type.component().size() <= 2};
  if (type == bool_) image.depth = 1;
  if (type.is_integer() && type.component().size() > 1) image.depth = 16;
  std::vector<ImageAxis> axes(other_axes - 2);
  axes.insert(axes.end(), {{'Y'}, {'X'}});
  set_axes(image, std::move(axes));
  return image;
}

ImageProperties counts_in_type(ImageProperties counts, DType type) {
  if (type == bool_) return mask_properties(std::move(counts));
  if (!type.is_integer()) return counts;
  const int bits = static_cast<int>(type.component().size()) * 8;
  const bool came_as_floats = counts.range == 1 && counts.depth > 16;
  if (came_as_floats || counts.range > natural_range(type)) {
    counts.depth = bits;
    counts.range = natural_range(type);
    counts.signed_samples = type.is_signed_integer();
  }
  return counts;
}

ImageProperties mask_properties(ImageProperties image) {
  image.depth = 1;
  image.range = 1;
  image.signed_samples = false;
  if (!image.metadata) return image;
  // What says how the old values were displayed or calibrated does not hold for the mask.
  ImageMetadata metadata = *image.metadata;
  const auto is_about_values = [](const auto& note) { return note.first.starts_with("values."); };
  std::erase_if(metadata.notes, is_about_values);
  for (ImageChannel& channel : metadata.channels) std::erase_if(channel.notes, is_about_values);
  set_metadata(image, std::move(metadata));
  return image;
}

std::optional<Unit> unit_of_length(std::string_view name) {
  // Micrometres are also written with the Greek letter, and with Latin-1's byte for the micro sign.
  static constexpr std::array<SpelledUnit, 9> lengths{{
      {{"km", 1e3}, "kilometer kilometre"},
      {{"m", 1}, "meter meters metre metres"},
      {{"cm", 1e-2}, "centimeter centimeters centimetre centimetres"},
      {{"mm", 1e-3}, "millimeter millimeters millimetre millimetres"},
      {{"µm", 1e-6}, "um μm \xb5m micron microns micrometer micrometers micrometre micrometres"},
      {{"nm", 1e-9}, "nanometer nanometers nanometre nanometres"},
      {{"Å", 1e-10}, "angstrom angstroms"},
      {{"pm", 1e-12}, "picometer picometre"},
      {{"in", 0.0254}, "inch inches"},
  }};
  return find_unit(name, lengths);
}

std::optional<Unit> unit_of_time(std::string_view name) {
  static constexpr std::array<SpelledUnit, 6> times{{
      {{"h", 3600}, "hr hour hours"},
      {{"min", 60}, "minute minutes"},
      {{"s", 1}, "sec second seconds"},
      {{"ms", 1e-3}, "msec millisecond milliseconds"},
      {{"µs", 1e-6}, "us usec μs microsecond microseconds"},
      {{"ns", 1e-9}, "nsec nanosecond nanoseconds"},
  }};
  return find_unit(name, times);
}

std::optional<double> spacing_in(const ImageAxis& axis, double metres) {
  const std::optional<Unit> unit = unit_of_length(axis.unit);
  if (!unit || axis.spacing <= 0) return {};
  return axis.spacing * (unit->size / metres);
}

}  // namespace kernlink
