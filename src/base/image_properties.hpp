#pragma once

#include <optional>
#include <string_view>

#include "kernlink/host_array.hpp"

// Reading and changing an image's properties, so that equal images always have equal properties.
namespace kernlink {

/// Every axis but the channel axis, with the default filled in.
std::vector<ImageAxis> axes_of(const ImageProperties& image);
void set_axes(ImageProperties& image, std::vector<ImageAxis> axes);
/// The position of the first axis of that name, among `all_axes`.
std::optional<int> find_axis(const ImageProperties& image, char name);
/// The names of `axes`, as one word.
std::string names_of(const std::vector<ImageAxis>& axes);
/// Whether these are capital letters, with one 'Y', one later 'X', no 'S', and at most one 'C'.
bool are_axis_names(std::string_view names);

/// An empty one where the image has none.
const ImageMetadata& metadata_of(const ImageProperties& image);
void set_metadata(ImageProperties& image, ImageMetadata metadata);
/// Empty where there is no such note.
std::string_view note_of(const ImageNotes& notes, const std::string& name);

/// `image` as an array of `shape` holds it. Throws ArgumentError if the two do not fit.
ImageProperties checked_properties(ImageProperties image, const Shape& shape);
/// The properties that a plain array has as a picture. Throws ArgumentError if its shape is not a picture's.
ImageProperties plain_image_properties(const Shape& shape, DType type, std::string_view operation);
/// The properties of `counts` once the same values are held in `type`.
ImageProperties counts_in_type(ImageProperties counts, DType type);
/// The properties of a mask of bools that was made from `image`.
ImageProperties mask_properties(ImageProperties image);

inline bool is_picture(const std::optional<ImageProperties>& image) { return image && !image->counts; }

/// A unit of length or time.
struct Unit {
  /// As OME spells it.
  std::string_view symbol;
  /// In metres, or in seconds.
  double size;
};
/// These know the usual spellings, such as "um" and "micron".
std::optional<Unit> unit_of_length(std::string_view name);
std::optional<Unit> unit_of_time(std::string_view name);
/// The axis's spacing in units of so many metres. None unless it is a known length.
std::optional<double> spacing_in(const ImageAxis& axis, double metres);

}  // namespace kernlink
