#pragma once

#include "lower/scalar_code.hpp"

// Passes over a formula whose values all have one type, float32 or float64.
namespace kernlink::ir {

/// An instruction of a formula that a pass is writing. Arithmetic on terms adds instructions to that formula.
struct Term {
  Formula* formula = nullptr;
  int index = none;
};
Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator*(double a, Term b);
Term exp(Term a);

/// `result = function(a, b)`, and the derivatives of its operands.
struct Call {
  Term result, a, b, da, db;
};
/// The chain rule for one function of one or two operands.
struct ChainRule {
  const Operator* function;
  Term (*derivative)(const Call&);
};

/// A formula with one output for each list of variables: the derivative of `formula` by each of them in turn.
/// `own_rules` are for the caller's own functions. It leaves unused instructions, which `simplified` drops.
Formula derivatives_of(Formula formula, std::span<const std::vector<int>> lists,
                       std::span<const ChainRule> own_rules = {});

/// `formula` with numbers in place of the `known` variables, and with less arithmetic. It follows algebra, so
/// bits may change: `0 * x` is 0 even for an infinite x, and `a / b` is `a * (1 / b)`, which others can
/// share.
Formula simplified(Formula formula, const std::map<int, double>& known = {});

}  // namespace kernlink::ir
