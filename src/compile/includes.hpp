#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/tokens.hpp"

namespace kernlink {

/// An `#include`, as parts of the source.
struct IncludeDirective {
  /// From `include` to the end of `operand`.
  std::string_view text;
  /// `name` in its quotes or angle brackets.
  std::string_view operand;
  /// Empty where a macro gives it.
  std::string_view name;

  bool quoted() const { return operand.starts_with('"'); }
};

/// All of them, whatever conditions they stand under.
std::vector<IncludeDirective> include_directives(const std::vector<Token>& tokens);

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
  /// The file and line of one of the `false_backslashes` in the headers, or empty. A compiler that read that
  /// header by itself would lose a line.
  std::string false_backslash;
};

/// Which names of headers `find_includes` follows.
enum class HeaderNames {
  in_includes,
  /// Also whatever looks like one in any other directive, since a macro can name a header.
  in_all_directives
};

/// A header that is in none of `folders` is the compiler's own, or an error that the compiler will report.
Includes find_includes(std::string_view source, const std::vector<std::filesystem::path>& folders,
                       HeaderNames names = HeaderNames::in_includes);

/// A file's text as compilers should see it.
struct SourceText {
  /// It has no byte order mark, old Mac line ends are made plain, and `false_backslashes` are replaced.
  std::string text;
  /// The file and line of the first of those, or empty.
  std::string false_backslash;
};
/// Throws ArgumentError, which names `file`.
SourceText source_text(std::string text, std::string_view file);
/// The `source_text` of a file. Throws FileError too.
SourceText read_header(const std::filesystem::path& path);

/// The most that a source file or a header may hold.
inline constexpr std::int64_t max_source_bytes = 64 << 20;

}  // namespace kernlink
