#include "compile/macros.hpp"

namespace kernlink {

void Macros::add(const std::vector<Token>& tokens) {
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at].text != "define" || tokens[at - 1].text != "#") continue;
    const std::string_view name = tokens[++at].text;
    std::vector<std::string_view>& body = bodies_[name];
    while (at + 1 < tokens.size() && tokens[at + 1].text != "\n") body.push_back(tokens[++at].text);
    if (among(tokens[at].text, "; { }")) traits_[name] |= stands_alone;
  }
}

void Macros::settle() {
  for (const auto& [words, trait] :
       {std::pair("__global__ __device__ __constant__ __shared__ __managed__", on_device),
        {"__host__", on_host},
        {"__launch_bounds__", sets_bounds},
        {"constexpr consteval", is_constant},
        {"typedef using struct class union enum namespace", makes_type}}) {
    for (const std::string_view word : split(words, ' ')) traits_[word] |= trait;
  }
  std::unordered_map<std::string_view, std::vector<std::string_view>> users;
  for (const auto& [name, body] : bodies_) {
    for (const std::string_view word : body) users[word].push_back(name);
  }
  std::vector<std::string_view> changed;
  changed.reserve(traits_.size());
  for (const auto& [word, traits] : traits_) changed.push_back(word);
  while (!changed.empty()) {
    const std::string_view word = changed.back();
    changed.pop_back();
    for (const std::string_view user : users[word]) {
      const unsigned before = traits_[user];
      traits_[user] = before | traits_of(word);
      if (traits_[user] != before) changed.push_back(user);
    }
  }
}

std::span<const std::string_view> Macros::words_of(std::string_view name) const {
  const auto found = bodies_.find(name);
  return found == bodies_.end() ? std::span<const std::string_view>() : found->second;
}

unsigned Macros::traits_of(std::string_view word) const {
  const auto found = traits_.find(word);
  return found == traits_.end() ? 0 : found->second;
}

}  // namespace kernlink
