#include "ops/image/planes.hpp"

#include <numeric>

#include "base/image_properties.hpp"
#include "ops/compose.hpp"

namespace kernlink::image {

Planes::Planes(const Subject& own, const std::vector<int>& axes, bool keeps_channels)
    : rank(static_cast<int>(axes.size())), last_(axes) {
  if (rank > 3) fail("{} works along at most 3 axes, not {}; say which with `axes`", own.operation, rank);
  const Shape& all = own.samples.shape();
  for (int index = 0; index < rank; ++index) volume.extent[place_of(index)] = all[axes[index]];
  const int last = own.samples.ndim() - 1;
  if (keeps_channels && all.back() <= 4 && std::ranges::count(axes, last) == 0) {
    last_.push_back(last);
    volume.channels = all.back();
  }
  volume.pages = element_count(reduced_shape(all, resolve_axes(Axes(last_), all, own.operation), false));
  shape_ = arranged(own.samples).shape();
}

Array Planes::arranged(const Array& array) const { return moved_last(array, last_); }

Array Planes::restored(const Array& array) const {
  Array result = moved_back(array, last_);
  return View::of(result, {}).contiguous ? result : result.clone();
}

std::vector<int> spatial_axes(const Subject& own, const FilterAxes& given) {
  if (!given.is_default()) return own.axes(given);
  if (own.shape.empty()) fail("{}: the array has no axes", own.operation);
  if (!own.image) {
    std::vector<int> all(own.shape.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::vector<int> axes = own.axes(given);
  std::optional<int> depth = find_axis(*own.image, 'Z');
  // A stack of pages that have no known meaning is a volume.
  if (!depth && std::ranges::count(own.image->axis_names(), 'I') == 1) depth = find_axis(*own.image, 'I');
  if (depth && own.shape[*depth] > 1) axes.push_back(*depth);
  std::ranges::sort(axes);
  return axes;
}

std::vector<int> axes_for_rank(const Subject& own, const FilterAxes& given, int rank) {
  const bool is_volume = rank == 3 && given.is_default() && (own.image || own.shape.size() == 3);
  return is_volume ? spatial_axes(own, given) : own.axes(given);
}

Array padded(const Array& samples, const std::vector<PadWidth>& widths, const Padding& padding) {
  if (padding.mode() == Padding::Mode::constant)
    return pad(samples, widths, {.constant_values = std::vector{PadValues{padding.value()}}});
  constexpr std::array modes{PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap};
  return pad(samples, widths, {.mode = modes.at(static_cast<std::size_t>(padding.mode()))});
}

DType floats_for(const Subject& own) {
  return fits_float32(own.dtype.component()) ? float32 : supported_type(float64, &own.context());
}

}  // namespace kernlink::image
