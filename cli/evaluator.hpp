#pragma once

#include <kernlink/detail/formula.hpp>
#include <kernlink/detail/operations.hpp>
#include <map>

#include "errors.hpp"

namespace cli {

using Variables = std::map<std::string, kl::detail::Value>;

/// An expression whose names and calls have been checked, after any statements `NAME = EXPRESSION;`. Any
/// thread may evaluate it.
class Expression {
 public:
  /// Throws ArgumentError, showing the place, for what is wrong whatever the `variables` hold.
  Expression(std::string text, std::vector<std::string> variables);

  /// Throws ArgumentError, showing the place.
  kl::detail::Value evaluate(Variables variables) const;

 private:
  [[noreturn]] void refuse(std::size_t at, std::string_view problem) const;

  std::string text_;
  struct Statement {
    /// What later statements call its value.
    std::string name;
    std::vector<kl::detail::FormulaStep> steps = {};
  };
  std::vector<Statement> statements_;
};

/// Whether a list holds the several results of an operation, rather than being one that was written out.
inline bool are_results(const kl::detail::List& list) { return list.is_tuple; }

/// A number or a sparse array as a dense one. Throws ArgumentError for what is none of those.
kl::Array array_in(const kl::detail::Value& value);

/// Every function, a line each, with its parameters and what it does.
std::string function_list();

}  // namespace cli
