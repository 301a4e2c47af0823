// The functions that deal with an image's properties alone.
#include <algorithm>

#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "ops/image/subject.hpp"

namespace kernlink::image {

Array like(const Array& values, const Array& model) {
  View view = View::of(values, "image.like");
  const View& from = View::of(model, "image.like");
  if (!from.image) fail("image.like: `model` is a plain array, which has no image properties to give");
  if (view.shape != from.shape || view.dtype.width() != from.dtype.width() || view.dtype.is_complex()) {
    fail("image.like: `values` must be real and shaped as `model`, {} of shape {}, but is {} of shape {}",
         from.dtype.name(), shape_text(from.shape), view.dtype.name(), shape_text(view.shape));
  }
  view.image = from.image;
  if (view.dtype == bool_) {
    view.image = mask_properties(*from.image);
  } else if (from.image->counts && view.dtype != from.dtype) {
    view.image = counts_in_type(*from.image, view.dtype);
  }
  return View::wrap(std::move(view));
}

std::vector<int> axes_named(const Array& image, std::string_view names) {
  return axes_named(View::of(image, "axes_named").image, names);
}

std::vector<int> axes_named(const std::optional<ImageProperties>& image, std::string_view names) {
  if (!image) fail("`axes` is '{}', but a plain array's axes have no names; give their positions", names);
  if (names.empty()) fail("`axes` is empty, so there is nothing to work along");
  const std::string own = lowercase(image->axis_names());
  std::vector<int> axes;
  for (const char name : lowercase(names)) {
    if (std::ranges::count(own, name) != 1) {
      fail("`axes` is '{}', but each letter must name one of the image's axes, which are '{}'", names,
           image->axis_names());
    }
    axes.push_back(static_cast<int>(own.find(name)));
  }
  return axes;
}

}  // namespace kernlink::image
