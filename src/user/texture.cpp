#include "kernlink/texture.hpp"

#include <algorithm>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"
#include "user/texture_state.hpp"

namespace kernlink {
namespace {

constexpr std::array<std::string_view, 4> address_names{"clamp", "wrap", "mirror", "border"};

Sampling sampling_for(DType format, std::size_t rank, const TextureOptions& options) {
  const auto& modes = options.address.names;
  if (modes.size() != 1 && modes.size() != rank)
    fail("Texture: `address` has {} modes, but the texture has {} axes", modes.size(), rank);
  Sampling sampling{
      .linear = choice_of(options.filter, {"nearest", "linear"}, "Texture: `filter`") == 1,
      .normalized_coordinates = options.normalized,
      .normalized_values =
          choice_of(options.read, {"element", "normalized"}, "Texture: `read`") == 1 && format.is_integer()};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::size_t index = choice_of(modes[axis % modes.size()],
                                        {address_names.begin(), address_names.end()}, "Texture: `address`");
    const auto mode = sampling.address[axis] = static_cast<AddressMode>(index);
    if ((mode == AddressMode::wrap || mode == AddressMode::mirror) && !options.normalized)
      fail("Texture: address=\"{}\" needs coordinates from 0 to 1; give normalized=True",
           address_names[index]);
  }
  const bool narrow = format.component().size() < 4;
  if (sampling.normalized_values && !narrow)
    fail("Texture: read=\"normalized\" is for integers of 8 or 16 bits, not {}", format.name());
  if (sampling.linear && format.is_integer() && !sampling.normalized_values) {
    fail("Texture: filter=\"linear\" cannot give raw integers of {}; give {}dtype=float32", format.name(),
         narrow ? "read=\"normalized\" or " : "");
  }
  return sampling;
}

TextureLayout layout_for(DType component, std::int64_t channels, const Shape& shape,
                         const TextureOptions& options) {
  if ((!component.is_integer() && !component.is_floating()) || component.kind() == DType::Kind::real ||
      component.size() > 4) {
    fail("Texture: a texel holds integers of 8, 16 or 32 bits, float16 or float32, not {}; give a `dtype`",
         component.name());
  }
  if (channels < 1 || channels > 4) fail("Texture: a texel has 1 to 4 channels, not {}", channels);
  if (shape.empty() || shape.size() > 3 || std::ranges::min(shape) < 1) {
    fail("Texture: it has 1 to 3 axes of at least one texel, not shape {}{}", shape_text(shape),
         shape.size() == 4 && channels == 1 ? "; give `channels` if the last axis holds them" : "");
  }
  const DType format = component.vector(static_cast<int>(channels));
  return {format, shape, sampling_for(format, shape.size(), options), options.writable};
}

/// A plain view whose last axis holds the components, however few they are.
Array by_texel(const Array& data, int channels, std::string_view operation) {
  const View& view = View::of(data, operation);
  const bool has_own = view.dtype.width() > 1 || (view.image && view.image->channel_axis);
  View parts = View::of(view.dtype.width() > 1 ? data.components() : data, operation);
  parts.image.reset();
  if (channels != 1 && (parts.shape.empty() || parts.shape.back() != channels))
    fail("{}: there are {} channels, but data of shape {} has no last axis of that many", operation, channels,
         shape_text(parts.shape));
  if (channels == 1 && !has_own) {
    parts.shape.push_back(1);
    parts.strides.push_back(1);
  }
  return View::wrap(std::move(parts));
}

Shape texels_of(const Array& components) {
  return {components.shape().begin(), components.shape().end() - 1};
}

std::shared_ptr<TextureState> filled(const Array& components, const TextureLayout& layout,
                                     const std::optional<Device>& device) {
  Context* home = View::of(components, "Texture").home();
  Context& context = device ? Context::of(device) : home != nullptr ? *home : Context::of(default_device());
  auto resident = std::make_shared<ResidentTexture>(context, layout);
  if (!layout.over) resident->write(home != nullptr ? components.to(context.device()) : components, {});
  return std::make_shared<TextureState>(std::move(resident), device || home != nullptr || layout.over);
}

/// As `load` converts host data. Only a plain array that becomes float32 needs no scaling or checks there.
Array with_components(const Array& data, DType component) {
  const View& view = View::of(data, "Texture");
  const DType type = component.vector(view.dtype.width());
  if (type == view.dtype) return data;
  if (component == float32 && !view.image) return data.astype(type);
  return load(data.get(), {.dtype = type,
                           .device = view.home() != nullptr ? std::optional(data.device()) : std::nullopt});
}

DType narrowed(DType type) {
  const DType component = type.component();
  return component == float64  ? float32
         : component == int64  ? int32
         : component == uint64 ? uint32
         : component == bool_  ? uint8
                               : component;
}

}  // namespace

Texture::Texture(const Array& data, const TextureOptions& options) {
  const Array values = options.dtype ? with_components(data, options.dtype->component()) : data;
  const Array components = by_texel(values, options.channels, "Texture");
  TextureLayout layout =
      layout_for(components.dtype(), components.shape().back(), texels_of(components), options);
  layout.image = values.image();
  if (layout.image) layout.image->channel_axis = layout.format.width() > 1;
  state_ = filled(components, layout, options.device);
}

