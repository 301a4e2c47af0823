#include "user/resident_texture.hpp"

#include <algorithm>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/functions.hpp"

namespace kernlink {
namespace {

Texels x_first(std::span<const std::int64_t> values, std::int64_t absent) {
  Texels texels{absent, absent, absent};
  std::ranges::reverse_copy(values, texels.begin());
  return texels;
}

bool within(const Texels& extent, const Texels& limits) {
  return std::ranges::equal(extent, limits, std::less_equal());
}

Array some_components(const Array& texels, std::int64_t first, std::int64_t end) {
  std::vector<Index> picks(texels.ndim(), Slice{});
  picks.back() = Slice{first, end};
  return texels.slice(picks);
}

/// Between int8 and the int16 that has the same normalised value. The least of each stands for the other's.
Array rescaled(const Array& values, DType type) {
  if (values.dtype() == type) return values;
  const Array wide = values.astype(float32);
  return type == int16 ? round(wide * (32767.0 / 127)).astype(int16)
                       : (round(wide * (127.0 / 32767)) - (wide == -32768)).astype(int8);
}

}  // namespace

TextureSpec TextureLayout::spec() const {
  return {.texel = format.width() == 3 ? format.component().vector(4) : format,
          .rank = static_cast<int>(shape.size()),
          .extent = x_first(shape, 1),
          .sampling = sampling,
          .writable = writable,
          .over = over.has_value()};
}

std::string TextureLayout::text() const {
  return fmt::format("a {}-D texture of {}{}{}", shape.size(), format.name(), over ? " over an array" : "",
                     sampling.normalized_values ? " with read=\"normalized\"" : "");
}

bool fits_a_texture(Context& context, const TextureLayout& layout) {
  return within(layout.spec().extent, context.backend().texture_support(layout.spec()).max_extent);
}

struct ResidentTexture::Allocation {
  /// Its share of the memory limit, or the loan of the array that it is over.
  std::shared_ptr<void> claim;
  std::unique_ptr<DeviceTexture> texture;
};

ResidentTexture::ResidentTexture(Context& context, TextureLayout layout)
    : context_(context), layout_(std::move(layout)) {
  TextureSpec spec = layout_.spec();
  const TextureSupport support = context.backend().texture_support(spec);
  if (support.max_extent[0] == 0) fail("Texture: {} has no images", context.info().name);
  if (!within(spec.extent, support.max_extent)) {
    const Shape most(support.max_extent.rend() - spec.rank, support.max_extent.rend());
    fail("Texture: shape {} is past the limit of {} on {}{}", shape_text(layout_.shape), shape_text(most),
         context.info().name, spec.rank == 1 && !spec.over ? "; Texture.over takes longer arrays" : "");
  }
  stored_ = spec.texel = support.texel;
  auto allocation = spec.over ? cover(spec, support.alignment) : allocate(spec);
  texture_ = allocation->texture.get();
  for (const TextureRole role : {TextureRole::texture, TextureRole::surface, TextureRole::sampler})
    handles_[static_cast<std::size_t>(role)] = texture_->handle(role);
  token_ = std::make_shared<Storage>(Block{reinterpret_cast<Address>(texture_), 1}, context,
                                     std::move(allocation), false);
}

auto ResidentTexture::allocate(const TextureSpec& spec) -> std::shared_ptr<Allocation> {
  auto allocation = std::make_shared<Allocation>();
  allocation->claim = context_.hold(element_count(layout_.shape) * spec.texel.size(), "Texture", [&] {
    allocation->texture = context_.backend().make_texture(spec, 0);
    return allocation->texture != nullptr;
  });
  return allocation;
}

auto ResidentTexture::cover(const TextureSpec& spec, std::int64_t alignment) -> std::shared_ptr<Allocation> {
  if (stored_ != layout_.format) {
    fail(
        "Texture.over: {} has no texels of {}, and an array's own memory cannot be padded; Texture copies it",
        context_.info().name, layout_.format.name());
  }
  const View& view = View::of(layout_.over.value(), "Texture.over");
  auto allocation = std::make_shared<Allocation>();
  allocation->claim = view.storage->begin_loan();
  const Use use{view.storage.get(), view.storage->read_only() ? Access::read : Access::write};
  Gate gate(context_, {&use, 1}, "Texture.over");
  gate.commit();
  const Address start = gate.address(*view.storage) + view.byte_offset();
  if (alignment == 0 ? view.offset != 0 : start % alignment != 0) {
    fail("Texture.over: on {} the array must start {}; pass a clone", context_.info().name,
         alignment == 0 ? "where its memory does" : fmt::format("at a multiple of {} bytes", alignment));
  }
  allocation->texture = context_.backend().make_texture(spec, start);
  if (!allocation->texture) fail<OutOfMemory>("Texture.over: {} has no room", context_.info().name);
  return allocation;
}

SmallVector<Use, 2> ResidentTexture::uses(TextureRole role) const {
  SmallVector<Use, 2> uses{{token_.get(), role == TextureRole::surface ? Access::write : Access::read}};
  if (layout_.over) uses.push_back({View::of(*layout_.over, "Texture.over").storage.get(), Access::read});
  return uses;
}

void ResidentTexture::copy(const Array& buffer, bool into_texture, const Shape& offset) const {
  const std::string_view operation = into_texture ? "Texture.write" : "Texture.get";
  const View& view = View::of(buffer, operation);
  const std::array uses{Use{view.storage.get(), into_texture ? Access::read : Access::overwrite},
                        Use{token_.get(), into_texture ? Access::write : Access::read}};
  Gate gate(context_, uses, operation);
  context_.command([&] { return fmt::format("copy for {}", operation); },
                   [&] {
                     texture_->copy(gate.address(*view.storage), into_texture, x_first(offset, 0),
                                    x_first(std::span(view.shape).first(view.shape.size() - 1), 1));
                   });
  gate.commit();
}

void ResidentTexture::write(const Array& components, const Shape& offset) const {
  const int width = layout_.format.width();
  const View& view = View::of(components, "Texture.write");
  if (view.size == 0) return;
  if (layout_.over)
    return layout_.over->slice(Slice{offset[0], offset[0] + view.shape[0]}).assign(components);
  if (stored_ == layout_.format && view.contiguous && view.offset == 0) return copy(components, true, offset);
  Shape shape = view.shape;
  shape.back() = stored_.width();
  const DType type = stored_.component();
  const Array staged = View::fresh(type, shape, &context_);
  // What is missing reads as 0, but for a fourth component, which reads as 1.
  if (stored_.width() > width) staged.assign(0);
  if (stored_.width() == 4 && width < 4)
    some_components(staged, 3, 4).assign(layout_.sampling.normalized_values ? natural_range(type) : 1);
  some_components(staged, 0, width).assign(rescaled(components, type));
  copy(staged, true, offset);
}

Array ResidentTexture::read() const {
  const int width = layout_.format.width();
  if (layout_.over) return layout_.over->clone();
  Shape shape = layout_.shape;
  shape.push_back(stored_.width());
  const Array staged = View::fresh(stored_.component(), shape, &context_);
  copy(staged, false, {});
  return stored_ == layout_.format
             ? staged
             : rescaled(some_components(staged, 0, width), layout_.format.component()).clone();
}

}  // namespace kernlink
