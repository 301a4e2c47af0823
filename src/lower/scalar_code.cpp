#include "lower/scalar_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "queue/context.hpp"

namespace kernlink {
namespace {

std::string_view suffix_of(DType type) { return needs_float64(type) ? "64" : "32"; }

/// A cast that C leaves undefined is held to the type's range, so that every device agrees.
std::string cast_code(DType from, DType to) {
  if (to == bool_) return from.is_complex() ? "a.x != 0 || a.y != 0" : "a != 0";
  if (to.is_complex()) {
    return fmt::format("kl_pair{}({})", suffix_of(to), from.is_complex() ? "a.x, a.y" : "a, 0");
  }
  if (to == float16 && from == float64) return "kl_narrow_for_half(a)";
  if (!to.is_integer() || !from.is_floating()) return "a";
  const std::int64_t bits = to.size() * 8 - (to.is_signed_integer() ? 1 : 0);
  if (bits <= 16) {
    // Every float holds these bounds, so that a minimum and a maximum do it, which vectorise well.
    const std::int64_t greatest = (std::int64_t{1} << bits) - 1;
    if (!to.is_signed_integer()) return fmt::format("(int)KL_MIN(KL_MAX(a, (T)0), (T){})", greatest);
    return fmt::format("(int)KL_MIN(KL_MAX(a == a ? a : (T)0, (T){}), (T){})", -greatest - 1, greatest);
  }
  const std::string highest = fmt::format("({})(~(kl_uint64)0 >> {})", stored_name(to), 64 - bits);
  const std::string lowest =
      to.is_signed_integer() ? fmt::format("a <= -0x1p{}f ? -{} - 1", bits, highest) : "a <= 0 ? 0";
  return fmt::format("a != a ? 0 : {} : a >= 0x1p{}f ? {} : ({})a", lowest, bits, highest, stored_name(to));
}

/// The operator, if the instruction's code is as plain as "a * b". A long formula is mostly such arithmetic,
/// and compiles sooner with no calls to inline.
std::string_view infix_of(const ir::Instruction& instruction) {
  if (instruction.function == nullptr || (instruction.type != float32 && instruction.type != float64))
    return {};
  const std::string_view code = instruction.function->code_for(instruction.type);
  return code == "a + b" || code == "a - b" || code == "a * b" ? code.substr(2, 1) : "";
}

/// Whether the instruction combines two truth values, and so does another. types.kl says why that matters.
bool is_one_of_several_logical(const ir::Kernel& kernel, const ir::Instruction& instruction) {
  const auto is_logical = [&](const ir::Instruction& each) {
    return each.kind == ir::Instruction::Kind::apply && each.inputs[1] != ir::none &&
           kernel.instructions[each.inputs[1]].type == bool_;
  };
  return is_logical(instruction) && std::ranges::count_if(kernel.instructions, is_logical) > 1;
}

}  // namespace

std::string loaded(const std::string& x, DType type) {
  if (type == float16) return fmt::format("kl_from_half({})", x);
  return type == bool_ ? x + " != 0" : x;
}

std::string for_storing(const std::string& x, DType type) {
  return type == float16 ? fmt::format("kl_to_half({})", x) : x;
}

std::string ScalarCode::expression(const ir::Kernel& kernel, const ir::Instruction& instruction) {
  std::vector<DType> types;
  std::vector<std::string> operands;
  const bool as_integers = is_one_of_several_logical(kernel, instruction);
  for (const int input : instruction.inputs) {
    if (input == ir::none) break;
    types.push_back(kernel.instructions[input].type);
    operands.push_back(as_integers ? fmt::format("kl_as_integer(v{})", input) : fmt::format("v{}", input));
  }
  const DType type = instruction.type;
  const std::string function =
      instruction.function != nullptr ? operation(*instruction.function, type, types) : cast(types[0], type);
  return fmt::format("{}({})", function, join(operands, ", "));
}

std::string ScalarCode::body_of(const Formula& formula, std::span<const std::string> names,
                                const std::vector<std::string>& uses) {
  const ir::Kernel& kernel = formula.kernel;
  std::string body;
  for (int index = 0; index < std::ssize(kernel.instructions); ++index) {
    const ir::Instruction& instruction = kernel.instructions[index];
    const std::string type = register_name(instruction.type);
    std::string value;
    if (instruction.kind == ir::Instruction::Kind::number) {
      const auto words = std::bit_cast<std::array<std::uint32_t, 4>>(formula.numbers.at(index));
      body += fmt::format("  const union {{ kl_uint32 words[4]; {} value; }} n{} = {{{{{}u}}}};\n", type,
                          index, fmt::join(words, "u, "));
      value = fmt::format("n{}.value", index);
    } else if (instruction.reads_reference()) {
      value = loaded(names[formula.variables[instruction.immediate]], instruction.type);
    } else if (const std::string_view symbol = infix_of(instruction); !symbol.empty()) {
      value = fmt::format("v{} {} v{}", instruction.inputs[0], symbol, instruction.inputs[1]);
    } else {
      value = expression(kernel, instruction);
    }
    body += fmt::format("  const {} v{} = {};\n", type, index, value);
    for (std::size_t output = 0; output < uses.size(); ++output) {
      if (kernel.outputs[output].value == index) body += fmt::format("  {}(v{});\n", uses[output], index);
    }
  }
  return body;
}

std::string ScalarCode::operation(const Operator& function, DType result,
                                  const std::vector<DType>& operands) {
  const DType type = operands.back();
  for (const std::string_view file : split(function.helpers, ' ')) {
    if (!file.empty() && std::ranges::count(own_helpers_, file) == 0) own_helpers_.push_back(file);
  }
  std::string code;
  for (const char c : function.code_for(type)) code += c == '$' ? suffix_of(type) : std::string_view(&c, 1);
  return define(fmt::format("kl_{}_{}", function.name, type.name()), result, operands, code);
}

std::string ScalarCode::cast(DType from, DType to) {
  return define(fmt::format("kl_{}_to_{}", from.name(), to.name()), to, {from}, cast_code(from, to));
}

std::string ScalarCode::definitions() const {
  std::string source;
  for (const std::string_view file : own_helpers_) source += embedded_file(file);
  if (has_helpers_) source += embedded_file("lower/integer_math.kl");
  for (const auto& [bits, has_complex] : precisions_) {
    source += fmt::format(
        "#define REAL kl_float{0}\n#define COMPLEX kl_complex{1}\n#define SUFFIXED(name) name##{0}\n"
        "#define LITERAL(digits) digits{2}\n#define BY_PRECISION(of32, of64) of{0}\n",
        bits, 2 * bits, bits == 32 ? "##f" : "");
    source += embedded_file("lower/real_math.kl");
    if (has_complex) source += embedded_file("lower/complex_math.kl");
    if (has_complex) source += embedded_file("lower/wide_float.kl");
    source += "#undef REAL\n#undef COMPLEX\n#undef SUFFIXED\n#undef LITERAL\n#undef BY_PRECISION\n";
  }
  for (const auto& [name, definition] : definitions_) source += definition;
  return source;
}

std::string ScalarCode::define(const std::string& name, DType result, const std::vector<DType>& operands,
                               std::string code) {
  const DType type = operands.back();
  if (code.find("kl_") != std::string::npos) {
    has_helpers_ = true;
    for (const DType each : {type, result}) {
      if (Operator::category(each) >= 2) precisions_[needs_float64(each) ? 64 : 32] |= each.is_complex();
    }
  }
  std::vector<std::string> parameters;
  parameters.reserve(operands.size());
  for (const DType operand : operands) {
    parameters.push_back(fmt::format("{} {}", register_name(operand), "abc"[parameters.size()]));
  }
  if (!result.is_complex()) code = fmt::format("({})({})", register_name(result), code);
  if (result == float16) code = fmt::format("kl_round_half({})", code);
  definitions_[name] = fmt::format(
      "KL_FUNCTION {} {}({}) {{\n  typedef {} T;\n  typedef {} U;\n  enum {{ BITS = {}, SIGNED = {:d}, "
      "HALF = {:d} }};\n"
      "  return {};\n}}\n",
      register_name(result), name, join(parameters, ", "), register_name(type),
      type.size() == 8 ? "kl_uint64" : "kl_uint32", type.size() * 8, type.is_signed_integer(),
      type == float16, code);
  return name;
}

}  // namespace kernlink
