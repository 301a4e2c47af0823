#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/tokens.hpp"

namespace kernlink {

/// What a word, or a macro through all that it expands to, tells of the declaration that it stands in.
enum Trait : unsigned {
  /// `__device__`, `__shared__` and the like.
  on_device = 1,
  on_host = 2,
  is_constant = 8,
  makes_type = 16,
  /// The macro ends a declaration itself.
  stands_alone = 32,
  sets_bounds = 64
};

/// Every definition in a program's files, whichever of them its conditions choose.
class Macros {
 public:
  void add(const std::vector<Token>& tokens);
  /// Call it once all are added.
  void settle();

  bool has(std::string_view name) const { return bodies_.contains(name); }
  std::span<const std::string_view> words_of(std::string_view name) const;
  unsigned traits_of(std::string_view word) const;

 private:
  std::unordered_map<std::string_view, std::vector<std::string_view>> bodies_;
  std::unordered_map<std::string_view, unsigned> traits_;
};

}  // namespace kernlink
