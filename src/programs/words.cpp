#include "programs/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "base/text.hpp"
#include "base/tokens.hpp"

namespace kernlink::programs {

Words::Words(std::string_view source) {
  const std::vector<Token> tokens = tokenize(source);
  bool in_system = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens[at].in_directive) {
      words_.push_back(tokens[at].text);
      is_system_.push_back(in_system);
      continue;
    }
    // A line marker is `# LINE "FILE" FLAGS`, where the flag 3 is for a system's header.
    const std::size_t first = at;
    while (at + 1 < tokens.size() && tokens[at].text != "\n") ++at;
    if (at < first + 3 || !is_digit(tokens[first + 1].text[0])) continue;
    Marker marker{size(), tokens[at].text.data() + 1, "", leading_number(tokens[first + 1].text, 0)};
    std::istringstream(std::string(tokens[first + 2].text)) >> std::quoted(marker.file);
    in_system =
        std::any_of(&tokens[first + 3], &tokens[at], [](const Token& flag) { return flag.text == "3"; });
    if (!in_system && !marker.file.starts_with('<')) users_files_.insert(marker.file);
    markers_.push_back(std::move(marker));
  }
  pair_brackets();
}

void Words::pair_brackets() {
  partners_.assign(size(), size());
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < size(); ++at) {
    const char mark = words_[at][0];
    if (mark == '(' || mark == '[' || mark == '{') open.push_back(at);
    if ((mark == ')' || mark == ']' || mark == '}') && !open.empty()) {
      partners_[partners_[at] = open.back()] = at;
      open.pop_back();
    }
  }
}

bool Words::spells(std::size_t at, std::string_view marks) const {
  return std::ranges::all_of(marks,
                             [&](const char& mark) { return (*this)[at++] == std::string_view(&mark, 1); });
}

std::string Words::line(std::size_t first, std::size_t end) const {
  std::string text;
  for (std::size_t at = first; at < std::min(end, size()); ++at) {
    if (at > first && words_[at - 1].end() != words_[at].begin()) text += ' ';
    text += words_[at];
  }
  return text;
}

std::string Words::place(std::size_t at) const {
  const auto next = std::ranges::upper_bound(markers_, at, {}, &Marker::word);
  if (next == markers_.begin()) return {};
  return fmt::format("{}:{}", next[-1].file,
                     next[-1].line + std::count(next[-1].start, words_[at].data(), '\n'));
}

std::size_t Words::after(std::size_t at) const {
  if (among((*this)[at], "( [ {")) return std::min(partner(at) + 1, size());
  const auto opens_list = [&](std::size_t each) {
    return (*this)[each] == "<" && is_identifier((*this)[each - 1]) && !among((*this)[each + 1], "< =");
  };
  if (!opens_list(at)) return at + 1;
  int depth = 0;
  for (std::size_t each = at; each < size() && !among(words_[each], "; ) ] }"); ++each) {
    if (among(words_[each], "( [ {")) each = std::min(partner(each), size() - 1);
    depth += int{opens_list(each)} - int{words_[each] == ">" && words_[each - 1] != "-"};
    if (depth == 0) return each + 1;
  }
  // It was a comparison.
  return at + 1;
}

}  // namespace kernlink::programs
