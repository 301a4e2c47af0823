#pragma once

#include <span>

#include "kernlink/finance.hpp"

// What the Python package and `kernlink price` need beyond finance.hpp. It may change in any release.
#pragma GCC visibility push(default)
namespace kernlink::detail {

struct NamedTerm {
  std::string_view name;
  Operand finance::Terms::* member;
};
/// Those that are numbers.
std::span<const NamedTerm> named_terms();

struct BadTerm {
  /// The row-major position of its element.
  std::int64_t element;
  std::string_view term;
  /// What follows the term's name, such as "is missing".
  std::string problem;
};
/// `finance::price`, but an element with a bad term gives NaN and an entry in `bad`.
finance::Prices price_what_can_be(const finance::Names& contract, const finance::Names& type,
                                  const finance::Terms& terms, std::vector<BadTerm>& bad);

}  // namespace kernlink::detail
#pragma GCC visibility pop
