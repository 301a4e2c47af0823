#include "interpret/repertoire.hpp"

#include <algorithm>

namespace kernlink {
namespace {

bool is_among(Opcode opcode, std::initializer_list<std::string_view> functions) {
  return std::ranges::count(functions, opcode.function().name) > 0;
}

/// Everything but the samplers, and the rarer functions of complex numbers.
bool is_ordinary(Opcode opcode) {
  if (!opcode.is_cast() && opcode.function().rule == Rule::sampled) return false;
  return !opcode.type().is_complex() || !opcode.calls_helpers() ||
         is_among(opcode, {"add", "conj", "divide", "multiply", "negative", "square", "subtract", "where"});
}

bool is_commonest(Opcode opcode) {
  const auto is_common = [](DType type) {
    return type == bool_ || type == int32 || type == int64 || type == float32 || type == float64;
  };
  // Random numbers come from positions in uint64.
  if (opcode.type() == uint64 || opcode.result_type() == uint64) {
    if (opcode.is_cast()) return is_common(opcode.type()) || is_common(opcode.result_type());
    return is_among(opcode,
                    {"add", "integer_below", "integer_below32", "normal32", "normal64", "unit32", "unit64"});
  }
  if (!is_common(opcode.type()) || !is_common(opcode.result_type())) return false;
  return !opcode.calls_helpers() ||
         is_among(opcode, {"cos", "exp", "floor_divide", "log", "pow", "remainder", "sin", "tanh"});
}

bool is_any(Opcode /*opcode*/) { return true; }

}  // namespace

std::optional<Opcodes> repertoire_for(const Opcodes& needed, const DeviceInfo& device) {
  for (const auto belongs : {is_commonest, is_ordinary, is_any}) {
    Opcodes repertoire;
    repertoire.set(Opcode().number());
    for (int number = 0; number < Opcode::count; ++number) {
      const Opcode opcode(number);
      if (!opcode.exists() || !belongs(opcode)) continue;
      repertoire[number] =
          device.float64 || !(needs_float64(opcode.type()) || needs_float64(opcode.result_type()));
    }
    if ((needed & ~repertoire).none()) return repertoire;
  }
  return {};
}

}  // namespace kernlink
