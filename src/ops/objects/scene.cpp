#include "ops/objects/scene.hpp"

#include "base/image_properties.hpp"

namespace kernlink::image {

Array without_alpha(const Array& array) {
  const std::optional<ImageProperties> image = View::of(array, {}).image;
  if (!image || !image->alpha || !image->channel_axis) return array;
  const int last = array.ndim() - 1;
  return array.shape().back() == 2 ? part_along(array, last, 0) : part_along(array, last, Slice{0, -1});
}

Array with_axes_from(const Array& array, std::initializer_list<std::optional<Array>> others) {
  const Subject own(array, "image");
  if (own.image) return array;
  for (const std::optional<Array>& other : others) {
    if (!other || !other->image()) continue;
    if (other->shape() == own.shape && other->dtype().width() == own.dtype.width())
      return like(array, *other);
  }
  return array;
}

Scene::Scene(const Array& array, std::string_view operation, const FilterAxes& given,
             std::optional<int> connectivity)
    : own(without_alpha(array), operation),
      axes(spatial_axes(own, given)),
      planes(own, axes),
      connectivity(connectivity.value_or(planes.rank)),
      context(own.context()),
      values(planes.arranged(own.samples)) {
  if (given.is_default() && own.image && own.image->color_space == ColorSpace::rgb && own.has_channels())
    fail("{} takes a gray image, not colours; see `grayscale`, or give `axes` to treat each channel apart",
         operation);
  if (this->connectivity < 1 || this->connectivity > planes.rank) {
    fail("{}: `connectivity` is from 1 to the number of axes, which is {}, not {}", operation, planes.rank,
         this->connectivity);
  }
}

Array Scene::matching(const Array& array, std::string_view parameter) const {
  const Array samples = Subject(without_alpha(array), name()).samples;
  if (samples.shape() != own.samples.shape()) {
    fail("{}: `{}` has shape {}, but the image has shape {}", name(), parameter, shape_text(samples.shape()),
         shape_text(own.samples.shape()));
  }
  settled_home(std::array{values, samples}, name());
  return planes.arranged(samples);
}

std::vector<double> Scene::spacing(const PerAxis& given) const {
  std::vector<double> sides = given.values;
  if (sides.size() == own.shape.size() && sides.size() > axes.size()) {
    sides.resize(axes.size());
    std::ranges::transform(axes, sides.begin(), [&](int axis) { return given.values[axis]; });
  }
  if (!std::ranges::all_of(sides, [](double side) { return side >= 1e-12; }))
    fail("{}: the spacing must be at least 1e-12 along each axis that it works in", name());
  return own.per_axis(sides, axes.size(), "the spacing", 1e12);
}

Array Scene::border() const {
  Array on_border = zeros({}, {bool_, context.device()});
  for (int axis = values.ndim() - planes.rank; axis < values.ndim(); ++axis) {
    const std::int64_t extent = values.shape()[axis];
    const Array places = positions_beside(values, extent), is_end = (places == 0) | (places == extent - 1);
    evaluate(is_end);
    on_border = on_border | laid_along(is_end, axis, values.ndim());
  }
  return broadcast_to(on_border, values.shape());
}

Array Scene::neighbourhood(int reach) const {
  HostArray mask(bool_, Shape(planes.rank, 3));
  for (std::int64_t place = 0; place < mask.size(); ++place) {
    int steps = 0;
    for (std::int64_t rest = place, axis = 0; axis < planes.rank; ++axis, rest /= 3)
      steps += rest % 3 != 1 ? 1 : 0;
    mask.values<bool>()[place] = steps <= reach;
  }
  return load(std::move(mask));
}

SceneArguments Scene::arguments() const {
  const auto [depth, height, width] = planes.volume.extent;
  return {values.size(), depth, height, width};
}

Builtin Scene::kernel(std::string_view file) const {
  return Builtin(context, name(), file, group())
      .define("RANK_OF_SCENE", planes.rank)
      .define("CONNECTIVITY", connectivity);
}

Builtin Scene::pixel_kernel(std::string_view file) const { return kernel(file).define("SPAN", span()); }

void Scene::require_numbered() const {
  constexpr std::int64_t most = UINT32_MAX - (1 << 16);
  if (values.size() > most)
    fail("{}: the image's {} pixels are past the limit of {}", name(), values.size(), most);
}

void Scene::refuse_for_memory(std::int64_t bytes) const {
  fail<OutOfMemory>(
      "{} works on a whole image, and for shape {} needs about {} on {}, where the limit is {}; "
      "crop the image, or use another device",
      name(), shape_text(own.shape), bytes_text(bytes + values.nbytes()), context.info().name,
      bytes_text(context.limit()));
}

Array Scene::deliver_measured(const Array& result) const {
  std::optional<ImageProperties> properties = own.image;
  if (properties) {
    properties = mask_properties(*properties);
    if (result.dtype() != bool_) {
      properties->counts = true;
      properties->alpha = false;
      properties->depth = 8 * static_cast<int>(result.dtype().size());
      properties->range = natural_range(result.dtype());
      properties->signed_samples = result.dtype().is_signed_integer();
    }
  }
  return own.deliver(planes.restored(result), {}, properties);
}

}  // namespace kernlink::image
