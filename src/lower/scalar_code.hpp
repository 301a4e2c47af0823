#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/types.hpp"
#include "schedule/kernel.hpp"

namespace kernlink {

/// The type in which a kernel holds a component of `type`.
inline DType register_type(DType type) { return working_type_of(type.component()); }
inline std::string stored_name(DType type) { return "kl_" + type.component().name(); }
inline std::string register_name(DType type) { return stored_name(register_type(type)); }

/// A kernel of no axes that is turned into code for one element, with the numbers that it uses. They are part
/// of a formula's text, so unlike an expression's they are part of the source too.
struct Formula {
  ir::Kernel kernel;
  /// By instruction.
  std::map<int, ir::NumberBytes> numbers = {};
  /// For each of the kernel's reads, which of the formula's variables it is.
  std::vector<int> variables = {};

  DType type() const { return kernel.outputs[0].reference.map.type; }
};

/// `x`, a stored value of `type`, as a kernel holds it, and the reverse.
std::string loaded(const std::string& x, DType type);
std::string for_storing(const std::string& x, DType type);

/// The code for single elements, and the small functions that it calls, each written once.
class ScalarCode {
 public:
  /// The expression for a cast, or for a function that is applied. Instruction 7 is the variable `v7`.
  std::string expression(const ir::Kernel& kernel, const ir::Instruction& instruction);
  /// Statements that compute the formula. `names` spell its variables. Each output's value, in parentheses,
  /// follows its entry of `uses`, such as "*result = ".
  std::string body_of(const Formula& formula, std::span<const std::string> names,
                      const std::vector<std::string>& uses = {"return "});
  /// These two give the name of a function.
  std::string operation(const Operator& function, DType result, const std::vector<DType>& operands);
  std::string cast(DType from, DType to);

  /// Helpers are included only where they may be called, to keep compiles short.
  std::string definitions() const;

 private:
  std::string define(const std::string& name, DType result, const std::vector<DType>& operands,
                     std::string code);

  std::map<std::string, std::string> definitions_;
  /// For float32 and float64, if they need helpers: whether the complex ones too.
  std::map<int, bool> precisions_;
  bool has_helpers_ = false;
  /// The operators' own kernel files, in the order in which they were first named.
  std::vector<std::string_view> own_helpers_;
};

}  // namespace kernlink
