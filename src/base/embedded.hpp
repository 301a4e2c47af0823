#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kernlink {

/// A `.kl` or `.cuh` file, which the build copies into the library. Its path is relative to `src/`.
struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

std::span<const EmbeddedFile> embedded_files();

inline std::string_view embedded_file(std::string_view path) {
  const auto files = embedded_files();
  const auto found =
      std::find_if(files.begin(), files.end(), [&](const auto& file) { return file.path == path; });
  if (found == files.end()) throw std::logic_error(std::string(path) + " is not embedded");
  return found->text;
}

}  // namespace kernlink
