// Numbering objects, and the functions that keep or drop whole ones.
#include "base/convert.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/objects/objects.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink::image {
namespace {

/// Beside its result, for each pixel of an ordinary mask. A checkerboard takes up to 10.
constexpr double bytes_for_runs = 1;

void require_mask_or_labels(const Scene& scene) {
  if (scene.values.dtype().is_floating()) {
    fail("{} takes a bool mask or integer labels, not {}; compare it with a level first", scene.name(),
         scene.values.dtype().name());
  }
}

/// Whether each pixel's label is that of at least `least` pixels.
Array has_common_label(const Scene& scene, std::int64_t least) {
  const Array& labels = scene.values;
  const Array lowest = min(labels), highest = max(labels);
  if (lowest.item<double>() >= 0 && highest.item<double>() <= static_cast<double>(labels.size())) {
    const Array counts = counts_of(labels, highest.item<std::int64_t>() + 1, scene.name());
    return picked(counts >= least, flat(labels), scene.name()).reshape(labels.shape());
  }
  const UniqueAll found = unique_all(flat(labels));
  return picked(found.counts >= least, found.inverse_indices, scene.name()).reshape(labels.shape());
}

}  // namespace

Array label(const Array& mask, const ObjectOptions& options) {
  const Scene scene(mask, "image.label", options.axes, options.connectivity);
  if (mask.size() == 0) return scene.deliver_measured(scene.values.astype(int32));
  return scene.needing(4 + bytes_for_runs,
                       [&] { return scene.deliver_measured(Objects(scene, scene.values).labels()); });
}

Array fill_holes(const Array& mask, const ObjectOptions& options) {
  const Scene scene(mask, "image.fill_holes", options.axes, options.connectivity);
  if (mask.size() == 0) return scene.deliver_measured(scene.values.astype(bool_));
  return scene.needing(1 + bytes_for_runs, [&] {
    const Objects background(scene, scene.values == 0);
    return scene.deliver_measured(background.painted(!background.touch(scene.border()), 1));
  });
}

Array remove_small(const Array& objects, std::int64_t min_size, const ObjectOptions& options) {
  const Scene scene(objects, "image.remove_small", options.axes, options.connectivity);
  require_mask_or_labels(scene);
  if (min_size < 0) fail("image.remove_small: `min_size` must not be negative, but is {}", min_size);
  if (objects.size() == 0) return scene.deliver(copied(scene.values));
  return scene.needing(static_cast<double>(scene.values.dtype().size()) + bytes_for_runs, [&] {
    const Array& values = scene.values;
    // Integers that have only one value beside 0 are a mask, such as a file's 0 and 255.
    const bool is_mask = values.dtype() == bool_ || all((values == 0) | (values == max(values))).item<bool>();
    if (!is_mask) return scene.deliver(where(has_common_label(scene, min_size), values, 0));
    const Objects found(scene, values);
    const Array stays = found.painted(found.have_size(min_size));
    return scene.deliver(values.dtype() == bool_ ? stays : where(stays, values, 0));
  });
}

Array clear_border(const Array& objects, const CornerOptions& options) {
  const Scene scene(objects, "image.clear_border", options.axes, options.connectivity);
  require_mask_or_labels(scene);
  if (objects.size() == 0) return scene.deliver(copied(scene.values));
  const bool are_labels = scene.values.dtype() != bool_;
  return scene.needing(static_cast<double>(scene.values.dtype().size()) + 1 + bytes_for_runs, [&] {
    const Objects found(scene, scene.values, are_labels);
    const Array stays = found.painted(!found.touch(scene.border()));
    return scene.deliver(are_labels ? where(stays, scene.values, 0) : stays);
  });
}

Array boundaries(const Array& labels, const BoundaryOptions& options) {
  const Scene scene(labels, "image.boundaries", options.axes, options.connectivity);
  require_mask_or_labels(scene);
  const Array& values = scene.own.samples;
  const MorphologyOptions touching{.mask = scene.neighbourhood(scene.connectivity), .axes = scene.axes};
  const Array highest = dilate(values, touching);
  Array result = highest != erode(values, touching);
  if (options.mode == Outline::inner) result = result & (values != 0);
  if (options.mode == Outline::outer) {
    // Where two objects meet there is no background to hold the boundary, so both have it.
    const Array around = dilate(values, 1, {.axes = scene.axes});
    const Array objects = where(values != 0, values, nearest(INFINITY, values.dtype()));
    result = result & ((values == 0) | (around != erode(objects, 1, {.axes = scene.axes})));
  }
  return scene.deliver_measured(scene.planes.arranged(result));
}

}  // namespace kernlink::image
