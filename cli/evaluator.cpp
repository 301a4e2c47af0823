#include "evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <kernlink/kernlink.hpp>
#include <set>

namespace cli {
namespace {

using Items = kl::detail::List;
using kl::detail::Operation;
using Datum = kl::detail::Value;
using Step = kl::detail::FormulaStep;

/// Methods are called by their last names.
const Operation* operation_named(std::string_view name) {
  for (const std::string_view area : {"", "random.Generator.", "Array."}) {
    if (const Operation* found = kl::detail::find_operation(fmt::format("{}{}", area, name))) return found;
  }
  return nullptr;
}

/// Whether it changes one of its arguments, rather than giving a result.
bool is_writing(const Operation& operation) {
  return std::ranges::any_of(operation.formals, [](const kl::detail::Formal& formal) {
    return formal.required && formal.takes == kl::detail::Takes::target;
  });
}

/// `default_rng(seed)`, which Python and C++ each have in their own way.
bool makes_generator(const Step& call) { return call.name == "random.default_rng"; }

/// The row for a call such as `add.reduce(x)`, whose first argument is then the function's name. Null for
/// others.
const Operation* ufunc_method(std::string_view function, std::string_view method) {
  const bool is_function =
      std::ranges::count(kl::detail::functions(), function, &kl::detail::Function::name) > 0;
  return is_function && method != "call" ? kl::detail::find_operation(fmt::format("ufunc.{}", method))
                                         : nullptr;
}

/// `image.erode(...)` is a function's name, even where a variable is called `image`.
bool is_qualified_name(std::string_view area, std::string_view member) {
  if (ufunc_method(area, member) != nullptr) return true;
  const std::string prefix = fmt::format("{}.", area);
  const auto all = kl::detail::operations();
  const auto exists = [](std::string_view name) { return kl::detail::find_operation(name) != nullptr; };
  const bool is_area =
      std::ranges::any_of(all, [&](const auto& each) { return each.name.starts_with(prefix); });
  return is_area && (exists(prefix + std::string(member)) || !exists(member));
}

/// The constants of formulas, and the names of types.
std::optional<Datum> constant_named(const std::string& name) {
  if (const auto constant = kl::detail::formula_constant(name)) return *constant;
  if (name == "newaxis") return Datum();
  if (name == "int" || name == "float") return name + "64";
  try {
    return kl::DType(name).name() == name ? std::optional(name) : std::nullopt;
  } catch (const kl::ArgumentError&) {
    return {};
  }
}

bool is_element_wise(const Step& call) {
  return call.keywords.empty() && std::ranges::any_of(kl::detail::functions(), [&](const auto& function) {
           return function.name == call.name && std::cmp_equal(function.arity, call.inputs);
         });
}

/// In a call such as `x.reshape(3, 2)`, the numbers stand for a tuple, as they do for the method.
const Operation* operation_for(const Step& call) {
  if (const std::size_t dot = call.name.find('.'); dot != call.name.npos) {
    if (const Operation* method = ufunc_method(call.name.substr(0, dot), call.name.substr(dot + 1)))
      return method;
  }
  const bool spreads =
      (call.name == "reshape" || call.name == "transpose") && call.inputs > 2 && call.keywords.empty();
  return operation_named(spreads ? "Array." + call.name : call.name);
}

/// The values of the formals, from the arguments of a call.
std::vector<std::optional<Datum>> matched(const Operation& operation, const Step& call,
                                          std::span<const Datum> arguments) {
  std::vector<Datum> given(arguments.begin(), arguments.end());
  if (operation.name.starts_with("ufunc.") && operation.name != call.name)
    given.emplace(given.begin(), call.name.substr(0, call.name.find('.')));
  std::vector<std::optional<Datum>> values(operation.formals.size());
  const std::size_t positional = given.size() - call.keywords.size();
  for (std::size_t index = 0; index < given.size(); ++index) {
    const std::size_t position = index < positional
                                     ? operation.position_of(index, positional)
                                     : operation.position_of(call.keywords[index - positional]);
    operation.give(values, position, given[index]);
  }
  return values;
}

void check_call(const Step& call) {
  if (is_element_wise(call) || (makes_generator(call) && call.inputs <= 1)) return;
  if (const Operation* operation = operation_for(call)) {
    if (is_writing(*operation) || std::ranges::count(call.keywords, "out") > 0)
      wrong_usage("{} would change an array, but an expression only gives a result", call.name);
    return static_cast<void>(matched(*operation, call, std::vector<Datum>(call.inputs, kl::Scalar(0))));
  }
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
  if (std::holds_alternative<kl::Table>(value))
    wrong_usage("this is a table; pick a column, as in (...).area");
  if (const auto* list = std::get_if<Items>(&value); list != nullptr && are_results(*list))
    wrong_usage("there are {} results where one is needed; pick one, as in (...)[0]", list->items.size());
  return kl::detail::array_of(value, "eval");
}

Datum element_wise(std::string_view function, std::span<const Datum> values) {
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

Datum call_of(const Step& call, std::span<const Datum> given) {
  if (makes_generator(call)) {
    if (given.empty() || given[0].is_none()) return kl::random::default_rng();
    return kl::random::default_rng(array_in(given[0]).item<std::uint64_t>());
  }
  if (call.may_be_reduction && could_be_axes(given[1], array_in(given[0]))) {
    wrong_usage("C and NumPy read this differently; write {0}(a, b), or {1}(a, axis=b)", call.name,
                call.name.substr(0, 3));
  }
  // `clip` has optional bounds here, but with all of them it is the function that `map` calls.
  if (is_element_wise(call) && std::ranges::none_of(given, &Datum::is_none))
    return element_wise(call.name, given);
  const Operation* operation = operation_for(call);
  if (operation == nullptr) wrong_usage("{}: an array or a number is needed, not None", call.name);
  return (*operation)(matched(*operation, call, given));
}

Datum property_of(const Datum& value, const std::string& name) {
  if (const auto* table = std::get_if<kl::Table>(&value)) return (*table)[name];
  if (const auto* list = std::get_if<Items>(&value)) {
    const auto field = std::ranges::find(list->names, name);
    if (field != list->names.end()) return list->items.at(field - list->names.begin());
  }
  if (const auto* sparse = std::get_if<kl::sparse::CsrArray>(&value); sparse != nullptr && name == "T")
    return kl::transpose(*sparse);
  if (name == "real" || name == "imag") return element_wise(name, {&value, 1});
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
  if (value.is_none()) return kl::NewAxis{};
  if (const auto* slice = std::get_if<kl::Slice>(&value)) return *slice;
  const kl::Array array = array_in(value);
  return array.ndim() > 0 || array.dtype() == kl::bool_ ? kl::Pick(array) : *position_of(value);
}

Datum picked_from(const Datum& subject, std::span<const Datum> subscripts) {
  const auto* column = subscripts.size() == 1 ? std::get_if<std::string>(subscripts.data()) : nullptr;
  if (column != nullptr && std::holds_alternative<kl::Table>(subject)) return property_of(subject, *column);
  if (const auto* several = std::get_if<Items>(&subject); several != nullptr && are_results(*several)) {
    const std::int64_t count = std::ssize(several->items);
    const bool is_position = subscripts.size() == 1 && !std::holds_alternative<kl::Slice>(subscripts[0]);
    const auto at = is_position ? position_of(subscripts[0]) : std::nullopt;
    if (!at || *at < -count || *at >= count)
      wrong_usage("there are {} results; pick one by its position from 0", count);
    return several->items.at((*at + count) % count);
  }
  const kl::Array array = array_in(subject);
  std::vector<kl::Pick> picks;
  std::optional<std::size_t> ellipsis;
  for (const Datum& subscript : subscripts) {
    if (std::holds_alternative<kl::detail::Ellipsis>(subscript)) {
      if (std::exchange(ellipsis, picks.size())) wrong_usage("an index has at most one ellipsis");
    } else if (const auto* several = std::get_if<Items>(&subscript);
               several != nullptr && are_results(*several)) {
      std::ranges::transform(several->items, std::back_inserter(picks), pick_of);
    } else {
      picks.push_back(pick_of(subscript));
    }
  }
  return kl::gather(array, kl::detail::with_ellipsis(std::move(picks), ellipsis, array.ndim()));
}

/// The arrays that an operation gives are results, whether Python would put them in a tuple or a list.
Datum as_results(Datum value) {
  if (auto* list = std::get_if<Items>(&value))
    list->is_tuple = !std::ranges::all_of(
        list->items, [](const Datum& item) { return std::holds_alternative<kl::Scalar>(item); });
  return value;
}

Datum result_of(const Step& step, std::span<const Datum> inputs, const Variables& variables) {
  switch (step.kind) {
    case Step::Kind::number: return step.number;
    case Step::Kind::text: return step.name;
    case Step::Kind::name:
      return variables.contains(step.name) ? variables.at(step.name) : constant_named(step.name).value();
    case Step::Kind::operation: return element_wise(step.name, inputs);
    case Step::Kind::call: return as_results(call_of(step, inputs));
    case Step::Kind::property: return property_of(inputs[0], step.name);
    case Step::Kind::index: return picked_from(inputs[0], inputs.subspan(1));
    case Step::Kind::list: return Items{.items = {inputs.begin(), inputs.end()}, .is_tuple = false};
    case Step::Kind::slice:
      return kl::Slice{position_of(inputs[0]), position_of(inputs[1]), position_of(inputs[2]).value_or(1)};
    case Step::Kind::ellipsis: return kl::detail::Ellipsis{};
    default: return {};
  }
}

/// Where an expression lies in the text, and the name that is given to it.
struct Part {
  std::string name;
  std::size_t start, end;
};

/// The parts between semicolons. Each but the last may start with `NAME =`.
std::vector<Part> parts_of(const std::string& text) {
  constexpr const char* blanks = " \t\r\n";
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<Part> parts;
  std::size_t start = 0;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == quote) {
      quote = 0;
    } else if (quote == 0 && (text[at] == '\'' || text[at] == '"')) {
      quote = text[at];
    } else if (quote == 0 && text[at] == ';') {
      const std::size_t first = text.find_first_not_of(blanks, start);
      std::size_t after = first;
      while (is_in_name(text[after])) ++after;
      const std::size_t equals = text.find_first_not_of(blanks, after);
      const bool is_named = after > first && text[equals] == '=' && text[equals + 1] != '=';
      parts.push_back(is_named ? Part{text.substr(first, after - first), equals + 1, at}
                               : Part{"", start, at});
      start = at + 1;
    }
  }
  parts.push_back({"", start, text.size()});
  return parts;
}

}  // namespace

