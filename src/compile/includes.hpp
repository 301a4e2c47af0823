#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kernlink {

/// The user's headers that a source could include, whatever its conditions turn out to be.
struct Includes {
  /// Every header's text, each on lines of its own.
  std::string text;
  /// Covers each header's path and text.
  std::string digest;
  /// Whether there is any `#include` at all.
  bool any = false;
  /// False if a macro or `__has_include` makes the set impossible to tell from the text.
  bool complete = true;
};

/// A header that is in none of `folders` is the compiler's own, or an error that the compiler will report.
Includes find_includes(std::string_view source, const std::vector<std::filesystem::path>& folders);

/// A file's text with no byte order mark, and with old Mac line ends made plain.
std::string source_text(std::string text);

/// The most that a source file or a header may hold.
inline constexpr std::int64_t max_source_bytes = 64 << 20;

}  // namespace kernlink
