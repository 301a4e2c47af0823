#pragma once

#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace kernlink {

/// A word, a literal or one punctuation mark of C source. A directive starts with "#" and ends with "\n".
struct Token {
  std::string_view text;
  bool in_directive;
};

/// Splits source, which the tokens point into, without its comments. Nothing is preprocessed.
std::vector<Token> tokenize(std::string_view source);

/// Whether `word` is one of the words that spaces separate in `list`.
inline bool among(std::string_view word, std::string_view list) {
  for (std::size_t at = 0; !word.empty() && (at = list.find(word, at)) != list.npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

/// The text of a token, or nothing past either end.
inline std::string_view text_at(const std::vector<Token>& tokens, std::size_t index) {
  return index < tokens.size() ? tokens[index].text : std::string_view();
}

}  // namespace kernlink
