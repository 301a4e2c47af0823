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

}  // namespace kernlink::cpu
