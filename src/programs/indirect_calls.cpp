#include "programs/indirect_calls.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernlink::programs {

bool may_call_indirectly(const Words& words) {
  std::set<std::string_view> functions, variables, named_alone;
  std::size_t statement = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words.is_system(at)) continue;
    const std::string_view word = words[at], before = words[at - 1];
    if (word == ":" && among(before, "public protected private")) statement = at + 1;
    if (among(word, "{ } ;")) statement = at + 1;
    if (word == "__device__") {
      for (std::size_t each = statement; each < words.size() && !among(words[each], "{ ;");
           each = words.after(each)) {
        if (among(words[each], "virtual override")) return true;
        // Of a template that is named with its arguments, only the name is compared.
        if (each > at && words[each + 1] == "(") functions.insert(words[each]);
      }
    }
    if (!is_identifier(word)) continue;
    const std::size_t next = words[at + 1] == "<" ? words.after(at + 1) : at + 1;
    if (!among(words[next], "; , ) } : =")) continue;
    const bool follows_type = is_identifier(before) ? before != "return" : among(before, "* >");
    if (follows_type || words[next] == "=") {
      variables.insert(word);
    } else if (among(before, "= & , ( ) { ? : return") && !words.spells(next, "::")) {
      named_alone.insert(word);
    }
  }
  return std::ranges::any_of(functions, [&](std::string_view name) {
    return named_alone.contains(name) && !variables.contains(name);
  });
}

}  // namespace kernlink::programs
