#include "kernels/kernel_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

/// Joins a kernel file and those that it includes. The checks of their parameters are left to the device's
/// compiler, since only its preprocessor knows which `#if`s hold and what an including file has defined.
class KernelSource {
 public:
  explicit KernelSource(std::string_view definitions) : text_(definitions) {}

  void add_file(std::string_view file) {
    constexpr std::string_view once = "#pragma once\n", include = "#include \"";
    std::string_view text = embedded_file(file);
    if (text.starts_with(once)) {
      if (!included_.insert(file).second) return;
      text.remove_prefix(once.size());
    }
    // The condition of the list of parameters that is being read, which is empty outside such a list.
    std::string_view condition;
    for (const std::string_view line : split(text, '\n')) {
      if (!line.starts_with(indent)) condition = condition_of_list(line);
      if (line.starts_with(include)) {
        add_file(line.substr(include.size(), line.size() - include.size() - 1));
      } else if (!condition.empty()) {
        add_check(file, declared_name(line), condition);
      } else {
        text_.append(line).push_back('\n');
      }
    }
  }

  std::string take() { return std::move(text_); }

 private:
  static constexpr std::string_view indent = "//   ";

  /// When the parameters under the heading `line` are needed, or nothing if it is not such a heading.
  static std::string_view condition_of_list(std::string_view line) {
    constexpr std::string_view conditional = "// Parameters if ";
    if (line == "// Parameters:") return "1";
    if (!line.starts_with(conditional) || !line.ends_with(':')) return {};
    return line.substr(conditional.size(), line.size() - conditional.size() - 1);
  }

  /// The macro or type that a line of a list declares, or nothing for the heading, a function, or the rest of
  /// a long meaning.
  static std::string_view declared_name(std::string_view line) {
    if (!line.starts_with(indent)) return {};
    line.remove_prefix(indent.size());
    const std::string_view name = line.substr(0, line.find("  "));
    return is_identifier(name) && name != line ? name : std::string_view();
  }

  void add_check(std::string_view file, std::string_view name, std::string_view condition) {
    if (name.empty()) return;
    const std::string message = fmt::format("{} needs its parameter {}", file, name);
    const bool is_type = std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
    if (is_type) {
      // The preprocessor does not see a typedef, so the check is a use of the type.
      text_ += fmt::format("#if {}\ntypedef {} kl_parameter_{};  // {}\n#endif\n", condition, name, ++types_,
                           message);
    } else {
      text_ += fmt::format("#if ({}) && !defined({})\n#error \"{}\"\n#endif\n", condition, name, message);
    }
  }

  std::string text_;
  std::set<std::string_view> included_;
  int types_ = 0;
};

}  // namespace

std::string kernel_file_source(std::string_view file, std::string_view definitions) {
  KernelSource source(definitions);
  source.add_file(file);
  return source.take();
}

}  // namespace kernlink
