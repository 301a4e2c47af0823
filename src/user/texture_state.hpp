#pragma once

#include "kernlink/texture.hpp"
#include "user/arguments.hpp"
#include "user/resident_texture.hpp"

namespace kernlink {

/// What a `Texture` is a handle to.
class TextureState {
 public:
  /// One that is not `settled` moves to the first device that it is used on.
  TextureState(std::shared_ptr<ResidentTexture> resident, bool settled)
      : resident_(std::move(resident)), settled_(settled) {}

  static TextureState& of(const Texture& texture) { return *texture.state_; }

  /// Null while it may still move.
  Context* home();
  /// Settles it on `context`, or with none leaves it where it is. Throws ArgumentError if it was unloaded or
  /// lives elsewhere.
  std::shared_ptr<ResidentTexture> resident(std::string_view operation, Context* context = nullptr);
  void unload();

 private:
  Mutex mutex_;
  std::shared_ptr<ResidentTexture> resident_;
  bool settled_;
};

/// A texture as a kernel's argument or variable.
struct TextureUse {
  Texture texture;
  TextureRole role;

  /// None for any other argument.
  static std::optional<TextureUse> of(const Argument& argument);
  /// Throws ArgumentError unless it is what `slot` takes.
  void check(const Slot& slot, const TextureLayout& layout, Language language) const;
};

}  // namespace kernlink
