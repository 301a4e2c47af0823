// The passes are pure functions, so these build formulas by hand and evaluate them on the host.
#include "lower/derivatives.hpp"

#include <cmath>
#include <cstring>

#include "support/support.hpp"

namespace {

namespace ir = kl::ir;
namespace operators = kl::operators;
using Lists = std::vector<std::vector<int>>;

constexpr kl::Operator cube{{"cube", 1, {}}, kl::Rule::same, {"", "", "a * a * a", ""}};

/// Variables 0 and 1 are instructions 0 and 1. The formula's value is the last instruction.
class Derivatives : public testing::Test {
 protected:
  static constexpr int x = 0, y = 1;

  Derivatives() {
    for (const int variable : {x, y})
      formula.kernel.add({.kind = ir::Instruction::Kind::load, .type = kl::float64, .immediate = variable});
    formula.kernel.outputs.push_back({{ir::none, {kl::float64}}, x});
  }

  int call(const kl::Operator& function, int a, int b = ir::none) {
    return formula.kernel.outputs[0].value =
               formula.kernel.add({ir::Instruction::Kind::apply, kl::float64, {a, b, ir::none}, &function});
  }

  static void expect_outputs(const kl::Formula& result, std::array<double, 2> at,
                             const std::vector<double>& expected) {
    std::vector<double> values;
    for (const ir::Instruction& instruction : result.kernel.instructions) {
      const auto input = [&](int slot) {
        return instruction.inputs[slot] == ir::none ? 0 : values[instruction.inputs[slot]];
      };
      const double a = input(0), b = input(1);
      const std::map<std::string_view, double> functions{
          {"add", a + b},       {"subtract", a - b},  {"multiply", a * b},
          {"divide", a / b},    {"negative", -a},     {"reciprocal", 1 / a},
          {"exp", std::exp(a)}, {"log", std::log(a)}, {"cube", a * a * a}};
      double value = 0;
      if (instruction.kind == ir::Instruction::Kind::number)
        std::memcpy(&value, result.numbers.at(static_cast<int>(values.size())).data(), sizeof value);
      if (instruction.kind == ir::Instruction::Kind::load) value = at[instruction.immediate];
      if (instruction.kind == ir::Instruction::Kind::apply) value = functions.at(instruction.function->name);
      values.push_back(value);
    }
    std::vector<double> outputs;
    for (const ir::Output& output : result.kernel.outputs) outputs.push_back(values[output.value]);
    EXPECT_THAT(outputs, testing::Pointwise(testing::DoubleNear(1e-13), expected));
  }

  static auto operations(const kl::Formula& result) {
    return std::ranges::count(result.kernel.instructions, ir::Instruction::Kind::apply,
                              &ir::Instruction::kind);
  }

  kl::Formula formula{.variables = {x, y}};
};

TEST_F(Derivatives, ShareTheirWorkWithTheValue) {
  call(operators::exp, call(operators::multiply, x, y));
  const kl::Formula result = ir::simplified(ir::derivatives_of(formula, Lists{{}, {x}, {x, x}}));
  expect_outputs(result, {0.5, 3}, {std::exp(1.5), 3 * std::exp(1.5), 9 * std::exp(1.5)});
  EXPECT_EQ(operations(result), 4);
}

TEST_F(Derivatives, MatchThoseFoundByHand) {
  // log(x + y) - (-x / y), at x = 3 and y = 2.
  call(operators::subtract, call(operators::log, call(operators::add, x, y)),
       call(operators::divide, call(operators::negative, x), y));
  const Lists lists{{x}, {y}, {x, y}, {y, x}, {y, y, y}, {ir::none}};
  const std::vector<double> expected{0.2 + 0.5, 0.2 - 0.75, -0.04 - 0.25, -0.04 - 0.25, 0.016 - 1.125, 0};
  expect_outputs(ir::derivatives_of(formula, lists), {3, 2}, expected);
  expect_outputs(ir::derivatives_of(ir::simplified(formula), lists), {3, 2}, expected);
  const kl::Formula folded = ir::simplified(ir::derivatives_of(formula, lists), {{x, 3}, {y, 2}});
  expect_outputs(folded, {}, expected);
  EXPECT_EQ(operations(folded), 0);
}

TEST_F(Derivatives, NeedARuleForTheCallersOwnFunction) {
  call(cube, call(operators::multiply, x, y));
  const std::array rules{ir::ChainRule{&cube, [](const ir::Call& c) { return 3 * c.a * c.a * c.da; }}};
  expect_outputs(ir::derivatives_of(formula, Lists{{x}, {x, x}}, rules), {1, 2}, {24, 48});
  EXPECT_ERROR(kl::Error, ir::derivatives_of(formula, Lists{{x}}), "has a chain rule");
}

TEST_F(Derivatives, KnownZerosAndOnesLeaveNoArithmetic) {
  call(operators::multiply, call(operators::exp, call(operators::multiply, call(operators::log, x), y)), x);
  const kl::Formula result = ir::simplified(formula, {{y, 0}});
  expect_outputs(result, {7, 0}, {7});
  EXPECT_EQ(operations(result), 0);
}

}  // namespace
