#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernlink/array.hpp"

// Element-wise functions broadcast and promote as NumPy 2 does, and are lazy: a chain of them runs as one
// kernel when its values are needed, with the results of running each at once. They throw ArgumentError for
// shapes that do not broadcast, a type that they do not take, a number that does not fit, or arrays on two
// devices.
#pragma GCC visibility push(default)
namespace kernlink {

#define KERNLINK_UNARY(name, ...) Array name(const Array& a);
#define KERNLINK_BINARY(name, ...) Array name(const Operand& a, const Operand& b);
#define KERNLINK_TERNARY(name, ...) Array name(const Operand& a, const Operand& b, const Operand& c);
#include "kernlink/functions.def"

namespace detail {
/// An element-wise function, for callers that choose one at run time.
struct Function {
  std::string_view name;
  int arity;
  std::string_view description;
};
std::span<const Function> functions();
/// NumPy's other names for them, each with the usual one.
std::span<const std::pair<std::string_view, std::string_view>> function_synonyms();
/// Calls the function with that name. Throws ArgumentError if there is none.
Array call(std::string_view name, std::span<const Operand> operands);
/// `target = name(target, other)` in place. Throws ArgumentError if the result is of a higher kind than
/// `target`, such as a float for an integer, or of a larger shape.
void update(const Array& target, std::string_view name, const Operand& other);

/// An array and an array or a number, in either order.
template <class A, class B>
concept ArrayOperands = (std::is_same_v<A, Array> && std::is_convertible_v<B, Operand>) ||
                        (std::is_same_v<B, Array> && std::is_convertible_v<A, Operand>);
}  // namespace detail

#define KERNLINK_INFIX(symbol, name)              \
  template <class A, class B>                     \
    requires detail::ArrayOperands<A, B>          \
  Array operator symbol(const A& a, const B& b) { \
    return name(a, b);                            \
  }
#define KERNLINK_ASSIGNABLE(symbol, name)                                      \
  KERNLINK_INFIX(symbol, name)                                                 \
  inline const Array& operator symbol##=(const Array & a, const Operand & b) { \
    detail::update(a, #name, b);                                               \
    return a;                                                                  \
  }
#define KERNLINK_PREFIX(symbol, name) \
  inline Array operator symbol(const Array& a) { return name(a); }
#include "kernlink/operators.def"

/// A formula as text, such as `map("a * exp(-b)", {{"a", x}, {"b", y}})`. It has the operators of C and of
/// Python, the functions above, and `pi`, `e`, `inf` and `nan`, and it means what the same calls would. Where
/// the two languages would group it differently, it needs parentheses.
Array map(std::string_view formula, const std::vector<std::pair<std::string, Operand>>& variables);

/// The kernels that computing `array` now would take: what each reads and writes, and why it is apart from
/// the one before. Arrays are named by their `info().id`. It runs nothing.
std::string explain(const Array& array);

/// The kernel that would store `array` on its device, in that device's language.
std::string kernel_source(const Array& array);

}  // namespace kernlink
#pragma GCC visibility pop
