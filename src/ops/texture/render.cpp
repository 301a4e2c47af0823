#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"
#include "kernlink/functions.hpp"
#include "kernlink/reduce.hpp"
#include "ops/builtin.hpp"
#include "ops/texture/palette.hpp"
#include "user/texture_state.hpp"

namespace kernlink {
namespace {

constexpr std::string_view rendering = "render_volume";
constexpr int picture_tile = 16;
/// How many times a voxel's longest side may exceed its shortest.
constexpr double max_spacing_ratio = 1e6;
using Vector = std::array<double, 3>;

#include "ops/texture/scene.kl"

/// `options` with the spacing that was given, or else the volume's own if that is known and usable, or else
/// cubes.
RenderOptions with_spacing(RenderOptions options, const std::optional<ImageProperties>& image) {
  if (options.spacing != Vector{0, 0, 0}) return options;
  options.spacing = {1, 1, 1};
  if (!image || image->axes.size() != 3) return options;
  const bool same_unit = std::ranges::count(image->axes, image->axes[0].unit, &ImageAxis::unit) == 3;
  Vector own{};
  for (std::size_t index = 0; index < own.size(); ++index) {
    const ImageAxis& axis = image->axes[index];
    own[index] = same_unit ? axis.spacing : spacing_in(axis, 1).value_or(0);
  }
  const auto [least, greatest] = std::ranges::minmax(own);
  if (least > 0 && greatest / least <= max_spacing_ratio) options.spacing = own;
  return options;
}

void check_scene(const Shape& shape, DType type, const RenderOptions& options) {
  if (shape.size() == 4) {
    fail(
        "{}: shape {} has channels, and one is rendered at a time; pick it along the last axis, as in "
        "volume[..., 0]",
        rendering, shape_text(shape));
  }
  if (shape.size() != 3 || std::ranges::min(shape) < 1 || std::ranges::max(shape) > 1 << 20 ||
      type.width() > 1 || type.is_complex()) {
    fail("{}: a volume is pages x height x width of real numbers, each from 1 to 2^20, not {} of shape {}",
         rendering, type.name(), shape_text(shape));
  }
  if (options.shape.size() != 2 || std::ranges::min(options.shape) < 1 ||
      std::ranges::max(options.shape) > 1 << 15)
    fail("{}: the picture's `shape` is a height and a width from 1 to 32768, not {}", rendering,
         shape_text(options.shape));
  const auto require = [](std::string_view name, double value, double low, double high) {
    if (!(value >= low && value <= high))
      fail("{}: `{}` must be from {:g} to {:g}, not {}", rendering, name, low, high, value);
  };
  require("azimuth", options.azimuth, -1e9, 1e9);
  require("elevation", options.elevation, -1e9, 1e9);
  require("zoom", options.zoom, 1e-3, 1e3);
  require("fov", options.fov, 0, 170);
  require("density", options.density, 0, 1e9);
  require("brightness", options.brightness, 0, 1e9);
  require("step", options.step, 0.01, 100);
  for (const double size : options.spacing) require("spacing", size, 1e-30, 1e30);
  require("max(spacing) / min(spacing)",
          std::ranges::max(options.spacing) / std::ranges::min(options.spacing), 1, max_spacing_ratio);
  if (const auto& window = options.window;
      window && !(std::isfinite((*window)[1] - (*window)[0]) && (*window)[0] < (*window)[1]))
    fail("{}: `window` is a finite low and a greater high, not ({}, {})", rendering, (*window)[0],
         (*window)[1]);
}

std::array<double, 2> finite_range(const Array& volume) {
  const auto extreme = [&](double absent) {
    return volume.dtype().is_floating() ? where(isfinite(volume), volume, absent) : volume;
  };
  const double low = min(extreme(INFINITY)).item<double>(), high = max(extreme(-INFINITY)).item<double>();
  // A volume of one value is empty if that is not positive.
  if (low >= high) return high > 0 ? std::array{0.0, high} : std::array{0.0, 1.0};
  return {low, high};
}

/// Lengths are in the least spacing, or in a hundredth of the greatest if that is more, which bounds the
/// samples in a voxel. Directions are x first.
Scene scene_for(const Shape& shape, const RenderOptions& options) {
  const double degree = std::numbers::pi / 180;
  const double unit = std::max(std::ranges::min(options.spacing), std::ranges::max(options.spacing) / 100);
  const double sin_a = std::sin(options.azimuth * degree), cos_a = std::cos(options.azimuth * degree);
  const double sin_e = std::sin(options.elevation * degree), cos_e = std::cos(options.elevation * degree);
  const Vector right{cos_a, -sin_a, 0}, down{sin_a * sin_e, cos_a * sin_e, cos_e},
      ahead{-sin_a * cos_e, -cos_a * cos_e, sin_e};
  Vector spacing{}, size{};
  for (int axis = 0; axis < 3; ++axis) {
    spacing[axis] = options.spacing[2 - axis] / unit;
    size[axis] = spacing[axis] * static_cast<double>(shape[2 - axis]);
  }
  // Rays start on the plane that touches the front of the sphere around the volume, which fills the view.
  const double radius = std::hypot(size[0], size[1], size[2]) / 2, half_angle = options.fov * degree / 2;
  const double pixel = 2 / (static_cast<double>(std::ranges::min(options.shape)) * options.zoom);
  const double turn = pixel * std::tan(half_angle),
               move = pixel * radius * (1 - std::sin(half_angle)) / std::cos(half_angle);
  const double left = 0.5 - static_cast<double>(options.shape[1]) / 2,
               top = 0.5 - static_cast<double>(options.shape[0]) / 2;

  Scene scene{.step = static_cast<float>(options.step),
              .width = static_cast<int>(options.shape[1]),
              .height = static_cast<int>(options.shape[0]),
              .tiles = static_cast<int>(divided_up(options.shape[1], picture_tile))};
  for (int axis = 0; axis < 3; ++axis) {
    const Vector across{left * right[axis] + top * down[axis], right[axis], down[axis]};
    for (int term = 0; term < 3; ++term) {
      const double start = move * across[term] + (term == 0 ? size[axis] / 2 - radius * ahead[axis] : 0);
      scene.start[term][axis] = static_cast<float>(start / spacing[axis]);
      scene.direction[term][axis] =
          static_cast<float>((turn * across[term] + (term == 0 ? ahead[axis] : 0)) / spacing[axis]);
    }
    scene.spacing[axis] = static_cast<float>(spacing[axis]);
    scene.extent[axis] = static_cast<int>(shape[2 - axis]);
  }
  return scene;
}

/// From `texture` if there is one, and otherwise from `voxels`.
Array march(Context& context, const std::shared_ptr<ResidentTexture>& texture, const Array& voxels,
            const std::array<double, 2>& window, const RenderOptions& options) {
  const Shape& shape = texture ? texture->layout().shape : voxels.shape();
  const bool maximum = choice_of(options.mode, {"composite", "maximum"}, "render_volume: `mode`") == 1;
  Scene scene = scene_for(shape, options);
  const double scale = (palette_entries - 1) / (window[1] - window[0]);
  const bool scaled = texture && texture->layout().sampling.normalized_values;
  scene.scale = static_cast<float>(scale * (scaled ? natural_range(texture->layout().format) : 1));
  scene.shift = static_cast<float>(-window[0] * scale);
  double longest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto extent = static_cast<float>(scene.extent[axis]);
    scene.to_texture[axis] = texture && texture->layout().sampling.normalized_coordinates ? 1 / extent : 1;
    longest = std::max<double>(longest, extent * scene.spacing[axis]);
  }
  const Array palette = load(
      palette_for(options, maximum ? std::nullopt : std::optional(options.density * options.step / longest)),
      {.device = context.device()});

