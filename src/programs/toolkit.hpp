#pragma once

#include <filesystem>

// The files that take the place of NVIDIA's toolkit.
namespace kernlink::programs {

/// Writes CUDA's headers into `folder`. Thrust's and libcu++'s are those that are installed, if any are.
/// Throws FileError.
void write_headers(const std::filesystem::path& folder);

/// Writes `bin/nvcc`, `include` and `lib64` into `folder`, for Makefiles that name such paths. `command` is
/// the `kernlink` program. Throws FileError.
void write_toolkit(const std::filesystem::path& folder, const std::filesystem::path& command);

}  // namespace kernlink::programs
