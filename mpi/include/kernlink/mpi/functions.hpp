#pragma once

#include "kernlink/functions.hpp"
#include "kernlink/mpi/split_array.hpp"

// The element-wise functions, on each rank's own rows. They are lazy, and wait for no other rank. They throw
// ArgumentError for operands that are split in different ways.
#pragma GCC visibility push(default)
namespace kernlink::mpi {

/// A split array, a number, or an array that every rank has and that broadcasts to the whole.
struct Term {
  Term(SplitArray array) : value(std::move(array)) {}
  template <std::convertible_to<Operand> T>
  Term(const T& whole) : value(Operand(whole)) {}

  std::variant<SplitArray, Operand> value;
};

SplitArray call(std::string_view name, const std::vector<Term>& operands);
SplitArray map(std::string_view formula, const std::vector<std::pair<std::string, Term>>& variables);

#define KERNLINK_UNARY(name, ...) \
  inline SplitArray name(const SplitArray& a) { return call(#name, {a}); }
#define KERNLINK_BINARY(name, ...) \
  inline SplitArray name(const Term& a, const Term& b) { return call(#name, {a, b}); }
#define KERNLINK_TERNARY(name, ...) \
  inline SplitArray name(const Term& a, const Term& b, const Term& c) { return call(#name, {a, b, c}); }
#include "kernlink/functions.def"

/// A split array and any other term, in either order.
template <class A, class B>
concept SplitOperands = (std::is_same_v<A, SplitArray> && std::is_convertible_v<B, Term>) ||
                        (std::is_same_v<B, SplitArray> && std::is_convertible_v<A, Term>);

#define KERNLINK_OPERATOR(symbol, name)                \
  template <class A, class B>                          \
    requires SplitOperands<A, B>                       \
  SplitArray operator symbol(const A& a, const B& b) { \
    return call(#name, {a, b});                        \
  }
KERNLINK_OPERATOR(+, add)
KERNLINK_OPERATOR(-, subtract)
KERNLINK_OPERATOR(*, multiply)
KERNLINK_OPERATOR(/, divide)
KERNLINK_OPERATOR(%, remainder)
KERNLINK_OPERATOR(&, bitwise_and)
KERNLINK_OPERATOR(|, bitwise_or)
KERNLINK_OPERATOR(^, bitwise_xor)
KERNLINK_OPERATOR(<<, bitwise_left_shift)
KERNLINK_OPERATOR(>>, bitwise_right_shift)
KERNLINK_OPERATOR(==, equal)
KERNLINK_OPERATOR(!=, not_equal)
KERNLINK_OPERATOR(<, less)
KERNLINK_OPERATOR(<=, less_equal)
KERNLINK_OPERATOR(>, greater)
KERNLINK_OPERATOR(>=, greater_equal)
KERNLINK_OPERATOR(&&, logical_and)
KERNLINK_OPERATOR(||, logical_or)
#undef KERNLINK_OPERATOR

inline SplitArray operator-(const SplitArray& a) { return negative(a); }
inline SplitArray operator~(const SplitArray& a) { return bitwise_invert(a); }
inline SplitArray operator!(const SplitArray& a) { return logical_not(a); }

}  // namespace kernlink::mpi
#pragma GCC visibility pop
