#pragma once

#include <filesystem>
#include <span>
#include <string>

// What `kernlink cc` needs. It may change in any release.
#pragma GCC visibility push(default)
namespace kernlink::detail {

struct BuiltProgram {
  /// The compilers' warnings, and what -E or -M gives.
  std::string messages, output;
  /// With -run.
  std::filesystem::path program_to_run;
};

/// Does what nvcc would with these arguments, but for the `cpu` device. Throws ArgumentError, FileError, and
/// CompileError with the compiler's messages.
BuiltProgram build_program(std::span<const std::string> arguments);

/// Writes a folder that is laid out as NVIDIA's toolkit is, whose `bin/nvcc` leads to `command`. Throws
/// FileError.
void write_toolkit(const std::filesystem::path& folder, const std::filesystem::path& command);

}  // namespace kernlink::detail
#pragma GCC visibility pop
