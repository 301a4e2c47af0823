#include "backends/cpu/loops/gpu_arithmetic.hpp"

#include <algorithm>
#include <cmath>

namespace kernlink::cpu {
namespace {

using llvm::Op;

/// x / 0 has all bits set, x % 0 is x, and INT_MIN / -1 wraps.
llvm::Value safe_division(const llvm::Module& code, Op how, llvm::Value x, llvm::Value divisor) {
  const auto number = [&](int value) { return code.number(code.TypeOf(x), value); };
  const auto divisor_is = [&](int value) {
    return code.BuildICmp(code.builder, llvm::equal, divisor, number(value), "");
  };
  llvm::Value safe = code.select(divisor_is(0), number(1), divisor);
  if (how == Op::sdiv || how == Op::srem) safe = code.select(divisor_is(-1), number(1), safe);
  llvm::Value result = code.binary(how, x, safe);
  if (how == Op::sdiv) result = code.select(divisor_is(-1), code.binary(Op::sub, number(0), x), result);
  return code.select(divisor_is(0), how == Op::sdiv || how == Op::udiv ? number(-1) : x, result);
}

llvm::Value safe_shift(const llvm::Module& code, Op how, llvm::Value x, llvm::Value count) {
  const llvm::Type type = code.TypeOf(x);
  const unsigned bits = code.GetIntTypeWidth(type);
  const llvm::Value fits = code.BuildICmp(code.builder, llvm::below, count, code.number(type, bits), "");
  if (how == Op::ashr) return code.binary(how, x, code.select(fits, count, code.number(type, bits - 1)));
  return code.select(fits, code.binary(how, x, count), code.number(type, 0));
}

/// A GPU converts to 32 bits or 64, and then drops the bits that a narrower type lacks.
llvm::Value safe_conversion(const llvm::Module& code, Op how, llvm::Value x, llvm::Type wanted) {
  const int bits = std::max<int>(code.GetIntTypeWidth(wanted), 32), digits = bits - int{how == Op::to_signed};
  const llvm::Type type = code.integers(bits);
  const auto compared = [&](int predicate, double bound) {
    return code.BuildFCmp(code.builder, predicate, x, code.ConstReal(code.TypeOf(x), bound), "");
  };
  const auto constant = [&](std::uint64_t value) { return code.ConstInt(type, value, 0); };
  const std::uint64_t top_bit = std::uint64_t{1} << (bits - 1);
  llvm::Value result = code.BuildCast(code.builder, how, x, type, "");
  result =
      code.select(compared(llvm::at_least, std::ldexp(1, digits)), constant(~0ULL >> (64 - digits)), result);
  result = how == Op::to_signed
               ? code.select(compared(llvm::at_most, -std::ldexp(1, digits)), constant(top_bit), result)
               : code.select(compared(llvm::at_most, 0), constant(0), result);
  const bool is_wide = bits == 64 || code.GetTypeKind(code.TypeOf(x)) == llvm::double_kind;
  result = code.select(compared(llvm::unordered, 0), constant(is_wide ? top_bit : 0), result);
  return code.BuildCast(code.builder, Op::trunc, result, wanted, "");
}

}  // namespace

void use_gpu_arithmetic(const llvm::Module& code, llvm::Value function) {
  for (const llvm::Value instruction : code.all_instructions(function)) {
    const llvm::Type type = code.TypeOf(instruction);
    if (code.GetTypeKind(type) != llvm::integer_kind) continue;
    const Op how = code.op(instruction);
    const auto operand = [&](int index) { return code.GetOperand(instruction, index); };
    code.go_before(instruction);
    llvm::Value safe = nullptr;
    if (how == Op::udiv || how == Op::sdiv || how == Op::urem || how == Op::srem) {
      safe = safe_division(code, how, operand(0), operand(1));
    } else if (how == Op::shl || how == Op::lshr || how == Op::ashr) {
      safe = safe_shift(code, how, operand(0), operand(1));
    } else if ((how == Op::to_signed || how == Op::to_unsigned) && code.GetIntTypeWidth(type) <= 64) {
      safe = safe_conversion(code, how, operand(0), type);
    }
    if (safe == nullptr) continue;
    code.ReplaceAllUsesWith(instruction, safe);
    code.InstructionEraseFromParent(instruction);
  }
}

}  // namespace kernlink::cpu
