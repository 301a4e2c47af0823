#include "base/error.hpp"
#include "base/text.hpp"
#include "kernlink/functions.hpp"
#include "ops/builtin.hpp"
#include "user/texture_state.hpp"

namespace kernlink {

Array Texture::sample(const Array& coordinates) const {
  constexpr std::string_view operation = "Texture.sample";
  const View& given = View::of(coordinates, operation);
  const auto resident = state_->resident(operation, given.home());
  const TextureLayout& layout = resident->layout();
  const Array places = given.dtype.width() > 1 ? coordinates.components() : coordinates;
  Shape shape = places.shape();
  const auto rank = std::ssize(layout.shape);
  if (rank > 1 ? !shape.empty() && shape.back() == rank : shape.size() > 1 && shape.back() == 1) {
    shape.pop_back();
  } else if (rank > 1) {
    fail("{}: the coordinates have shape {}, but need a last axis of {} for {}", operation, shape_text(shape),
         rank, layout.text());
  }
  if (layout.over ? !places.dtype().is_integer() : places.dtype().is_complex()) {
    fail("{}: the coordinates are {}, but {} takes {}", operation, places.dtype().name(), layout.text(),
         layout.over ? "integers" : "real numbers");
  }
  const std::int64_t count = element_count(shape);
  const int channels = layout.format.width();
  if (channels > 1) shape.push_back(channels);
  Context& context = resident->context();
  const DType type = layout.spec().reads_floats() ? float32 : layout.format.component();
  Array out = View::fresh(type, shape, &context);
  if (count == 0) return out.astype(type);

  // What lies past the ends of an image over a buffer is undefined in OpenCL.
  const Array inside = layout.over ? (places >= 0) & (places.astype(int64) < layout.shape[0]) : places;
  const Array converted = layout.over ? where(inside, places, 0).astype(int32) : places.astype(float32);
  constexpr int span = 1024;
  Builtin(context, operation, "ops/texture/sample.kl", context.work_shape().group)
      .texture(resident)
      .define("Place", converted.dtype())
      .define("Out", type)
      .define("CHANNELS", channels)
      .define("SPAN", span)
      .launch(divided_up(count, span), {{addressable(context, converted)}, {out, Access::overwrite}}, count);
  if (!layout.over) return out;
  if (channels > 1) shape.back() = 1;
  return where(inside.reshape(shape), out, 0);
}

}  // namespace kernlink
