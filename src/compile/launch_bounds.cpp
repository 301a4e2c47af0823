#include "compile/launch_bounds.hpp"

#include <algorithm>

namespace kernlink {
namespace {

/// Whether the declaration that goes on from `at` is that of `kernel`.
bool leads_to_kernel(const std::vector<Token>& tokens, std::size_t at, std::string_view kernel) {
  for (; at < tokens.size(); ++at) {
    if (tokens[at].in_directive) continue;
    if (among(tokens[at].text, "{ } ;")) return false;
    if (tokens[at].text == kernel && among(text_at(tokens, at + 1), "( <")) return true;
  }
  return false;
}

}  // namespace

LaunchBounds find_launch_bounds(const std::vector<Token>& tokens, const Macros& macros,
                                std::string_view kernel) {
  LaunchBounds bounds;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text;
    if (tokens[at].in_directive || (macros.traits_of(word) & sets_bounds) == 0) continue;
    const std::size_t last = text_at(tokens, at + 1) == "(" ? closing_of(tokens, at + 1) : at;
    if (last == tokens.size()) break;
    // A macro may have the kernel's name as an argument, and it may be a whole kernel of its own.
    const bool names_kernel =
        std::any_of(&tokens[at], &tokens[last], [&](const Token& each) { return each.text == kernel; });
    const bool is_whole = (macros.traits_of(word) & stands_alone) != 0;
    if (!names_kernel && (is_whole || !leads_to_kernel(tokens, last + 1, kernel))) continue;
    if (word == "__launch_bounds__") {
      bounds.direct.push_back(word);
    } else {
      bounds.through_macros.emplace_back(word.data(), tokens[last].text.data() + tokens[last].text.size());
    }
  }
  return bounds;
}

}  // namespace kernlink
