// Drawing labels on an image.
#include <cmath>

#include "base/image_properties.hpp"
#include "ops/objects/scene.hpp"

namespace kernlink::image {
namespace {

/// The image as red, green and blue from 0 to 1, or as one gray, along one more axis than the labels have.
Array backdrop_of(const Subject& own, const Shape& shape) {
  Array values = own.samples;
  if (values.shape() == shape) values = along_last_axis(values, {});
  const std::int64_t channels = values.ndim() > 0 ? values.shape().back() : 0;
  if (channels < 1 || channels > 4 || Shape(values.shape().begin(), values.shape().end() - 1) != shape) {
    fail(
        "image.overlay: labels of shape {} do not fit a gray or RGB image of shape {}; of a stack, pick one "
        "channel",
        shape_text(shape), shape_text(own.samples.shape()));
  }
  values = part_along(values, values.ndim() - 1, Slice{0, channels >= 3 ? 3 : 1});
  const bool is_in_range = is_picture(own.image) || (!own.image && values.dtype().size() == 1);
  RescaleOptions stretch{.out_range = std::pair(0.0, 1.0), .dtype = float32};
  if (is_in_range) stretch.in_range = {0, own.white};
  return nan_to_num(rescale(values, stretch));
}

}  // namespace

Array overlay(const Array& image, const Array& labels, const OverlayOptions& options) {
  const Subject own(image, "image.overlay"), objects(without_alpha(labels), own.operation);
  const double opacity = options.opacity.value_or(options.outlines ? 1 : 0.4);
  if (!(opacity >= 0 && opacity <= 1)) fail("image.overlay: `opacity` is from 0 to 1, not {}", opacity);
  if (objects.dtype.is_floating() || objects.samples.ndim() < 2 || labels.size() == 0) {
    fail("image.overlay: `labels` must be an image of integers or bools, not {} of shape {}",
         objects.dtype.name(), shape_text(labels.shape()));
  }
  const Array backdrop = backdrop_of(own, objects.samples.shape());
  // Outlines are those in each plane, which is what is looked at.
  const Array shown = options.outlines
                          ? boundaries(objects.samples, {.mode = Outline::inner, .axes = {-2, -1}})
                          : objects.samples != 0;
  // Hues that lie a golden angle apart keep the labels of neighbours distinct.
  const Array turns = (objects.samples.astype(uint32) * 2654435769U >> 8).astype(float32) * 0x1p-24;
  const Array sector = (along_last_axis(turns, {}) * 6 + load({5.0F, 3.0F, 1.0F})) % 6;
  const Array colours = 1 - 0.85 * clip(minimum(sector, 4 - sector), 0, 1);
  const Array mixed = where(along_last_axis(shown, {}), backdrop + opacity * (colours - backdrop), backdrop);

  ImageProperties picture{
      .page_axis = objects.samples.ndim() > 2, .channel_axis = true, .color_space = ColorSpace::rgb};
  const std::optional<ImageProperties>& model = own.image ? own.image : objects.image;
  std::vector<ImageAxis> axes(objects.samples.ndim());
  axes.end()[-2].name = 'Y', axes.back().name = 'X';
  if (model && axes_of(*model).size() == axes.size() && find_axis(*model, 'X') == axes.size() - 1)
    axes = axes_of(*model);
  set_axes(picture, std::move(axes));
  View view = View::of(finished(mixed * 255, Finish::of(uint8)), own.operation);
  view.image = picture;
  return View::wrap(std::move(view));
}

}  // namespace kernlink::image
