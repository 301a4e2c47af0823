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

/// The length of the backslash and line end that `rest` starts with, or 0.
std::size_t continuation_length(std::string_view rest);

/// The line ends and line markers of some source.
std::string empty_lines(std::string_view text);

/// The position of the bracket that closes the `(` or `{` at `at`, or else the number of tokens. Directives
/// are passed over.
std::size_t closing_of(const std::vector<Token>& tokens, std::size_t at);

/// The text of a token, or nothing past either end.
inline std::string_view text_at(const std::vector<Token>& tokens, std::size_t index) {
  return index < tokens.size() ? tokens[index].text : std::string_view();
}

}  // namespace kernlink