Texture::Texture(const HostView& data, const TextureOptions& options)
    : Texture(
          load(data,
               {.dtype =
                    options.dtype.value_or(narrowed(data.dtype())).component().vector(data.dtype().width())}),
          options) {}

Texture Texture::allocate(DType format, const Shape& shape, const TextureOptions& options) {
  if (format.width() > 1 && options.channels != 1 && options.channels != format.width())
    fail("Texture.allocate: {} does not have {} channels", format.name(), options.channels);
  const TextureLayout layout =
      layout_for(format.component(), format.width() > 1 ? format.width() : options.channels, shape, options);
  auto resident = std::make_shared<ResidentTexture>(Context::of(options.device), layout);
  Shape whole = shape;
  whole.push_back(layout.format.width());
  resident->write(constant_array(0, format.component(), whole, &resident->context()), {});
  return Texture(std::make_shared<TextureState>(std::move(resident), options.device.has_value()));
}

Texture Texture::over(const Array& array, const TextureOptions& options) {
  const Array components = by_texel(array, options.channels, "Texture.over");
  const std::int64_t channels = components.shape().back();
  const View& view = View::of(components, "Texture.over");
  if (!view.contiguous) fail("Texture.over: the array must be contiguous; pass a clone");
  if (view.size > 0) view.storage->require_values("Texture.over");
  TextureLayout layout = layout_for(view.dtype, channels, {element_count(texels_of(components))}, options);
  const Sampling& sampling = layout.sampling;
  if (sampling.linear || sampling.normalized_coordinates || sampling.address[0] != AddressMode::clamp ||
      options.writable || options.dtype) {
    fail(
        "Texture.over: it is read by index from the array's own memory, so it takes only `read` and "
        "`channels`");
  }
  layout.over = components.reshape({-1, channels});
  return Texture(filled(components, layout, options.device));
}

DType Texture::format() const { return state_->resident("Texture.format")->layout().format; }
Shape Texture::shape() const { return state_->resident("Texture.shape")->layout().shape; }
Device Texture::device() const { return state_->resident("Texture.device")->context().device(); }

TextureOptions Texture::options() const {
  const auto resident = state_->resident("Texture.options");
  const TextureLayout& layout = resident->layout();
  std::vector<std::string> modes(layout.shape.size());
  for (std::size_t axis = 0; axis < modes.size(); ++axis)
    modes[axis] = address_names[static_cast<std::size_t>(layout.sampling.address[axis])];
  return {.address = modes,
          .filter = layout.sampling.linear ? "linear" : "nearest",
          .normalized = layout.sampling.normalized_coordinates,
          .read = layout.sampling.normalized_values ? "normalized" : "element",
          .channels = layout.format.width(),
          .writable = layout.writable,
          .dtype = layout.format.component(),
          .device = resident->context().device()};
}

void Texture::write(const Array& data, const Shape& offset) const {
  constexpr std::string_view operation = "Texture.write";
  const auto resident = state_->resident(operation, View::of(data, operation).home());
  const TextureLayout& layout = resident->layout();
  const Array components = by_texel(data, layout.format.width(), operation);
  const Shape part = texels_of(components), start = offset.empty() ? Shape(layout.shape.size(), 0) : offset;
  if (components.dtype() != layout.format.component() || components.shape().back() != layout.format.width()) {
    fail("{}: the data has {} channels of {}, but this is {}; astype converts an Array", operation,
         components.shape().back(), components.dtype().name(), layout.text());
  }
  if (part.size() != layout.shape.size() || start.size() != part.size()) {
    fail("{}: a texture of shape {} needs as many axes in the texels, {}, and in the offset, {}", operation,
         shape_text(layout.shape), shape_text(part), shape_text(start));
  }
  bool inside = true;
  for (std::size_t axis = 0; inside && axis < part.size(); ++axis)
    inside = start[axis] >= 0 && start[axis] <= layout.shape[axis] - part[axis];
  if (!inside || (offset.empty() && part != layout.shape)) {
    fail("{}: texels of shape {} {} a texture of shape {}", operation, shape_text(part),
         inside ? "need an `offset`, since they do not fill"
                : "at offset " + shape_text(start) + " lie outside",
         shape_text(layout.shape));
  }
  resident->write(components, start);
}

void Texture::write(const HostView& data, const Shape& offset) const {
  const DType type = format().component().vector(data.dtype().width());
  write(load(converted(data, type, "Texture.write"), {.dtype = type}), offset);
}

Array Texture::to_array() const {
  const auto resident = state_->resident("Texture.get");
  const TextureLayout& layout = resident->layout();
  const Array components = resident->read();
  View view = View::of(layout.format.width() == 1 ? components.reshape(layout.shape) : components, {});
  view.image = layout.image;
  return View::wrap(std::move(view));
}

void Texture::unload() const { state_->unload(); }

Surface Texture::surface() const {
  if (!options().writable) fail("Texture.surface: the texture was not made with writable=True");
  return {*this};
}

Sampler Texture::sampler() const { return {*this}; }

}  // namespace kernlink
