// Differentiates a formula by the chain rule. Each new instruction is simplified as it is added, and equal
// instructions are one, so the derivatives share their work with the value and with each other.
//
//     v = exp(x * y)      by x, and by x twice, becomes      d = v * y;  dd = d * y
#include "lower/derivatives.hpp"

#include <algorithm>
#include <cmath>

#include "base/convert.hpp"
#include "base/invariant.hpp"

namespace kernlink::ir {
namespace {

Term number_in(Formula& formula, double value) {
  NumberBytes bytes{};
  encode(nearest(value, formula.type()), formula.type(), bytes.data());
  for (const auto& [index, other] : formula.numbers) {
    if (other == bytes) return {&formula, index};
  }
  const int index = static_cast<int>(formula.kernel.instructions.size());
  formula.kernel.instructions.push_back({Instruction::Kind::number, formula.type()});
  formula.numbers[index] = bytes;
  return {&formula, index};
}

/// The value of an instruction, if it is a number.
std::optional<double> number_at(const Formula& formula, int index) {
  const auto found = formula.numbers.find(index);
  if (found == formula.numbers.end()) return {};
  return std::get<double>(decode(found->second.data(), formula.type()).value());
}

/// `function(a, b)`, or something simpler that equals it.
Term applied(const Operator& function, Term a, Term b = {}) {
  Formula& formula = *a.formula;
  const auto is = [&](const Operator& other) { return &function == &other; };
  if (is(operators::divide)) return a * applied(operators::reciprocal, b);
  if (is(operators::negative)) return -1 * a;

  const std::optional<double> x = number_at(formula, a.index), y = number_at(formula, b.index);
  if (x && y && is(operators::add)) return number_in(formula, *x + *y);
  if (x && y && is(operators::subtract)) return number_in(formula, *x - *y);
  if (x && y && is(operators::multiply)) return number_in(formula, *x * *y);
  if (x && is(operators::reciprocal)) return number_in(formula, 1 / *x);
  if (x && is(operators::exp)) return number_in(formula, std::exp(*x));

  // Sums and products have one order, with a number last, so that `a * b` and `b * a` are one instruction.
  const bool is_out_of_order = x || (!y && a.index < b.index);
  if (is_out_of_order && (is(operators::add) || is(operators::multiply))) return applied(function, b, a);
  if (y == 0.0 && (is(operators::add) || is(operators::subtract))) return a;
  if (y == 0.0 && is(operators::multiply)) return b;
  if (y == 1.0 && is(operators::multiply)) return a;
  return {&formula, formula.kernel.add(
                        {Instruction::Kind::apply, formula.type(), {a.index, b.index, none}, &function})};
}

constexpr auto chain_rules = std::to_array<ChainRule>(
    {{&operators::add, [](const Call& c) { return c.da + c.db; }},
     {&operators::subtract, [](const Call& c) { return c.da - c.db; }},
     {&operators::negative, [](const Call& c) { return -1 * c.da; }},
     {&operators::multiply, [](const Call& c) { return c.da * c.b + c.a * c.db; }},
     {&operators::divide,
      [](const Call& c) { return applied(operators::divide, c.da - c.result * c.db, c.b); }},
     {&operators::reciprocal, [](const Call& c) { return -1 * (c.da * c.result) * c.result; }},
     {&operators::exp, [](const Call& c) { return c.result * c.da; }},
     {&operators::log, [](const Call& c) { return applied(operators::divide, c.da, c.a); }}});

struct Differentiator {
  Formula& formula;
  std::vector<ChainRule> rules;
  /// The derivatives so far, by instruction and variable.
  std::map<std::pair<int, int>, Term> done = {};

  Term derivative(int index, int variable) {
    if (index == none || formula.numbers.contains(index)) return number_in(formula, 0);
    if (const auto found = done.find({index, variable}); found != done.end()) return found->second;
    const Instruction instruction = formula.kernel.instructions[index];
    if (instruction.kind == Instruction::Kind::load)
      return number_in(formula, formula.variables[instruction.immediate] == variable ? 1 : 0);

    const auto rule = std::ranges::find(rules, instruction.function, &ChainRule::function);
    invariant(rule != rules.end(), "each function that is differentiated has a chain rule");
    const int a = instruction.inputs[0], b = instruction.inputs[1];
    const Call call{
        {&formula, index}, {&formula, a}, {&formula, b}, derivative(a, variable), derivative(b, variable)};
    return done[{index, variable}] = rule->derivative(call);
  }
};

/// Copies the instructions that a value needs, each just before its first use, so that few are alive at once.
struct Simplifier {
  const Formula from;
  Formula& to;
  const std::map<int, double>& known;
  std::map<int, Term> done = {};

  Term copy(int index) {
    if (index == none) return {};
    if (const auto found = done.find(index); found != done.end()) return found->second;
    if (const auto number = number_at(from, index)) return number_in(to, *number);
    const Instruction& instruction = from.kernel.instructions[index];
    if (instruction.kind == Instruction::Kind::load) {
      const auto value = known.find(from.variables[instruction.immediate]);
      return value != known.end() ? number_in(to, value->second) : Term{&to, to.kernel.add(instruction)};
    }
    invariant(instruction.function != nullptr && instruction.function->arity <= 2,
              "a formula that is simplified has only functions of one or two operands");
    const Term a = copy(instruction.inputs[0]), b = copy(instruction.inputs[1]);
    return done[index] = applied(*instruction.function, a, b);
  }
};

}  // namespace

Term operator+(Term a, Term b) { return applied(operators::add, a, b); }
Term operator-(Term a, Term b) { return applied(operators::subtract, a, b); }
Term operator*(Term a, Term b) { return applied(operators::multiply, a, b); }
Term operator*(double a, Term b) { return number_in(*b.formula, a) * b; }
Term exp(Term a) { return applied(operators::exp, a); }

Formula derivatives_of(Formula formula, std::span<const std::vector<int>> lists,
                       std::span<const ChainRule> own_rules) {
  Differentiator pass{formula, {own_rules.begin(), own_rules.end()}};
  pass.rules.insert(pass.rules.end(), chain_rules.begin(), chain_rules.end());
  SmallVector<Output, 2> outputs;
  for (const std::vector<int>& variables : lists) {
    Output output = formula.kernel.outputs[0];
    for (const int variable : variables) output.value = pass.derivative(output.value, variable).index;
    outputs.push_back(output);
  }
  formula.kernel.outputs = std::move(outputs);
  return formula;
}

Formula simplified(Formula formula, const std::map<int, double>& known) {
  // A factor is copied before the other is seen to be 0. The second round drops such factors.
  for (int round = 0; round < 2; ++round) {
    Simplifier pass{.from = formula, .to = formula, .known = known};
    formula.kernel.instructions.clear();
    formula.numbers.clear();
    for (Output& output : formula.kernel.outputs) output.value = pass.copy(output.value).index;
  }
  return formula;
}

}  // namespace kernlink::ir
