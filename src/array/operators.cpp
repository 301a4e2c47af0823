#include "graph/operators.hpp"

#include <algorithm>

#include "array/apply.hpp"
#include "base/error.hpp"

namespace kernlink {

#define KERNLINK_UNARY(name, ...)                       \
  Array name(const Array& a) {                          \
    const Operand operand(a);                           \
    return apply_operator(operators::name, {&operand}); \
  }
#define KERNLINK_BINARY(name, ...) \
  Array name(const Operand& a, const Operand& b) { return apply_operator(operators::name, {&a, &b}); }
#define KERNLINK_TERNARY(name, ...)                                  \
  Array name(const Operand& a, const Operand& b, const Operand& c) { \
    return apply_operator(operators::name, {&a, &b, &c});            \
  }
#include "kernlink/functions.def"

namespace {

#define KERNLINK_UNARY(name, ...) &operators::name,
#define KERNLINK_BINARY KERNLINK_UNARY
#define KERNLINK_TERNARY KERNLINK_UNARY
constexpr std::array table{
#include "kernlink/functions.def"
};

}  // namespace

const Operator* find_operator(std::string_view name) {
  const auto* found = std::ranges::find(table, name, &Operator::name);
  return found != table.end() ? *found : nullptr;
}

std::span<const detail::Function> detail::functions() {
  static constexpr auto all = [] {
    std::array<Function, table.size()> copies{};
    std::ranges::transform(table, copies.begin(), [](const Function* row) { return *row; });
    return copies;
  }();
  return all;
}

Array detail::call(std::string_view name, std::span<const Operand> operands) {
  const Operator* function = find_operator(name);
  if (function == nullptr) fail("there is no element-wise function `{}`", name);
  if (std::ssize(operands) != function->arity) {
    fail("{} takes {} operand{}, not {}", name, function->arity, function->arity == 1 ? "" : "s",
         operands.size());
  }
  Operands pointers{};
  std::ranges::transform(operands, pointers.begin(), [](const Operand& operand) { return &operand; });
  return apply_operator(*function, pointers);
}

}  // namespace kernlink
