#include "graph/operators.hpp"

#include <algorithm>
#include <unordered_map>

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
  using Names = std::unordered_map<std::string_view, const Operator*>;
  static const Names* const by_name = [] {
    auto* names = new Names;
    for (const Operator* function : table) names->emplace(function->name, function);
    return names;
  }();
  const auto found = by_name->find(name);
  return found != by_name->end() ? found->second : nullptr;
}

std::span<const detail::Function> detail::functions() {
  static constexpr auto all = [] {
    std::array<Function, table.size()> copies{};
    std::ranges::transform(table, copies.begin(), [](const Function* row) { return *row; });
    return copies;
  }();
  return all;
}

std::span<const std::pair<std::string_view, std::string_view>> detail::function_synonyms() {
  static constexpr auto all =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"absolute", "abs"},
                                                                    {"arccos", "acos"},
                                                                    {"arccosh", "acosh"},
                                                                    {"arcsin", "asin"},
                                                                    {"arcsinh", "asinh"},
                                                                    {"arctan", "atan"},
                                                                    {"arctan2", "atan2"},
                                                                    {"arctanh", "atanh"},
                                                                    {"bitwise_not", "bitwise_invert"},
                                                                    {"conjugate", "conj"},
                                                                    {"degrees", "rad2deg"},
                                                                    {"fix", "trunc"},
                                                                    {"invert", "bitwise_invert"},
                                                                    {"left_shift", "bitwise_left_shift"},
                                                                    {"mod", "remainder"},
                                                                    {"power", "pow"},
                                                                    {"radians", "deg2rad"},
                                                                    {"right_shift", "bitwise_right_shift"},
                                                                    {"true_divide", "divide"}});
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
