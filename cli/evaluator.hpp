#pragma once

#include <map>

#include "expression.hpp"

namespace cli {

using Variables = std::map<std::string, kl::detail::Value>;

/// An expression whose names and calls have been checked. Any thread may evaluate it.
class Expression {
 public:
  /// Throws ArgumentError, showing the place, for what is wrong whatever the `variables` hold.
  Expression(std::string text, const std::vector<std::string>& variables);

  /// Throws ArgumentError, showing the place.
  kl::detail::Value evaluate(const Variables& variables) const { return evaluate(root_, variables); }

 private:
  void check(const Syntax& node, const std::vector<std::string>& variables) const;
  kl::detail::Value evaluate(const Syntax& node, const Variables& variables) const;

  std::string text_;
  Syntax root_;
};

/// A number or a sparse array as a dense one. Throws ArgumentError for what is none of those.
kl::Array array_in(const kl::detail::Value& value);

/// Every function, a line each, with its parameters and what it does.
std::string function_list();

}  // namespace cli
