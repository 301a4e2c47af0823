#include "compile/continuations.hpp"

#include <iconv.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/tokens.hpp"

namespace kernlink {
namespace {

constexpr std::string_view line_blanks = " \t\r\f\v";

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

bool is_utf8(std::string text) {
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  char* from = text.data();
  std::string copy(text.size(), '\0');
  char* to = copy.data();
  std::size_t unread = text.size(), room = copy.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return unread == 0;
}

/// The positions of the backslashes that only blanks follow on their line, and that `is_wanted`. Those that
/// are part of a token, such as a string, are left out.
std::vector<std::size_t> final_backslashes(std::string_view text, const auto& is_wanted) {
  std::vector<std::size_t> positions;
  for (std::size_t at = text.find('\\'); at != text.npos; at = text.find('\\', at + 1)) {
    const std::size_t next = text.find_first_not_of(line_blanks, at + 1);
    if ((next == text.npos || text[next] == '\n') && is_wanted(at)) positions.push_back(at);
  }
  if (positions.empty()) return positions;

  const std::vector<Token> tokens = tokenize(text);
  const auto end_of = [](const Token& token) { return token.text.data() + token.text.size(); };
  std::erase_if(positions, [&](std::size_t position) {
    const auto token = std::ranges::upper_bound(tokens, &text[position], {}, end_of);
    return token != tokens.end() && token->text.data() <= &text[position];
  });
  return positions;
}

bool next_line_has_code(std::string_view text, std::size_t position) {
  const std::size_t line_end = text.find('\n', position);
  if (line_end == text.npos) return false;
  const std::string_view rest = text.substr(line_end + 1);
  const std::string_view line = trimmed(rest.substr(0, rest.find('\n')));
  return !line.empty() && !line.starts_with("//");
}

/// Whether the backslash at `position` ends a word of a `//` comment above a line of code, as in a Windows
/// path. A macro that was commented out is continued on purpose.
bool ends_a_word_of_a_comment(std::string_view text, std::size_t position) {
  if (position == 0 || (is_ascii(text[position - 1]) && !is_name_character(text[position - 1]))) return false;
  const std::size_t line_start = text.rfind('\n', position) + 1;
  const std::string_view line = text.substr(line_start, position - line_start);
  const std::size_t comment = line.find("//");
  if (comment == line.npos || trimmed(line.substr(comment + 2)).starts_with('#')) return false;
  return next_line_has_code(text, position) && continuation_length(text.substr(position)) > 0;
}

void refuse_swallowed_lines(std::string_view text, std::string_view file,
                            const std::vector<std::size_t>& mended) {
  const auto swallows = [&](std::size_t at) {
    return !std::ranges::binary_search(mended, at) && ends_a_word_of_a_comment(text, at);
  };
  const std::vector<std::size_t> positions = final_backslashes(text, swallows);
  if (positions.empty()) return;
  fail(
      "{}: the comment ends in the byte of a backslash, which would make the next line part of it; add a "
      "character "
      "after that, or start the next line with // too",
      place_in(text, positions.front(), file));
}

std::vector<std::size_t> halves_of_characters(std::string_view text, std::string_view file) {
  std::vector<std::size_t> positions =
      final_backslashes(text, [&](std::size_t at) { return at > 0 && !is_ascii(text[at - 1]); });
  if (positions.empty() || is_utf8(std::string(text))) return {};

  // A character of these encodings is one ASCII byte, or any byte after one that is not ASCII. So an odd
  // number of bytes that are not ASCII needs the backslash to complete it. After an even number the backslash
  // stands alone, unless some of them are Shift-JIS's one-byte katakana.
  for (const std::size_t position : positions) {
    const std::string_view before = text.substr(0, position);
    const auto count = std::find_if(before.rbegin(), before.rend(), is_ascii) - before.rbegin();
    if (count % 2 == 1 || !next_line_has_code(text, position)) continue;
    fail(
        "{}: the line ends in a byte that may be a backslash or half of a character, so the next line may or "
        "may not "
        "continue it; save the file as UTF-8",
        place_in(text, position, file));
  }
  return positions;
}

}  // namespace

std::vector<std::size_t> false_backslashes(std::string_view text, std::string_view file) {
  std::vector<std::size_t> positions = halves_of_characters(text, file);
  refuse_swallowed_lines(text, file, positions);
  return positions;
}

std::vector<std::size_t> backslashes_before_blanks(std::string_view text) {
  return final_backslashes(text, [&](std::size_t at) { return continuation_length(text.substr(at)) == 0; });
}

std::string place_in(std::string_view text, std::size_t position, std::string_view file) {
  return fmt::format("{}:{}", file, std::ranges::count(text.substr(0, position), '\n') + 1);
}

}  // namespace kernlink