  Array picture = View::fresh(uint8, {scene.height, scene.width, 3}, &context,
                              ImageProperties{.channel_axis = true, .color_space = ColorSpace::rgb});
  Builtin kernel(context, rendering, "ops/texture/render.kl", context.work_shape().group);
  texture ? kernel.texture(texture) : kernel.define("Voxel", voxels.dtype());
  kernel.define("HAS_TEXTURE", texture != nullptr)
      .define("MAXIMUM", maximum)
      .define("ENTRIES", palette_entries);
  kernel.define("TILE", picture_tile).define("BATCH", 4);
  kernel.launch(scene.tiles * divided_up(scene.height, picture_tile),
                {{palette}, {picture, Access::overwrite}, {texture ? Array() : addressable(context, voxels)}},
                scene);
  return picture;
}

/// A CPU's textures are slower than its plain memory.
bool samples_in_hardware(Context& context) { return context.work_shape().group > 1; }

}  // namespace

Array render_volume(const Array& volume, const RenderOptions& given) {
  const RenderOptions options = with_spacing(given, View::of(volume, rendering).image);
  check_scene(View::of(volume, rendering).shape, volume.dtype(), options);
  View::of(volume, rendering).storage->require_values(rendering);
  std::array window = options.window ? *options.window : finite_range(volume);
  Context& context = Context::of(volume.device());
  const DType type = volume.dtype();
  const bool narrow = type.is_integer() && type.size() <= 2;
  Array voxels = narrow || type == float32 ? volume : volume.astype(float32);
  if (type.size() > 4 || (type.is_integer() && !narrow)) {
    // As float32, values that are far from 0 beside their spread would run together.
    voxels = ((volume.astype(supported_type(float64, &context)) - window[0]) / (window[1] - window[0]))
                 .astype(float32);
    window = {0, 1};
  }
  const TextureLayout layout{voxels.dtype(), volume.shape(), {.linear = true, .normalized_values = narrow}};
  if (!samples_in_hardware(context) || !fits_a_texture(context, layout))
    return march(context, nullptr, voxels, window, options);
  const Texture texture(voxels, {.filter = "linear", .read = "normalized", .device = context.device()});
  return march(context, TextureState::of(texture).resident(rendering), {}, window, options);
}

Array render_volume(const Texture& volume, const RenderOptions& given) {
  const auto texture = TextureState::of(volume).resident(rendering);
  const TextureLayout& layout = texture->layout();
  const RenderOptions options = with_spacing(given, layout.image);
  check_scene(layout.shape, layout.format, options);
  if (!layout.sampling.linear || !samples_in_hardware(texture->context()))
    return render_volume(volume.to_array(), options);
  return march(texture->context(), texture, {},
               options.window ? *options.window : finite_range(volume.to_array()), options);
}

}  // namespace kernlink
