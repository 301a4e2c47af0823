#include "base/tokens.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernlink {
namespace {

/// The length of the literal that `rest` starts with. One that is not closed ends with its line.
std::size_t literal_length(std::string_view rest, char closing) {
  std::size_t length = 1;
  while (length < rest.size() && rest[length] != '\n') {
    const char c = rest[length++];
    if (c == closing) break;
    if (c == '\\') length += rest.substr(length).starts_with("\r\n") ? 2 : 1;
  }
  return std::min(length, rest.size());
}

std::size_t line_comment_length(std::string_view rest) {
  std::size_t length = 0;
  while (length < rest.size() && rest[length] != '\n')
    length += std::max<std::size_t>(continuation_length(rest.substr(length)), 1);
  return length;
}

/// The length of the comment, blank or joined line that `rest` starts with.
std::size_t gap_length(std::string_view rest) {
  if (rest.starts_with("//")) return line_comment_length(rest);
  if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  if (const std::size_t length = continuation_length(rest)) return length;
  return std::string_view(" \t\r\f\v").find(rest.front()) != std::string_view::npos ? 1 : 0;
}

}  // namespace

std::size_t continuation_length(std::string_view rest) {
  if (rest.starts_with("\\\n")) return 2;
  return rest.starts_with("\\\r\n") ? 3 : 0;
}

std::string empty_lines(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split(text, '\n')) {
    if (line.size() > 2 && line.starts_with("# ") && is_digit(line[2])) kept += line;
    kept += '\n';
  }
  kept.pop_back();
  return kept;
}

std::size_t closing_of(const std::vector<Token>& tokens, std::size_t at) {
  for (int depth = 0; at < tokens.size(); ++at) {
    if (tokens[at].in_directive) continue;
    depth += int{among(tokens[at].text, "( {")} - int{among(tokens[at].text, ") }")};
    if (depth == 0) return at;
  }
  return tokens.size();
}

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  bool in_directive = false;
  while (!source.empty()) {
    if (const std::size_t gap = gap_length(source)) {
      source.remove_prefix(gap);
      continue;
    }
    const char first = source.front();
    std::size_t length = 1;
    if (source.starts_with("R\"") && source.substr(0, 19).find('(') != source.npos) {
      const std::string closing = ")" + std::string(source.substr(2, source.find('(') - 2)) + '"';
      length = std::min(source.find(closing), source.size() - closing.size()) + closing.size();
    } else if (is_name_character(first)) {
      // A number may have digit separators.
      const auto continues = [&](char c) { return is_name_character(c) || (c == '\'' && is_digit(first)); };
      length = std::ranges::find_if_not(source, continues) - source.begin();
    } else if (first == '"' || first == '\'') {
      length = literal_length(source, first);
    } else if (first == '<' && in_directive && tokens.back().text == "include") {
      length = literal_length(source, '>');
    }
    if (first == '#') in_directive = true;
    if (first != '\n' || in_directive) tokens.push_back({source.substr(0, length), in_directive});
    if (first == '\n') in_directive = false;
    source.remove_prefix(length);
  }
  return tokens;
}

}  // namespace kernlink
