#pragma once

#include <array>
#include <string_view>

#include "kernlink/functions.hpp"

namespace kernlink {

/// How a function's types follow from the type that its operands promote to.
enum class Rule {
  same,
  /// Bool becomes int8.
  numeric,
  /// Bool and integers become the narrowest float that holds them.
  inexact,
  /// Bool and integers become float64.
  quotient,
  /// The operands become float64 or complex128.
  widest,
  /// The result is uint8.
  counting,
  /// The result is bool.
  predicate,
  /// The operands become bool.
  logical,
  /// The result for a complex number is a float.
  real_valued,
  /// The result for float32 or float64 is a complex number, which holds two of them.
  paired,
  /// As `same`, but a bound past an integer type's range is held to it.
  bounded,
  /// The first operand becomes bool, and the others promote.
  choice
};

/// A row of kernlink/functions.def.
struct Operator : detail::Function {
  Rule rule;
  std::array<std::string_view, 4> code;
  /// The kernel files with functions that the code calls, parted by spaces.
  std::string_view helpers = {};

  /// Empty if it does not take `type`.
  std::string_view code_for(DType type) const { return code[category(type)]; }

  /// 0 for bool, then integers, floats and complex numbers.
  static int category(DType type) {
    return type.is_complex() ? 3 : type.is_floating() ? 2 : type.is_integer() ? 1 : 0;
  }
};

namespace operators {

#define KERNLINK_ROW(arity, name, rule, description, ...) \
  inline constexpr Operator name{{#name, arity, description}, Rule::rule, {__VA_ARGS__}};
#define KERNLINK_UNARY(...) KERNLINK_ROW(1, __VA_ARGS__)
#define KERNLINK_BINARY(...) KERNLINK_ROW(2, __VA_ARGS__)
#define KERNLINK_TERNARY(...) KERNLINK_ROW(3, __VA_ARGS__)
#include "kernlink/functions.def"
#undef KERNLINK_ROW

}  // namespace operators

/// Null if there is none.
const Operator* find_operator(std::string_view name);

}  // namespace kernlink
