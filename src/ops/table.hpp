#pragma once

#include "ops/arguments.hpp"

// The rows of `operations()`, by area, and the parameters that they share.
namespace kernlink::detail {

std::vector<Operation> array_operations();
std::vector<Operation> image_operations();

constexpr Formal keyword(std::string_view name, Takes takes, std::string_view otherwise = "None") {
  return {name, takes, otherwise, true};
}

inline std::optional<DType> dtype_of_call(const Arguments& given) {
  return given.maybe<std::string>("dtype");
}

}  // namespace kernlink::detail
