#pragma once

#include <memory>
#include <mutex>

#include "device/backend.hpp"
#include "programs/runtime/api.hpp"

// The device code of a running program.
namespace kernlink::runtime {

struct LoadedKernel {
  std::string name;
  std::unique_ptr<Module> module;
  /// Whether `module` is for checked launches.
  bool is_checked = false;
  bool waits_for_grid = false;
  std::int64_t most_threads = 0;
  /// What cudaFuncSetAttribute has allowed, or else what fits 48 KiB beside the static shared memory.
  std::int64_t most_dynamic_bytes = 0;
};

/// Compiles and loads it at the first call. Throws Refusal, once it has told why.
LoadedKernel& loaded(const __kl::Kernel& kernel);
/// The same kernel, but never checked.
Module& unchecked_module(const __kl::Kernel& kernel);
/// For a module that is being unloaded.
void forget_file(const __kl::File* file);

}  // namespace kernlink::runtime
