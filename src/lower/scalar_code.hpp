#pragma once

#include <functional>
#include <map>
#include <string>

#include "array/node.hpp"

namespace kernlink {

/// The type in which a kernel holds a component of `type`.
inline DType register_type(DType type) { return type.component() == float16 ? float32 : type.component(); }
inline std::string stored_name(DType type) { return "kl_" + type.component().name(); }
inline std::string register_name(DType type) { return stored_name(register_type(type)); }

/// The name of a constant, whose definition is added to `statements`. A formula's numbers are part of its
/// text, so unlike an expression's they are part of the source too.
std::string constant_code(const Node& constant, std::size_t index, std::string& statements);

/// The code for single elements: a graph's steps, and the small functions that they call, each written once.
class ScalarCode {
 public:
  /// A statement for each step, which sets `v0`, `v1` and so on. `leaf` gives the value of a leaf.
  std::string steps(const Graph& graph, const std::function<std::string(const Node&, std::size_t)>& leaf);
  /// The name of the function.
  std::string operation(const Operator& function, DType result, const std::vector<DType>& operands);

  /// Helpers are included only where they may be called, to keep compiles short.
  std::string definitions() const;

 private:
  std::string define(const std::string& name, DType result, const std::vector<DType>& operands,
                     std::string code);

  std::map<std::string, std::string> definitions_;
  /// For float32 and float64, if they need helpers: whether the complex ones too.
  std::map<int, bool> precisions_;
  bool has_helpers_ = false;
  std::string_view own_helpers_;
};

}  // namespace kernlink
