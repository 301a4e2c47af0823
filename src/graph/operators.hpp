#pragma once

#include <array>
#include <string_view>

#include "base/types.hpp"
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
  choice,
  /// A random number from a position and a seed in uint64. It is a float32, a float64 or a uint64.
  drawn32,
  drawn64,
  drawn_integer,
  /// A random float from a key in uint64, and parameters that are floats.
  sampled
};

/// The kernel files that the code of such functions calls.
constexpr std::string_view helpers_for(Rule rule) {
  if (rule == Rule::sampled) return "lower/philox.kl lower/samplers.kl";
  return rule >= Rule::drawn32 ? "lower/philox.kl" : "";
}

/// The type of a function's result, from the type that it computes in.
constexpr DType output_type(Rule rule, DType working) {
  if (rule == Rule::predicate) return bool_;
  if (rule == Rule::drawn32 || rule == Rule::drawn64) return rule == Rule::drawn32 ? float32 : float64;
  if (rule == Rule::counting) return uint8.vector(working.width());
  if (rule == Rule::paired) return working == float32 ? complex64 : complex128;
  if (rule == Rule::real_valued) return real_type_of(working);
  return working;
}

/// A row of kernlink/functions.def or of all_functions.def, or a function for formulas alone.
struct Operator : detail::Function {
  static constexpr int not_in_table = -1;

  Rule rule;
  std::array<std::string_view, 4> code;
  /// The kernel files with functions that the code calls, parted by spaces.
  std::string_view helpers = {};
  /// Its place in `operators::all`.
  int row = not_in_table;

  /// As how many instructions it counts in a kernel. A random draw is long, and the time to compile many of
  /// them grows faster than their number.
  constexpr int length() const { return rule >= Rule::drawn32 ? 100 : 1; }

  /// Empty if it does not take `type`.
  constexpr std::string_view code_for(DType type) const { return code[category(type)]; }

  /// 0 for bool, then integers, floats and complex numbers.
  static constexpr int category(DType type) {
    return type.is_complex() ? 3 : type.is_floating() ? 2 : type.is_integer() ? 1 : 0;
  }
};

/// Bool, unsigned, signed, floating and complex, in that order.
constexpr int kind_rank(DType type) {
  return 2 * Operator::category(type) + (type.is_signed_integer() ? 1 : 0);
}

namespace operators {

#define KERNLINK_ROW(arity, name, ...) name##_row,
enum Row {
#include "graph/all_functions.def"
};

#define KERNLINK_ROW(arity, name, rule, description, ...) \
  inline constexpr Operator name{                         \
      {#name, arity, description}, Rule::rule, {__VA_ARGS__}, helpers_for(Rule::rule), name##_row};
#include "graph/all_functions.def"

#define KERNLINK_ROW(arity, name, ...) &name,
inline constexpr std::array all{
#include "graph/all_functions.def"
};

}  // namespace operators

/// Null if there is none.
const Operator* find_operator(std::string_view name);

}  // namespace kernlink
