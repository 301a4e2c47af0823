#pragma once

#include <vector>

#include "compile/program_cache.hpp"
#include "memory/device_memory.hpp"

namespace kernlink {

class Context;

/// The launches of a schedule that repeats. They wait on the host until the schedule ends, so that the device
/// can replay them all in one call. The queue lock guards it.
class LaunchList final : public Backlog {
 public:
  explicit LaunchList(Context& context) : context_(context) {}

  /// It copies the arguments, whose buffers have passed a gate.
  void add(std::shared_ptr<Program> program, const Geometry& geometry,
           std::span<const LaunchArgument> arguments);
  void launch() override;

 private:
  /// Points each launch at its arguments, and each of those at its value.
  void link();

  Context& context_;
  std::vector<std::shared_ptr<Program>> programs_;
  std::vector<ModuleLaunch> launches_;
  std::vector<std::size_t> argument_counts_;
  std::vector<LaunchArgument> arguments_;
  std::vector<std::byte> values_;
  /// How many have been queued. It is 0 unless the next one has failed.
  std::size_t queued_ = 0;
};

}  // namespace kernlink
