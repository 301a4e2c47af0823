#include "evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <kernlink/kernlink.hpp>
#include <set>

namespace cli {
namespace {

using kl::detail::Operation;
using Datum = kl::detail::Value;
using Step = kl::detail::FormulaStep;

/// The result of a step. A list or a slice has `parts` instead of a value, since its meaning depends on the
/// step that takes it.
struct StepResult {
  const Step* step;
  Datum value = {};
  std::vector<Datum> parts = {};
};

/// A generator's methods are called by their last names.
const Operation* find_operation(std::string_view name) {
  const auto all = kl::detail::operations();
  auto found = std::ranges::find(all, name, &Operation::name);
  if (found == all.end())
    found = std::ranges::find(all, fmt::format("random.Generator.{}", name), &Operation::name);
  return found != all.end() ? &*found : nullptr;
}

/// `image.erode(...)` is a function's name, even where a variable is called `image`.
bool is_qualified_name(std::string_view area, std::string_view member) {
  const std::string prefix = fmt::format("{}.", area);
  const auto all = kl::detail::operations();
  const auto exists = [&](std::string_view name) {
    return std::ranges::count(all, name, &Operation::name) > 0;
  };
  const bool is_area =
      std::ranges::any_of(all, [&](const auto& each) { return each.name.starts_with(prefix); });
  return is_area && (exists(prefix + std::string(member)) || !exists(member));
}

/// The constants of formulas, and the names of types.
std::optional<Datum> constant_named(const std::string& name) {
  if (const auto constant = kl::detail::formula_constant(name)) return *constant;
  try {
    return kl::DType(name).name() == name ? std::optional(name) : std::nullopt;
  } catch (const kl::ArgumentError&) {
    return {};
  }
}

/// Whether it is a call such as `x.reshape(3, 2)`, whose numbers stand for a tuple.
bool spreads_a_tuple(const Step& call) {
  return (call.name == "reshape" || call.name == "transpose") && call.inputs > 2 && call.keywords.empty();
}

bool is_element_wise(const Step& call) {
  return call.keywords.empty() && std::ranges::any_of(kl::detail::functions(), [&](const auto& function) {
           return function.name == call.name && std::cmp_equal(function.arity, call.inputs);
         });
}

void check_call(const Step& call) {
  if (spreads_a_tuple(call) || is_element_wise(call)) return;
  if (const Operation* operation = find_operation(call.name))
    return static_cast<void>(operation->match(call.inputs, call.keywords));
  const auto all = kl::detail::functions();
  const auto function = std::ranges::find(all, call.name, &kl::detail::Function::name);
  if (function == all.end()) {
    for (const Operation& operation : kl::detail::operations()) {
      if (operation.name.ends_with("." + call.name))
        wrong_usage("there is no function `{}`; there is `{}`", call.name, operation.name);
    }
    wrong_usage("there is no function `{}`; `kernlink eval --list` shows them", call.name);
  }
  wrong_usage("{} takes {} argument{}, with no names", call.name, function->arity,
              function->arity == 1 ? "" : "s");
}

kl::Operand operand_of(const Datum& value) {
  if (const auto* array = std::get_if<kl::Array>(&value)) return *array;
  if (const auto* number = std::get_if<kl::Scalar>(&value)) return *number;
  if (const auto* sparse = std::get_if<kl::sparse::CsrArray>(&value)) return sparse->to_dense();
  if (const auto* several = std::get_if<std::vector<kl::Array>>(&value))
    wrong_usage("there are {} results where one is needed; pick one, as in (...)[0]", several->size());
  if (const auto* text = std::get_if<std::string>(&value))
    wrong_usage("an array or a number is needed, not '{}'", *text);
  const bool is_none = std::holds_alternative<std::monostate>(value);
  wrong_usage("an array or a number is needed, not {}", is_none ? "None" : "a generator");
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

Datum value_in(const StepResult& result) {
  if (result.step->kind == Step::Kind::list) return list_of(result.parts);
  return result.value;
}

Datum element_wise(std::string_view function, const std::vector<Datum>& values) {
  std::vector<kl::Operand> operands;
  std::ranges::transform(values, std::back_inserter(operands), operand_of);
  const kl::Operand result = kl::detail::apply_function(function, operands);
  if (result.array() != nullptr) return *result.array();
  return *result.scalar();
}

/// Whether NumPy would take `value` for the axes of `array`.
bool could_be_axes(const Datum& value, const kl::Array& array) {
  if (std::holds_alternative<std::monostate>(value)) return true;
  const kl::Array axes = array_in(value);
  if (!axes.dtype().is_integer() || axes.ndim() > 1 || axes.size() > array.ndim()) return false;
  std::set<double> distinct;
  for (const double axis : axes.astype(kl::float32).get<double>()) {
    if (axis < -array.ndim() || axis >= array.ndim()) return false;
    distinct.insert(axis < 0 ? axis + array.ndim() : axis);
  }
  return std::ssize(distinct) == axes.size();
}

Datum call_of(const Step& call, std::span<const StepResult> inputs) {
  const Operation* operation = find_operation(call.name);
  const bool joins_arrays = operation != nullptr && !operation->formals.empty() &&
                            operation->formals[0].takes == kl::detail::Takes::arrays;
  std::vector<Datum> given;
  for (const StepResult& input : inputs) {
    if (joins_arrays && input.step->kind == Step::Kind::list) {
      std::vector<kl::Array> arrays;
      std::ranges::transform(input.parts, std::back_inserter(arrays), array_in);
      given.emplace_back(std::move(arrays));
    } else {
      given.push_back(value_in(input));
    }
  }
  if (call.may_be_reduction && could_be_axes(given[1], array_in(given[0]))) {
    wrong_usage("C and NumPy read this differently; write {0}(a, b), or {1}(a, axis=b)", call.name,
                call.name.substr(0, 3));
  }
  // `clip` has optional bounds here, but with all of them it is the function that `map` calls.
  const auto is_none = [](const Datum& value) { return std::holds_alternative<std::monostate>(value); };
  if (operation == nullptr || (is_element_wise(call) && std::ranges::none_of(given, is_none)))
    return element_wise(call.name, given);

  if (spreads_a_tuple(call)) given = {given[0], list_of({given.begin() + 1, given.end()})};
  std::vector<std::optional<Datum>> values(operation->formals.size());
  const auto positions = operation->match(given.size(), call.keywords);
  for (std::size_t index = 0; index < given.size(); ++index)
    values[positions[index]] = std::move(given[index]);
  return (*operation)(values);
}

Datum property_of(const StepResult& owner, const std::string& name) {
  const Datum value = value_in(owner);
  const Operation* operation =
      owner.step->kind == Step::Kind::call ? find_operation(owner.step->name) : nullptr;
  if (const auto* several = std::get_if<std::vector<kl::Array>>(&value);
      several != nullptr && operation != nullptr) {
    const auto field = std::ranges::find(operation->fields, name);
    if (field != operation->fields.end()) return several->at(field - operation->fields.begin());
  }
  if (const auto* sparse = std::get_if<kl::sparse::CsrArray>(&value); sparse != nullptr && name == "T")
    return kl::transpose(*sparse);
  if (name == "real" || name == "imag") return element_wise(name, {value});
  const kl::Array array = array_in(value);
  if (name == "mT") return kl::matrix_transpose(array);
  if (name == "T") return kl::transpose(array);
  if (name == "shape") return kl::load(array.shape());
  if (name == "dtype") return array.dtype().name();
  if (name == "size" || name == "ndim") return name == "size" ? array.size() : array.ndim();
  wrong_usage("there is no property `{}`; there are T, mT, real, imag, shape, size, ndim and dtype", name);
}

std::optional<std::int64_t> position_of(const Datum& value) {
  if (std::holds_alternative<std::monostate>(value)) return {};
  const kl::Array number = array_in(value);
  if (number.ndim() > 0 || !number.dtype().is_integer()) wrong_usage("a position must be one integer");
  return number.item<std::int64_t>();
}

kl::Pick pick_of(const Datum& value) {
  if (std::holds_alternative<std::monostate>(value)) return kl::NewAxis{};
  const kl::Array array = array_in(value);
  return array.ndim() > 0 || array.dtype() == kl::bool_ ? kl::Pick(array) : *position_of(value);
}

Datum picked_from(const Datum& subject, std::span<const StepResult> subscripts) {
  if (const auto* several = std::get_if<std::vector<kl::Array>>(&subject)) {
    const std::int64_t count = std::ssize(*several);
    const auto at = subscripts.size() == 1 ? position_of(subscripts[0].value) : std::nullopt;
    if (!at || *at < -count || *at >= count)
      wrong_usage("there are {} results; pick one by its position from 0", count);
    return several->at((*at + count) % count);
  }
  const kl::Array array = array_in(subject);
  std::vector<kl::Pick> picks;
  std::optional<std::size_t> ellipsis;
  for (const StepResult& subscript : subscripts) {
    if (subscript.step->kind == Step::Kind::ellipsis) {
      if (std::exchange(ellipsis, picks.size())) wrong_usage("an index has at most one ellipsis");
    } else if (subscript.step->kind == Step::Kind::slice) {
      const std::vector<Datum>& bounds = subscript.parts;
      picks.emplace_back(
          kl::Slice{position_of(bounds[0]), position_of(bounds[1]), position_of(bounds[2]).value_or(1)});
    } else if (const auto* several = std::get_if<std::vector<kl::Array>>(&subscript.value)) {
      picks.insert(picks.end(), several->begin(), several->end());
    } else {
      picks.push_back(pick_of(value_in(subscript)));
    }
  }
  return kl::gather(array, kl::detail::with_ellipsis(std::move(picks), ellipsis, array.ndim()));
}

StepResult result_of(const Step& step, std::span<const StepResult> inputs, const Variables& variables) {
  const auto values = [&] {
    std::vector<Datum> all;
    std::ranges::transform(inputs, std::back_inserter(all), value_in);
    return all;
  };
  switch (step.kind) {
    case Step::Kind::number: return {&step, step.number};
    case Step::Kind::text: return {&step, step.name};
    case Step::Kind::name:
      if (variables.contains(step.name)) return {&step, variables.at(step.name)};
      return {&step, constant_named(step.name).value()};
    case Step::Kind::operation: return {&step, element_wise(step.name, values())};
    case Step::Kind::call: return {&step, call_of(step, inputs)};
    case Step::Kind::property: return {&step, property_of(inputs[0], step.name)};
    case Step::Kind::index: return {&step, picked_from(value_in(inputs[0]), inputs.subspan(1))};
    default: return {.step = &step, .parts = values()};
  }
}

}  // namespace

kl::Array array_in(const kl::detail::Value& value) {
  const kl::Operand operand = operand_of(value);
  if (operand.array() != nullptr) return *operand.array();
  return std::visit([]<class T>(T number) { return kl::load({&number, kl::dtype_of<T>, {}}); },
                    operand.scalar()->value());
}

Expression::Expression(std::string text, const std::vector<std::string>& variables) : text_(std::move(text)) {
  try {
    steps_ = kl::detail::parse_formula(text_, is_qualified_name);
  } catch (const kl::detail::FormulaError& error) {
    refuse(error.at, error.what());
  }
  for (const Step& step : steps_) {
    try {
      if (step.kind == Step::Kind::call) check_call(step);
      if (step.kind == Step::Kind::name && std::ranges::count(variables, step.name) == 0 &&
          !constant_named(step.name)) {
        wrong_usage("`{0}` has no value; give one as {0}=FILE, or put quotes around a word", step.name);
      }
    } catch (const kl::ArgumentError& error) {
      refuse(step.at, error.what());
    }
  }
}

Datum Expression::evaluate(const Variables& variables) const {
  std::vector<StepResult> stack;
  for (const Step& step : steps_) {
    try {
      StepResult result = result_of(step, std::span(stack).last(step.inputs), variables);
      if (&step == &steps_.back()) return value_in(result);
      stack.resize(stack.size() - step.inputs);
      stack.push_back(std::move(result));
    } catch (const kl::ArgumentError& error) {
      refuse(step.at, error.what());
    }
  }
  return {};
}

void Expression::refuse(std::size_t at, std::string_view problem) const {
  const std::size_t first = at > 60 ? at - 60 : 0;
  std::string shown = text_.substr(first, 120);
  std::ranges::replace_if(shown, [](char c) { return c == '\n' || c == '\t' || c == '\r'; }, ' ');
  wrong_usage("{}\n  {}\n  {}^", problem, shown, std::string(at - first, ' '));
}

std::string function_list() {
  std::string text;
  for (const kl::detail::Function& function : kl::detail::functions()) {
    if (find_operation(function.name) != nullptr) continue;
    text += fmt::format("{}({})\n    {}\n", function.name,
                        std::string_view("a, b, c").substr(0, 3 * function.arity - 2), function.description);
  }
  for (const Operation& operation : kl::detail::operations()) {
    std::vector<std::string> parameters;
    for (const auto& formal : operation.formals) {
      if (formal.name != "out" && formal.name != "self")
        parameters.push_back(
            fmt::format("{}{}{}", formal.name, formal.otherwise.empty() ? "" : "=", formal.otherwise));
    }
    text +=
        fmt::format("{}({})\n    {}\n", operation.name, fmt::join(parameters, ", "), operation.description);
  }
  return text;
}

}  // namespace cli
