#pragma once

#include <functional>
#include <span>

#include "kernlink/finance.hpp"

// What the Python package, `kernlink price` and `kernlink::mpi` need beyond finance.hpp. It may change in any
// release.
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

/// While it lives, this thread simulates only share `part` of `parts` of the paths, and `add_up` sums each of
/// an array's entries over the shares. All but one of them have 0 there, so the results are those of one
/// device.
struct PathShare {
  PathShare(int part, int parts, std::function<void(std::span<double>)> add_up);
  PathShare(const PathShare&) = delete;
  PathShare& operator=(const PathShare&) = delete;
  ~PathShare();

  static const PathShare* current();

  const int part, parts;
  const std::function<void(std::span<double>)> add_up;
};

}  // namespace kernlink::detail
#pragma GCC visibility pop