kl::Array array_in(const kl::detail::Value& value) {
  const kl::Operand operand = operand_of(value);
  if (operand.array() != nullptr) return *operand.array();
  return std::visit([]<class T>(T number) { return kl::load({&number, kl::dtype_of<T>, {}}); },
                    operand.scalar()->value());
}

Expression::Expression(std::string text, std::vector<std::string> variables) : text_(std::move(text)) {
  for (const auto& [name, start, end] : parts_of(text_)) {
    Statement& statement = statements_.emplace_back(Statement{name});
    try {
      statement.steps = kl::detail::parse_formula(text_.substr(start, end - start), is_qualified_name);
    } catch (const kl::detail::FormulaError& error) {
      refuse(start + error.at, error.what());
    }
    for (Step& step : statement.steps) {
      step.at += start;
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
    if (end < text_.size() && name.empty())
      refuse(start, "what comes before a `;` must be NAME = EXPRESSION");
    variables.push_back(name);
  }
}

Datum Expression::evaluate(Variables variables) const {
  std::vector<Datum> stack;
  for (const Statement& statement : statements_) {
    stack.clear();
    for (const Step& step : statement.steps) {
      try {
        Datum result = result_of(step, std::span(stack).last(step.inputs), variables);
        stack.resize(stack.size() - step.inputs);
        stack.push_back(std::move(result));
      } catch (const kl::ArgumentError& error) {
        refuse(step.at, error.what());
      }
    }
    if (&statement != &statements_.back()) variables[statement.name] = stack.back();
  }
  return stack.back();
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
    if (kl::detail::find_operation(function.name) != nullptr) continue;
    text += fmt::format("{}({})\n    {}\n", function.name,
                        std::string_view("a, b, c").substr(0, 3 * function.arity - 2), function.description);
  }
  text += "random.default_rng(seed=None)\n    A generator, whose methods follow.\n";
  for (const Operation& operation : kl::detail::operations()) {
    if (is_writing(operation) ||
        operation_named(operation.name.substr(operation.name.starts_with("Array.") ? 6 : 0)) != &operation)
      continue;
    text += fmt::format("{}({})\n    {}\n", operation.name, operation.parameters,
                        operation.description.substr(0, operation.description.find('\n')));
  }
  return text;
}

}  // namespace cli
