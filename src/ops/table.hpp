#pragma once

#include "ops/arguments.hpp"

// The rows of `operations()`, by area, and the parameters that they share.
namespace kernlink::detail {

std::vector<Operation> array_operations();
std::vector<Operation> fourier_operations();
std::vector<Operation> image_operations();

constexpr Formal keyword(std::string_view name, Takes takes, std::string_view otherwise = "None") {
  return {name, takes, otherwise, true};
}

inline std::optional<DType> dtype_of_call(const Arguments& given) {
  return given.maybe<std::string>("dtype");
}

/// Empty where none are given, which stands for the function's default.
inline std::vector<int> axes_of_call(const Arguments& given) {
  const auto axes = given.maybe<std::vector<int>>("axes");
  if (axes && axes->empty()) fail("`axes` is empty, so there is nothing to work along");
  return axes.value_or(std::vector<int>());
}

template <Array (*function)(const Array&)>
Value run_unary(const Arguments& given) {
  return function(given.get<Array>("a"));
}

}  // namespace kernlink::detail
