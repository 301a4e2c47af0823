#include "user/texture_state.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/types.hpp"
#include "device/type_names.hpp"

namespace kernlink {
namespace {

/// Checks a variable that was declared as `texture<...>` or `surface<...>`. False for any other.
bool check_reference(const Slot& slot, const TextureLayout& layout, TextureRole role) {
  const std::string_view type = slot.parameter.type;
  const bool is_surface = type.starts_with("__kl::__surface<");
  if (!is_surface && !type.starts_with("__kl::__texture<")) return false;
  const std::size_t start = type.find('<') + 1;
  const auto fields = split(type.substr(start, type.rfind('>') - start), ',');
  const std::string_view rank = trimmed(fields.at(is_surface ? 0 : 1));
  const bool normalized = !is_surface && trimmed(fields.at(2)).ends_with('1');
  const TextureSpec spec = layout.spec();
  bool fits = rank == std::to_string(spec.rank) && is_surface == (role == TextureRole::surface);
  if (!is_surface) {
    const DType read = working_type_of(spec.texel);
    fits = fits && dtype_of_c_type(fields[0]) == read && normalized == spec.sampling.normalized_values;
  }
  if (fits) return true;
  fail("{} is {}{}, but it is declared as `{}`", slot.label(),
       role == TextureRole::surface ? "the surface of " : "", layout.text(),
       is_surface ? fmt::format("surface<void, {}>", rank)
                  : fmt::format("texture<{}, {}, {}>", fields[0], rank,
                                normalized ? "cudaReadModeNormalizedFloat" : "cudaReadModeElementType"));
}

}  // namespace

Context* TextureState::home() {
  const Lock lock(mutex_);
  return settled_ && resident_ ? &resident_->context() : nullptr;
}

std::shared_ptr<ResidentTexture> TextureState::resident(std::string_view operation, Context* context) {
  // Freeing one may wait for the device, so those that go outlive the lock.
  std::shared_ptr<ResidentTexture> before, moved;
  Lock lock(mutex_);
  if (resident_ && context != nullptr && !settled_ && &resident_->context() != context) {
    before = resident_;
    lock.unlock();
    moved = std::make_shared<ResidentTexture>(*context, before->layout());
    moved->write(before->read().to(context->device()), {});
    lock.lock();
    if (resident_ == before && !settled_) resident_ = moved;
  }
  if (!resident_) fail("{}: the texture was unloaded", operation);
  if (context != nullptr && &resident_->context() != context) {
    fail("{}: this runs on {}, but a texture is on {}; make it with device=\"{}\"", operation,
         context->info().name, resident_->context().info().name, context->info().name);
  }
  settled_ = settled_ || context != nullptr;
  return resident_;
}

void TextureState::unload() {
  std::shared_ptr<ResidentTexture> last;
  const Lock lock(mutex_);
  last.swap(resident_);
}

std::optional<TextureUse> TextureUse::of(const Argument& argument) {
  const Argument::Value& value = argument.value();
  if (const auto* texture = std::get_if<Texture>(&value)) return TextureUse{*texture, TextureRole::texture};
  if (const auto* surface = std::get_if<Surface>(&value))
    return TextureUse{surface->texture, TextureRole::surface};
  if (const auto* sampler = std::get_if<Sampler>(&value))
    return TextureUse{sampler->texture, TextureRole::sampler};
  return {};
}

void TextureUse::check(const Slot& slot, const TextureLayout& layout, Language language) const {
  using Kind = Parameter::Kind;
  constexpr std::array kinds{Kind::texture, Kind::surface, Kind::sampler};
  constexpr std::array whose{"", "the surface of ", "the sampler of "};
  const Parameter& parameter = slot.parameter;
  const auto refuse = [&](std::string_view advice) {
    slot.refuse(whose[static_cast<std::size_t>(role)] + layout.text(), advice);
  };
  if (role == TextureRole::surface && !layout.writable) refuse("make the texture with writable=True");
  if (language == Language::cuda) {
    if (role == TextureRole::sampler) refuse("CUDA C++ has no samplers, since its textures hold their own");
    if (check_reference(slot, layout, role)) return;
    // The compiler sees an object as this type, and the text does not show one behind a typedef.
    if (parameter.kind == Kind::value && parameter.dtype == uint64) return;
  }
  if (parameter.kind != kinds[static_cast<std::size_t>(role)]) refuse(texture_advice(parameter));
  if (language == Language::cuda || role == TextureRole::sampler) return;
  const std::string fitting =
      layout.over ? "image1d_buffer_t" : fmt::format("image{}d_t", layout.shape.size());
  if (!parameter.type.ends_with(fitting)) refuse(fmt::format("that texture is an `{}`", fitting));
}

}  // namespace kernlink
