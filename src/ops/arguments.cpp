#include "ops/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/compose.hpp"

namespace kernlink::detail {
namespace {

std::string formal_names(const Operation& operation) {
  std::vector<std::string> names;
  for (const Formal& formal : operation.formals) names.emplace_back(formal.name);
  return join(names, ", ");
}

}  // namespace

void Arguments::refuse(std::size_t position, std::string_view wanted) const {
  fail("{}: `{}` must be {}, not {}", operation_.name, operation_.formals[position].name, wanted,
       described(*values_[position]));
}

void Arguments::require_choice(std::size_t position, std::string_view choices) const {
  if (has(position) && !among(lowercase(get<std::string>(position)), choices))
    refuse(position, choices_text(split(choices, ' ')));
}

Value Arguments::ordered(std::size_t position, Value result) const {
  require_choice(position, "c f a k");
  const auto* array = std::get_if<Array>(&result);
  if (array == nullptr || !has(position) || lowercase(get<std::string>(position)) != "f") return result;
  return asarray(*array, {.order = Order::F});
}

Value Arguments::written(std::size_t position, Value result) const {
  if (!has(position)) return result;
  const Value& out = *values_[position];
  const auto* targets = std::get_if<List>(&out);
  auto* several = std::get_if<List>(&result);
  const std::span<Value> results = several != nullptr ? several->items : std::span(&result, 1);
  const std::span<const Value> places = targets != nullptr ? targets->items : std::span(&out, 1);
  if (places.size() != results.size())
    refuse(position, fmt::format("an array for each of {} results", results.size()));
  for (std::size_t index = 0; index < results.size(); ++index) {
    const auto *target = std::get_if<Array>(&places[index]), *values = std::get_if<Array>(&results[index]);
    if (places[index].is_none()) continue;
    if (target == nullptr || values == nullptr) refuse(position, "a dense array, for a dense result");
    if (target->shape() != values->shape())
      refuse(position, fmt::format("of shape {}", shape_text(values->shape())));
    write_in_place(*target, operation_.name, *values);
    results[index] = *target;
  }
  return result;
}

void Arguments::read_size_of(std::size_t position, std::optional<Shape>& size) const {
  if (!size && has(position)) size = get<Array>(position).shape();
}

std::size_t Operation::position_of(std::size_t index, std::size_t count) const {
  if (index < positional) return index;
  if (spreads) return positional - 1;
  fail("{} takes at most {} arguments by position, not {}; its parameters are {}", name, positional, count,
       formal_names(*this));
}

std::size_t Operation::position_of(std::string_view keyword) const {
  for (std::size_t position = 0; position < formals.size(); ++position) {
    const bool is_spread = spreads && position + 1 == positional;
    if (!is_spread && (formals[position].name == keyword || formals[position].other_name == keyword))
      return position;
  }
  fail("{} has no parameter `{}`; its parameters are {}", name, keyword, formal_names(*this));
}

void Operation::give(std::span<std::optional<Value>> values, std::size_t position, Value value) const {
  std::optional<Value>& entry = values[position];
  if (spreads && position + 1 == positional) {
    if (!entry) entry = List{};
    return std::get<List>(*entry).items.push_back(std::move(value));
  }
  // Of two names for one parameter, a caller may pass None for the one that it does not use.
  const bool has_two_names = !formals[position].other_name.empty();
  if (entry && !(has_two_names && (entry->is_none() || value.is_none())))
    fail("{}: `{}` is given twice", name, formals[position].name);
  if (!entry || entry->is_none()) entry = std::move(value);
}

Value Operation::operator()(std::span<const std::optional<Value>> values) const {
  for (std::size_t position = 0; position < formals.size(); ++position) {
    if (formals[position].required && !values[position]) fail("{} needs `{}`", name, formals[position].name);
  }
  return run(Arguments(*this, values));
}

const Operation* find_operation(std::string_view name) {
  const std::span<const Operation> all = operations();
  const auto found = std::ranges::lower_bound(all, name, {}, &Operation::name);
  return found != all.end() && found->name == name ? &*found : nullptr;
}

}  // namespace kernlink::detail
