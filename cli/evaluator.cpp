#include "evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <kernlink/kernlink.hpp>
#include <numbers>

namespace cli {
namespace {

using kl::detail::Operation;
using Datum = kl::detail::Value;
using Node = Syntax::Kind;

const Operation* find_operation(std::string_view name) {
  const auto all = kl::detail::operations();
  const auto found = std::ranges::find(all, name, &Operation::name);
  return found != all.end() ? &*found : nullptr;
}

/// Python's constants, and the names of types.
std::optional<Datum> constant_named(const std::string& name) {
  const Variables constants{
      {"None", {}},           {"True", true},    {"False", false}, {"pi", std::numbers::pi},
      {"e", std::numbers::e}, {"inf", INFINITY}, {"nan", NAN}};
  if (constants.contains(name)) return constants.at(name);
  try {
    return kl::DType(name).name() == name ? std::optional(name) : std::nullopt;
  } catch (const kl::ArgumentError&) {
    return {};
  }
}

void check_call(const Syntax& node) {
  if (const Operation* operation = find_operation(node.name))
    return static_cast<void>(operation->match(node.parts.size(), node.keywords));
  const auto all = kl::functions();
  const auto function = std::ranges::find(all, node.name, &kl::Function::name);
  if (function == all.end()) {
    wrong_usage("there is no function `{}`; {}", node.name,
                find_operation("image." + node.name) != nullptr
                    ? fmt::format("there is `image.{}`", node.name)
                    : "`kernlink eval --list` shows them");
  }
  if (std::ssize(node.parts) != function->arity || !node.keywords.empty()) {
    wrong_usage("{} takes {} argument{}, with no names", node.name, function->arity,
                function->arity == 1 ? "" : "s");
  }
}

kl::Operand operand_of(const Datum& value) {
  if (const auto* array = std::get_if<kl::Array>(&value)) return *array;
  if (const auto* number = std::get_if<kl::Scalar>(&value)) return *number;
  const auto* text = std::get_if<std::string>(&value);
  wrong_usage("an array or a number is needed, not {}",
              text != nullptr ? fmt::format("'{}'", *text) : "None");
}

kl::Array array_in(const Datum& value) {
  const kl::Operand operand = operand_of(value);
  if (operand.array() != nullptr) return *operand.array();
  return std::visit([]<class T>(T number) { return kl::load({&number, kl::dtype_of<T>, {}}); },
                    operand.scalar()->value());
}

Datum call_of(const Syntax& node, std::vector<Datum> given) {
  if (node.name == "reshape" && given.size() > 2 && node.keywords.empty())
    wrong_usage("reshape takes its shape as one tuple");
  if (const Operation* operation = find_operation(node.name)) {
    std::vector<Datum> values(operation->formals.size());
    const auto positions = operation->match(given.size(), node.keywords);
    for (std::size_t index = 0; index < given.size(); ++index)
      values[positions[index]] = std::move(given[index]);
    return (*operation)(values);
  }
  std::vector<kl::Operand> operands;
  std::ranges::transform(given, std::back_inserter(operands), operand_of);
  if (std::ranges::any_of(operands, &kl::Operand::array)) return kl::call(node.name, operands);
  // What is made of numbers alone is a number too. A sign, as in a list of weights, needs no kernel.
  const kl::Scalar::Value& first = operands[0].scalar()->value();
  if (const auto* real = std::get_if<double>(&first); real != nullptr && node.name == "negative")
    return -*real;
  if (const auto* whole = std::get_if<std::int64_t>(&first);
      whole != nullptr && *whole >= 0 && node.name == "negative")
    return -*whole;
  return kl::call(node.name, operands).item();
}

kl::Array list_of(const std::vector<Datum>& items) {
  std::vector<kl::HostArray> rows;
  rows.reserve(items.size());
  for (const Datum& item : items) rows.push_back(array_in(item).get());
  kl::DType type = rows.empty() ? kl::int64 : rows[0].dtype();
  kl::Shape shape = rows.empty() ? kl::Shape{} : rows[0].shape();
  for (const kl::HostArray& row : rows) {
    if (row.shape() != shape) wrong_usage("the list is ragged: its rows differ in length");
    type = kl::result_type(type, row.dtype());
  }
  shape.insert(shape.begin(), std::ssize(rows));
  kl::HostArray all(type, shape);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    rows[index].view().get(static_cast<std::byte*>(all.data()) + index * rows[0].size() * type.size(), type,
                           rows[0].size());
  }
  return kl::load(std::move(all));
}

Datum property_of(const kl::Array& array, const std::string& name) {
  if (name == "T") return kl::transpose(array);
  if (name == "shape") return kl::load(array.shape());
  if (name == "dtype") return array.dtype().name();
  if (name == "size" || name == "ndim") return name == "size" ? array.size() : array.ndim();
  wrong_usage("there is no property `{}`; there are T, shape, size, ndim and dtype", name);
}

std::optional<std::int64_t> position_of(const Datum& value) {
  if (std::holds_alternative<std::monostate>(value)) return {};
  const kl::Array number = array_in(value);
  if (number.ndim() > 0 || !number.dtype().is_integer())
    wrong_usage("an index is an integer, a slice, None or ...");
  return number.item<std::int64_t>();
}

}  // namespace

