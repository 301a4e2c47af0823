#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernlink/array.hpp"

// The one table from which the Python package and `kernlink eval` get the functions that are not
// element-wise. It is theirs alone, and may change in any release.
#pragma GCC visibility push(default)
namespace kernlink::detail {

/// Nothing, an array, a number or a name. A list of numbers is an array.
using Value = std::variant<std::monostate, Array, Scalar, std::string>;

/// What a parameter takes, by the name of its type in Python's stubs.
enum class Takes {
  data,
  operand,
  target,
  number,
  integers,
  numbers,
  flag,
  text,
  padding,
  type,
  device,
  precision
};

struct Formal {
  std::string_view name;
  Takes takes;
  /// Its default as Python writes it, or empty if it must be given.
  std::string_view otherwise = {};
  bool keyword_only = false;
};

class Arguments;

struct Operation {
  /// Such as "image.erode".
  std::string_view name;
  std::vector<Formal> formals;
  std::string_view description;
  Value (*run)(const Arguments&);
  /// Whether it gives an Array even for host data.
  bool creates = false;
  bool gives_number = false;

  /// The position among `formals` of each argument, where the last of them have these `keywords`. Throws
  /// ArgumentError.
  std::vector<std::size_t> match(std::size_t count, std::span<const std::string> keywords) const;
  /// Takes a value for each of `formals`, where nothing stands for the default.
  Value operator()(std::span<const Value> values) const;
};

std::span<const Operation> operations();

}  // namespace kernlink::detail
#pragma GCC visibility pop
