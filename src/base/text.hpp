#pragma once

#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernlink/scalar.hpp"

// Text helpers that no locale affects.
namespace kernlink {

std::string lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// `text` with `by` in place of each `part`.
std::string replaced(std::string_view text, std::string_view part, std::string_view by);
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_name_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
bool is_identifier(std::string_view text);
/// What a symbol stands for in C++, or the symbol itself if it is not mangled.
std::string demangled(std::string_view symbol);

/// The number that `text` starts with, or `otherwise` if it starts with none that fits.
template <class Number>
Number leading_number(std::string_view text, Number otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

/// Whether `word` is one of the words that spaces separate in `list`.
inline bool among(std::string_view word, std::string_view list) {
  for (std::size_t at = 0; !word.empty() && (at = list.find(word, at)) != list.npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

/// The position of `name` among `choices`, in any letter case. Throws ArgumentError, which starts with
/// `what`.
std::size_t choice_of(std::string_view name, const std::vector<std::string_view>& choices,
                      std::string_view what);

/// "(2, 3)".
std::string shape_text(std::span<const std::int64_t> shape);
/// "512 bytes", or "40.0 MiB (41943040 bytes)".
std::string bytes_text(std::int64_t bytes);
std::string scalar_text(const Scalar& number);

}  // namespace kernlink
