#pragma once

#include "programs/words.hpp"

// Finds the names in declarations, which needs no knowledge of which names are types.
namespace kernlink::programs {

/// A parameter, or one of the names that a statement declares.
struct Declarator {
  /// Its tokens, less any initializer.
  std::size_t first, end;
  /// Its name, or else the token before which a name would stand.
  std::size_t name;
  bool has_name = false;
  bool is_function = false;
  bool is_pack = false;
  bool has_initializer = false;
};

/// Whether the parentheses after this word hold no parameters.
bool is_attribute(std::string_view word);

/// The parameters between the parenthesis at `opening` and its partner.
std::vector<Declarator> parameters_of(const Words& words, std::size_t opening);
/// What the statement that starts at `first` declares. It stops after a function.
std::vector<Declarator> declarators_of(const Words& words, std::size_t first);

}  // namespace kernlink::programs
