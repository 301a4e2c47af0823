#include "array/formula.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators.hpp"
#include "kernlink/create.hpp"
#include "kernlink/detail/formula.hpp"

// What the steps of a formula mean. They call the element-wise functions, so no text reaches a compiler.
namespace kernlink {
namespace {

using Variables = std::vector<std::pair<std::string, Operand>>;

/// Does on the host the arithmetic in which integers could wrap, as a kernel's do and Python's do not.
std::optional<Scalar> integer_arithmetic(std::string_view name, const std::vector<Operand>& operands) {
  // A long double holds every integer of 64 bits exactly.
  std::vector<long double> values;
  for (const Operand& operand : operands) {
    const Scalar::Value& value = operand.scalar()->value();
    if (const auto* truth = std::get_if<bool>(&value)) values.push_back(*truth);
    if (const auto* whole = std::get_if<std::int64_t>(&value)) values.push_back(*whole);
    if (const auto* large = std::get_if<std::uint64_t>(&value)) values.push_back(*large);
  }
  if (values.size() != operands.size()) return {};
  std::optional<long double> result;
  if (values.size() == 1 && name == "negative") result = -values[0];
  if (values.size() == 2) {
    if (name == "add") result = values[0] + values[1];
    if (name == "subtract") result = values[0] - values[1];
    if (name == "multiply") result = values[0] * values[1];
    if (name == "bitwise_left_shift" && values[1] >= 0)
      result = values[0] * std::exp2(std::min(values[1], 64.0L));
    if (name == "pow") result = std::pow(values[0], values[1]);
    if (name == "pow" && values[1] < 0) return static_cast<double>(*result);
  }
  if (!result) return {};
  if (*result < INT64_MIN || *result > UINT64_MAX)
    fail("this integer does not fit 64 bits; make it a float, as in 2.0 ** 70");
  if (*result < 0) return static_cast<std::int64_t>(*result);
  return static_cast<std::uint64_t>(*result);
}

Operand value_of_step(const detail::FormulaStep& step, const std::vector<Operand>& inputs,
                      const Variables& variables) {
  using Kind = detail::FormulaStep::Kind;
  if (step.kind == Kind::number) return step.number;
  if (step.kind == Kind::name) {
    const auto variable = std::ranges::find(variables, step.name, &Variables::value_type::first);
    if (variable != variables.end()) return variable->second;
    if (const auto constant = detail::formula_constant(step.name)) return *constant;
    std::vector<std::string> names;
    for (const auto& [name, value] : variables) names.push_back(name);
    fail("`{}` is not one of the variables ({})", step.name, join(names, ", "));
  }
  if (step.kind == Kind::call && among(step.name, "min max") && inputs.size() != 2)
    fail("{} takes 2 operands where it works element by element, not {}", step.name, inputs.size());
  if (step.kind == Kind::call && find_operator(step.name) == nullptr)
    fail("there is no function `{}` that works element by element", step.name);
  if (!step.keywords.empty()) fail("the operands of `{}` have no names", step.name);
  if (step.kind == Kind::property && !among(step.name, "real imag"))
    fail("there is no property `{}` that works element by element", step.name);
  if (step.kind != Kind::operation && step.kind != Kind::call && step.kind != Kind::property)
    fail("a formula works element by element, and so has no lists, indices, text or None");
  return detail::apply_function(step.name, inputs);
}

Operand value_of_formula(std::string_view formula, const Variables& variables) {
  std::vector<Operand> stack;
  for (const detail::FormulaStep& step : detail::parse_formula(formula)) {
    const std::vector<Operand> inputs(stack.end() - step.inputs, stack.end());
    stack.erase(stack.end() - step.inputs, stack.end());
    try {
      stack.push_back(value_of_step(step, inputs, variables));
    } catch (const ArgumentError& error) {
      throw detail::FormulaError(error.what(), step.at);
    }
  }
  return stack.back();
}

}  // namespace

std::optional<Scalar> detail::formula_constant(std::string_view name) {
  if (among(name, "pi M_PI")) return std::numbers::pi;
  if (among(name, "e M_E")) return std::numbers::e;
  if (among(name, "inf INFINITY")) return INFINITY;
  if (among(name, "nan NAN")) return NAN;
  if (among(name, "true True")) return true;
  if (among(name, "false False")) return false;
  return {};
}

Operand detail::apply_function(std::string_view name, const std::vector<Operand>& operands) {
  // Python's `and` and `or` give one of their operands, where C's `&&` and `||` give true or false.
  if (name == "and") return apply_function("where", {operands[0], operands[1], operands[0]});
  if (name == "or") return apply_function("where", {operands[0], operands[0], operands[1]});
  if (name == "if") return apply_function("where", {operands[1], operands[0], operands[2]});
  if (std::ranges::any_of(operands, &Operand::array)) return call(name, operands);

  // A number, unlike an array with no axes, takes the type of the array that it meets.
  if (const auto exact = integer_arithmetic(name, operands)) return *exact;
  // A sign, as in a list of weights, needs no kernel.
  if (name == "negative" && operands.size() == 1 && operands[0].scalar()->dtype() == float64)
    return -std::get<double>(operands[0].scalar()->value());
  return call(name, operands).item();
}

Array map(std::string_view formula, const Variables& variables) {
  for (auto variable = variables.begin(); variable != variables.end(); ++variable) {
    if (!is_identifier(variable->first))
      fail("map: `{}` is not a name that a formula can use", variable->first);
    if (std::ranges::find(variables.begin(), variable, variable->first, &Variables::value_type::first) !=
        variable) {
      fail("map: the variable `{}` is given twice", variable->first);
    }
  }
  return formula_result("map", formula, variables);
}

Array formula_result(std::string_view operation, std::string_view formula, const Variables& variables) {
  const OneStatement statement;
  try {
    const Operand result = value_of_formula(formula, variables);
    if (result.array() == nullptr)
      return statement.finish(
          constant_array(*result.scalar(), supported_type(result.scalar()->dtype(), nullptr), {}, nullptr));
    // A formula that is one variable still gives a new array.
    return statement.finish(result.array()->astype(result.array()->dtype()));
  } catch (const detail::FormulaError& error) {
    // The place belongs with the problem, before any advice.
    const std::string_view message = error.what();
    const std::size_t advice = std::min(message.find("; "), message.size());
    fail("{}: {} at column {} of `{}`{}", operation, message.substr(0, advice), error.at + 1,
         formula.substr(0, 200), message.substr(advice));
  }
}

}  // namespace kernlink
