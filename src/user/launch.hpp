#pragma once

#include <array>
#include <list>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include "array/view.hpp"
#include "user/arguments.hpp"
#include "user/call.hpp"
#include "user/launch_size.hpp"
#include "user/texture_state.hpp"

namespace kernlink {

/// One call of a user's kernel. Every argument is checked before any data moves.
class Launch {
 public:
  Launch(Context& context, const std::shared_ptr<Program>& program, std::span<const Argument> arguments);

  /// Counts a texture that the kernel reaches in any way.
  void use(std::shared_ptr<ResidentTexture> texture, TextureRole role) {
    textures_.emplace_back(std::move(texture), role);
  }
  Results run(const LaunchOptions& options);
  /// The two halves of `run`, between which the caller launches.
  Call call(const LaunchOptions& options);
  Results results();

 private:
  /// What the kernel is given in place of host data, or of an array that it cannot address directly.
  struct StandIn {
    std::size_t index;
    /// Host data in the parameter's type, which `owned` holds if it had to be converted.
    std::optional<HostView> host = {};
    std::optional<HostArray> owned = {};
    /// The elements as the kernel lays them out, and the view of those that are not padding.
    Array laid_out = {};
    Array elements = {};
  };

  Slot slot(std::size_t index) const { return {program_->name, program_->parameters[index], index + 1}; }
  void check_count() const;
  void bind_array(std::size_t index, const Array& array);
  void bind_texture(std::size_t index, const TextureUse& given);
  void add_textures();
  void bind_host(std::size_t index, const HostView& data);
  Extents extents_of(const Slot& slot, DType type, const Shape& shape, std::int64_t nbytes);
  bool same_memory(const StandIn& a, const StandIn& b) const;
  Geometry prepare(const LaunchOptions& options);
  void fill(StandIn& stand_in);
  Result collect(StandIn& stand_in);

  Context& context_;
  const std::shared_ptr<Program>& program_;
  const std::span<const Argument> arguments_;

  // A launch on arrays allocates only its results.
  std::array<std::byte, 2048> scratch_;
  std::pmr::monotonic_buffer_resource arena_{scratch_.data(), scratch_.size()};
  std::pmr::vector<LaunchArgument> bound_{&arena_};
  /// For each buffer in order, and then for the textures: its storage, and its shape.
  std::pmr::vector<Use> uses_{&arena_};
  std::pmr::vector<BufferShape> extents_{&arena_};
  std::list<StandIn> stand_ins_;
  std::vector<std::pair<std::shared_ptr<ResidentTexture>, TextureRole>> textures_;
  std::int64_t local_bytes_ = 0;
};

}  // namespace kernlink
