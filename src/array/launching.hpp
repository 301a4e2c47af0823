#pragma once

#include "array/batch.hpp"
#include "lower/generate.hpp"
#include "lower/machine_of.hpp"
#include "schedule/schedule.hpp"

// From a scheduled kernel to its launch.
namespace kernlink {

using LaunchArguments = SmallVector<LaunchArgument, 16>;
using Storages = std::span<const std::shared_ptr<Storage>>;

/// Adds the arguments that `generate` describes. The numbers are those of `graph`, and `blocks` are those of
/// the plan's buffers.
void add_arguments(LaunchArguments& arguments, const ir::Plan& plan, std::span<const std::int64_t> layout,
                   const ir::Graph& graph, std::span<const Address> blocks);

/// How a kernel uses one of its buffers, which has so many bytes.
Access access_to(const ir::Kernel& kernel, int buffer, std::int64_t bytes);

/// Throws ArgumentError if the kernel has a type that the device lacks.
void require_types(const Context& context, const ir::Kernel& kernel);

/// A kernel with all that its launches have in common. The kernel must outlive it.
class Launcher {
 public:
  Launcher(const ir::Kernel& kernel, std::span<const ir::Graph::Buffer> buffers, const ir::Machine& machine);

  const ir::Plan& plan() const { return plan_; }
  const std::string& key() const { return key_; }
  /// Compiles it, on any thread.
  Prepared prepare(Context& context) const;

  /// `storages` are the kernel's buffers, with nothing pending that comes before it. Unless `moves` is empty,
  /// it has the bytes by which each buffer's views lie further on than the kernel says.
  void launch(Context& context, const ir::Graph& graph, Storages storages, const ir::Offsets& moves = {});
  /// The same by way of the device's `LaunchList`. It returns false, and does nothing, where that would need
  /// a wait, a transfer or a compile.
  bool add_to_list(Context& context, const ir::Graph& graph, Storages storages, const ir::Offsets& moves);

 private:
  using Layout = SmallVector<std::int64_t, 32>;
  /// They may point into `moved`.
  LaunchArguments arguments_for(const ir::Graph& graph, std::span<const Address> blocks,
                                const ir::Offsets& moves, Layout& moved) const;

  const ir::Plan plan_;
  const std::string key_;
  const std::vector<std::int64_t> layout_;
  const Geometry geometry_;
  /// For each of the plan's buffers.
  std::vector<Access> accesses_;
  std::weak_ptr<Program> program_;
};

/// A schedule, ready to run again on other arrays and numbers.
struct Runnable {
  Runnable(const ir::Graph& graph, const ir::Machine& machine, ir::Fusing fusing);
  /// Compiles side by side the kernels that the device does not have yet. An error is left for their launch.
  void compile_ahead(Context& context) const;

  const ir::Schedule schedule;
  /// For each step. It is null for one that launches nothing, or that a built-in launches.
  std::vector<std::unique_ptr<Launcher>> launchers;
  /// Whether it has run to its end.
  bool has_run = false;
};

}  // namespace kernlink
