#pragma once

#include "ops/arguments.hpp"

// The rows of `operations()`, by area, and the parameters that they share.
namespace kernlink::detail {

std::vector<Operation> arrange_operations();
std::vector<Operation> array_operations();
std::vector<Operation> fourier_operations();
std::vector<Operation> image_operations();
std::vector<Operation> linalg_operations();
std::vector<Operation> random_operations();
std::vector<Operation> reduce_operations();
std::vector<Operation> texture_operations();
std::vector<Operation> view_operations();

constexpr Formal keyword(std::string_view name, Takes takes, std::string_view otherwise = "None") {
  return {name, takes, otherwise, true};
}

inline std::optional<DType> dtype_of_call(const Arguments& given) {
  return given.maybe<std::string>("dtype");
}

/// Empty where none are given, which stands for the function's default.
inline std::vector<int> axes_of_call(const Arguments& given, std::string_view name = "axes") {
  const auto axes = given.maybe<std::vector<int>>(name);
  if (axes && axes->empty()) fail("{}: `{}` is empty, so there is nothing to work along", given.name(), name);
  return axes.value_or(std::vector<int>());
}

template <Array (*function)(const Array&)>
Value run_unary(const Arguments& given) {
  return function(given.get<Array>("a"));
}

/// Where no axes are given it takes them all, and an empty list is none.
template <Array (*view)(const Array&, std::vector<int>)>
Value run_view(const Arguments& given) {
  const auto axes = given.maybe<std::vector<int>>(given.has("axis") ? "axis" : "axes");
  return axes && axes->empty() ? given.get<Array>("a")
                               : view(given.get<Array>("a"), axes.value_or(std::vector<int>()));
}

}  // namespace kernlink::detail
