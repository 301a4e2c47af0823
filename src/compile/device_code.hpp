#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/program_cache.hpp"

namespace kernlink {

/// Whether a device's compiler has a header of this name for device code.
using HasHeader = std::function<bool(std::string_view)>;

struct ProgramText {
  /// What messages call the main file.
  std::string name;
  std::string text;
  /// The user's macros, as directives.
  std::string definitions;
  /// Where headers are looked for.
  std::vector<std::filesystem::path> folders;
};

/// Adds `program` to the request of `source`, whose entry is set, as a compiler of device code alone can take
/// it: with its host code blanked and the headers of that left out. Lines stay as they are.
/// `for_host` is for the host's compiler. The entry's `__launch_bounds__` then become `__KL_BOUNDS`.
void add_device_code(ProgramSource& source, const ProgramText& program, const HasHeader& has_header,
                     bool for_host);

/// Adds `program` to `request` unchanged, with the `source_text` of its headers in place of their files.
void add_with_headers(CompileRequest& request, const ProgramText& program);

/// The directive that makes the next line the first of `file`.
std::string first_line_of(std::string_view file);

}  // namespace kernlink
