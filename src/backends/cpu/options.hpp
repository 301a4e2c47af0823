#pragma once

#include <string>
#include <vector>

namespace kernlink::cpu {

struct HostOptions {
  std::vector<std::string> flags;
  /// Macros and forced includes, as lines to put between the prelude and the source.
  std::string directives;
};

/// What options for nvcc or NVRTC mean to the host's compiler. Throws CompileError for one that is not known.
HostOptions translate_options(const std::vector<std::string>& options);

/// Whether an option of nvcc's, less its dashes, only tunes for a GPU, and whether a value follows it.
enum class GpuOption { unknown, alone, with_value };
GpuOption gpu_option(std::string_view name);

}  // namespace kernlink::cpu
