#pragma once

#include <kernlink/detail/operations.hpp>
#include <string>
#include <vector>

#include "errors.hpp"

// Python's expressions, as far as arrays need them.
namespace cli {

struct Syntax {
  enum class Kind {
    literal,
    /// `name` is a variable, a constant or a type.
    name,
    list,
    /// `name` is a function, and the last of `parts` have `keywords`. Operators are calls too.
    call,
    /// `name` is a property of `parts[0]`.
    property,
    /// The rest of `parts` pick from the first.
    index,
    /// `parts` are its start, stop and step.
    slice,
    ellipsis
  };

  Kind kind;
  /// Where it is in the text.
  std::size_t at;
  std::string name = {};
  kl::detail::Value value = {};
  std::vector<Syntax> parts = {};
  std::vector<std::string> keywords = {};
  /// How many levels it has.
  int height = 1;
};

/// Throws ArgumentError, showing the place.
Syntax parse_expression(std::string_view text);

/// `problem`, and then the text with a mark under the place.
std::string pointing_at(std::string_view text, std::size_t at, std::string_view problem);

}  // namespace cli
