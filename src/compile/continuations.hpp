#pragma once

#include <string>
#include <string_view>
#include <vector>

// Backslashes at the ends of lines that do not mean "continued on the next line". A compiler that takes one
// in a `//` comment for that drops the next line of code without a word.
namespace kernlink {

/// Where lines end in a character of Shift-JIS, Big5 or GBK whose second byte is that of a backslash.
/// Throws ArgumentError, with `file` and the line, where such a byte could as well be a real backslash,
/// and where a real one ends a word of a `//` comment, as in a Windows path, above a line of code.
std::vector<std::size_t> false_backslashes(std::string_view text, std::string_view file);

/// Where comments end in a backslash and then blanks. NVIDIA's compilers end the comment there, but GCC and
/// Clang continue it.
std::vector<std::size_t> backslashes_before_blanks(std::string_view text);

/// "file:line" for a position in `text`.
std::string place_in(std::string_view text, std::size_t position, std::string_view file);

}  // namespace kernlink
