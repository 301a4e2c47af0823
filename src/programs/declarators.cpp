#include "programs/declarators.hpp"

#include <utility>

#include "base/text.hpp"

namespace kernlink::programs {
namespace {

constexpr std::string_view qualifiers =
    "const volatile static extern inline constexpr register typename struct class union enum template "
    "__restrict "
    "__restrict__ __extension__ __device__ __host__ __constant__ __managed__ __shared__ __grid_constant__ "
    "__forceinline__ __noinline__ __inline__ __inline";
constexpr std::string_view built_in_types =
    "void bool char short int long float double signed unsigned auto wchar_t char16_t char32_t __int128";

/// Reads from `first` to a comma, a semicolon, an initializer or `limit`.
Declarator declarator_at(const Words& words, std::size_t first, std::size_t limit, bool has_type) {
  Declarator it{first, first, limit};
  bool in_class_head = false;
  for (std::size_t& at = it.end; at < limit && !among(words[at], ", ; ="); at = words.after(at)) {
    const std::string_view word = words[at];
    in_class_head = in_class_head || among(word, "struct class union enum");
    if (word == "{" && !(std::exchange(in_class_head, false) && !it.has_name)) break;
    it.is_pack = it.is_pack || words.spells(at, "...");
    if (is_attribute(word)) {
      has_type = has_type || among(word, "decltype typeof __typeof__");
      ++at;
    } else if (word == "operator" ||
               (word == "(" && it.has_name && words[at + 1].find_first_of("0123456789") != 0)) {
      it.is_function = word == "operator" || words[at - 1] != ")";
      if (it.is_function) break;
    } else if (word == "(" && among(words[at + 1], "* &")) {
      const Declarator inner = declarator_at(words, at + 1, words.partner(at), true);
      it.name = inner.name, it.has_name = inner.has_name;
    } else if (word == "[") {
      it.name = std::min(it.name, at);
    } else if (word == "{" || among(word, built_in_types)) {
      has_type = true;
    } else if (is_identifier(word) && !among(word, qualifiers)) {
      const bool is_scoped = words.spells(at + 1, "::") || words.spells(at - 2, "::");
      if (has_type && !is_scoped && !it.has_name) it.name = at, it.has_name = true;
      it.is_function = is_scoped && words[at + 1] == "(" && !among(words[at + 2], "* &");
      if (it.is_function) break;
      has_type = true;
    }
  }
  it.name = std::min(it.name, it.end);
  it.has_initializer = among(words[it.end], "= {");
  return it;
}

std::vector<Declarator> list_at(const Words& words, std::size_t at, std::size_t limit, bool share_a_type) {
  std::vector<Declarator> all;
  for (; at < limit && words[at - 1] != (all.empty() ? "\n" : ";"); ++at) {
    all.push_back(declarator_at(words, at, limit, share_a_type && !all.empty()));
    if (share_a_type && all.back().is_function) break;
    for (at = all.back().end; at < limit && !among(words[at], ", ;");) at = words.after(at);
    // A parameter of a function's type has its own parameters after its name.
    if (all.back().is_function) all.back().end = at;
  }
  return all;
}

}  // namespace

bool is_attribute(std::string_view word) {
  return among(
      word,
      "__attribute__ __launch_bounds__ __maxnreg__ __cluster_dims__ __align__ __builtin_align__ alignas "
      "__declspec decltype __typeof__ typeof noexcept throw asm __asm__");
}

std::vector<Declarator> parameters_of(const Words& words, std::size_t opening) {
  if (words[opening + 1] == "void" && words[opening + 2] == ")") return {};
  return list_at(words, opening + 1, words.partner(opening), false);
}

std::vector<Declarator> declarators_of(const Words& words, std::size_t first) {
  return list_at(words, first, words.size(), true);
}

}  // namespace kernlink::programs
