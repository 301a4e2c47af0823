#pragma once

#include <cstdint>

#include "graph/operators.hpp"

namespace kernlink {

/// A function on one type, or a cast from one type to another. They are numbered, so that tables can hold
/// what an interpreter has for each.
class Opcode {
 public:
  static constexpr int types = static_cast<int>(DType::Kind::complex128) + 1;
  static constexpr int first_function = 1 + types * types;
  static constexpr int count = first_function + static_cast<int>(operators::all.size()) * types;

  /// It leaves a value as it is.
  constexpr Opcode() = default;
  constexpr explicit Opcode(int number) : number_(static_cast<std::uint16_t>(number)) {}
  static constexpr Opcode of(const Operator& function, DType type) {
    return Opcode(first_function + function.row * types + static_cast<int>(type.kind()));
  }
  static constexpr Opcode of_cast(DType from, DType to) {
    return Opcode(1 + static_cast<int>(to.kind()) * types + static_cast<int>(from.kind()));
  }

  constexpr int number() const { return number_; }
  constexpr bool is_none() const { return number_ == 0; }
  constexpr bool is_cast() const { return !is_none() && number_ < first_function; }
  /// Unless it is a cast.
  constexpr const Operator& function() const { return *operators::all[(number_ - first_function) / types]; }
  /// That of its last operand.
  constexpr DType type() const { return static_cast<DType::Kind>((number_ - 1) % types); }
  constexpr DType result_type() const {
    if (is_cast()) return static_cast<DType::Kind>((number_ - 1) / types);
    return output_type(function().rule, type());
  }
  constexpr int arity() const { return is_cast() ? 1 : function().arity; }
  constexpr DType operand_type(int slot) const {
    if (slot > 0 || is_cast()) return type();
    if (function().rule == Rule::sampled) return uint64;
    return function().rule == Rule::choice ? bool_ : type();
  }

  /// Whether its code is more than a few instructions.
  constexpr bool calls_helpers() const {
    if (is_cast()) return false;
    const std::string_view code = function().code_for(type());
    for (const std::string_view call :
         {"kl_", "sin", "cos", "tan", "exp", "log", "pow", "erf", "hypot", "cbrt", "fmod", "next"}) {
      if (code.find(call) != code.npos) return true;
    }
    return false;
  }

  /// Whether a statement can have it.
  constexpr bool exists() const {
    if (is_none()) return false;
    if (is_cast()) {
      if (result_type() == bool_) return true;
      return type() != result_type() && (!type().is_complex() || result_type().is_complex());
    }
    const Rule rule = function().rule;
    if (rule == Rule::paired || rule == Rule::sampled) return type() == float32 || type() == float64;
    return rule >= Rule::drawn32 ? type() == uint64 : !function().code_for(type()).empty();
  }

  friend constexpr bool operator==(Opcode, Opcode) = default;

 private:
  std::uint16_t number_ = 0;
};

}  // namespace kernlink
