#include "kernels/kernel_file.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

std::string with_includes(std::string_view file) {
  constexpr std::string_view include = "#include \"";
  std::string source;
  for (const std::string_view line : split(embedded_file(file), '\n')) {
    source += line.starts_with(include)
                  ? with_includes(line.substr(include.size(), line.size() - include.size() - 1))
                  : std::string(line) + '\n';
  }
  return source;
}

}  // namespace

std::string kernel_file_source(std::string_view file, std::string_view definitions) {
  return std::string(definitions) + with_includes(file);
}

}  // namespace kernlink