Expression::Expression(std::string text, const std::vector<std::string>& variables)
    : text_(std::move(text)), root_(parse_expression(text_)) {
  check(root_, variables);
}

void Expression::check(const Syntax& node, const std::vector<std::string>& variables) const {
  try {
    if (node.kind == Node::call) check_call(node);
    if (node.kind == Node::name && std::ranges::count(variables, node.name) == 0 &&
        !constant_named(node.name)) {
      wrong_usage("`{0}` has no value; give one as {0}=FILE, or put quotes around a word", node.name);
    }
  } catch (const kl::ArgumentError& error) {
    throw kl::ArgumentError(pointing_at(text_, node.at, error.what()));
  }
  for (const Syntax& part : node.parts) check(part, variables);
}

Datum Expression::evaluate(const Syntax& node, const Variables& variables) const {
  if (node.kind == Node::name)
    return variables.contains(node.name) ? variables.at(node.name) : constant_named(node.name).value();
  // A slice's three bounds stand in its place.
  std::vector<Datum> values;
  for (const Syntax& part : node.parts) {
    for (const Syntax& each : part.kind == Node::slice ? std::span(part.parts) : std::span(&part, 1))
      values.push_back(evaluate(each, variables));
  }
  try {
    if (node.kind == Node::call) return call_of(node, std::move(values));
    if (node.kind == Node::list) return list_of(values);
    if (node.kind == Node::property) return property_of(array_in(values[0]), node.name);
    if (node.kind != Node::index) return node.value;

    const kl::Array array = array_in(values[0]);
    std::vector<kl::Index> indices;
    std::optional<std::size_t> ellipsis;
    auto value = values.begin() + 1;
    for (const Syntax& pick : std::span(node.parts).subspan(1)) {
      const auto first = position_of(*value++);
      if (pick.kind == Node::ellipsis) {
        if (std::exchange(ellipsis, indices.size())) wrong_usage("an index has at most one ellipsis");
      } else if (pick.kind == Node::slice) {
        indices.emplace_back(kl::Slice{first, position_of(value[0]), position_of(value[1]).value_or(1)});
        value += 2;
      } else {
        indices.push_back(first ? kl::Index(*first) : kl::NewAxis{});
      }
    }
    const auto named = std::ranges::count_if(
        indices, [](const kl::Index& index) { return !std::holds_alternative<kl::NewAxis>(index); });
    if (ellipsis)
      indices.insert(indices.begin() + *ellipsis, std::max<std::int64_t>(array.ndim() - named, 0),
                     kl::Slice{});
    return array.slice(indices);
  } catch (const kl::ArgumentError& error) {
    throw kl::ArgumentError(pointing_at(text_, node.at, error.what()));
  }
}

std::string function_list() {
  std::string text;
  for (const kl::Function& function : kl::functions()) {
    if (find_operation(function.name) != nullptr) continue;
    text += fmt::format("{}({})\n    {}\n", function.name,
                        std::string_view("a, b, c").substr(0, 3 * function.arity - 2), function.description);
  }
  for (const Operation& operation : kl::detail::operations()) {
    std::vector<std::string> parameters;
    for (const auto& formal : operation.formals) {
      if (formal.name != "out")
        parameters.push_back(
            fmt::format("{}{}{}", formal.name, formal.otherwise.empty() ? "" : "=", formal.otherwise));
    }
    text +=
        fmt::format("{}({})\n    {}\n", operation.name, fmt::join(parameters, ", "), operation.description);
  }
  return text;
}

}  // namespace cli
