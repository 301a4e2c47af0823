#pragma once

#include <list>
#include <memory_resource>

#include "host_data.hpp"

namespace binding {

using MaybeSize = const std::optional<Integers>&;
using MaybeDevice = const std::optional<DeviceLike>&;

struct PythonKernel {
  kl::Kernel kernel;
  /// The arguments of `restore_kernel`.
  nb::object recipe;
  /// For each name and device that `set_global` was given, whether it bound a texture.
  nb::dict globals = {};
  /// The named tuple of its results, and the names that it was made for.
  nb::object results_type = {};
  std::vector<std::string> result_names = {};
};

/// A launch's arguments, with the host data that they refer to.
class KernelArguments {
 public:
  KernelArguments(PythonKernel& self, const nb::args& values, MaybeDevice device);
  std::span<const kl::Argument> all() const { return arguments_; }

 private:
  std::array<std::byte, 8 * sizeof(kl::Argument)> scratch_;
  std::pmr::monotonic_buffer_resource arena_{scratch_.data(), scratch_.size()};
  std::pmr::vector<kl::Argument> arguments_{&arena_};
  std::list<HostInput> hosts_;
};

kl::Dimensions dimensions_of(MaybeSize size, const char* what);
kl::LaunchOptions launch_options(MaybeSize threads, MaybeSize grid, MaybeSize block, std::int64_t shared,
                                 MaybeDevice device, std::optional<bool> check);
/// A macro's value as source.
nb::str macro_text(nb::handle value);
nb::tuple parameters_of(const std::vector<kl::Parameter>& parameters);

/// Timing, tuning, compiling for an architecture, and the cache.
void bind_workbench(nb::module_& module, nb::class_<PythonKernel>& kernel);

}  // namespace binding
