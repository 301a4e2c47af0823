#pragma once

#include <functional>

#include "kernlink/functions.hpp"

// The language of formulas, which `map`, `fold`, payoffs and `kernlink eval` share. This header may change in
// any release.
#pragma GCC visibility push(default)
namespace kernlink::detail {

/// One step of a formula in postfix order: it replaces the last `inputs` values on a stack with its own
/// value.
struct FormulaStep {
  enum class Kind {
    number,
    /// `name` is the text between the quotes.
    text,
    /// Python's `None`, or a bound that a slice leaves out.
    none,
    /// `name` is a variable or a constant.
    name,
    /// An operator. `name` is its function for `apply_function`.
    operation,
    /// `name` is a function. A method's first input is its object, and the last inputs have the `keywords`.
    call,
    property,
    list,
    /// The first input is indexed by the others.
    index,
    /// The inputs are the start, the stop and the step.
    slice,
    ellipsis
  };

  Kind kind;
  /// Its offset in the formula's text.
  std::size_t at;
  std::string name = {};
  std::size_t inputs = 0;
  std::vector<std::string> keywords = {};
  Scalar number = 0;
  /// Whether it was written as `min(a, b)` or `max(a, b)`, which NumPy reads as a reduction over the axis
  /// `b`.
  bool may_be_reduction = false;
};

/// What is wrong with a formula, and the offset of that in its text.
struct FormulaError : ArgumentError {
  FormulaError(const std::string& problem, std::size_t at) : ArgumentError(problem), at(at) {}
  std::size_t at;
};

/// Tells whether `area.member(...)` calls a function of that whole name, rather than a method of `area`.
using IsQualifiedName = std::function<bool(std::string_view area, std::string_view member)>;
/// Throws FormulaError.
std::vector<FormulaStep> parse_formula(std::string_view text, const IsQualifiedName& is_qualified = {});

std::optional<Scalar> formula_constant(std::string_view name);
/// Applies an operator or an element-wise function. Numbers alone give a number. Throws ArgumentError.
Operand apply_function(std::string_view name, const std::vector<Operand>& operands);

}  // namespace kernlink::detail
#pragma GCC visibility pop
