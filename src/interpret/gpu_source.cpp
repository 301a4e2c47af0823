#include "interpret/gpu_source.hpp"

#include "base/text.hpp"
#include "kernels/kernel_file.hpp"
#include "lower/scalar_code.hpp"

namespace kernlink {
namespace {

/// The expression that applies `opcode` to the values a, b and c.
std::string case_code(ScalarCode& code, Opcode opcode) {
  std::vector<DType> types;
  std::vector<std::string> operands;
  for (int slot = 0; slot < opcode.arity(); ++slot) {
    const DType type = types.emplace_back(opcode.operand_type(slot));
    operands.push_back(loaded(fmt::format("unpack_{}({})", type.name(), "abc"[slot]), type));
  }
  const DType result = opcode.result_type();
  const std::string function =
      opcode.is_cast() ? code.cast(opcode.type(), result) : code.operation(opcode.function(), result, types);
  return fmt::format("pack_{}({})", result.name(),
                     for_storing(fmt::format("{}({})", function, join(operands, ", ")), result));
}

}  // namespace

Cases cases_for(const Opcodes& opcodes) {
  Cases cases{};
  std::uint16_t last = 0;
  for (int number = 1; number < Opcode::count; ++number) {
    if (opcodes[number]) cases[number] = ++last;
  }
  return cases;
}

ProgramSource interpreter_source(const Opcodes& opcodes, const TapeShape& shape, const DeviceInfo& device) {
  std::string macros =
      fmt::format("#define MOST_ELEMENTS {}\n#define CELLS {}\n#define SLOTS {}\n#define EACH_SLOT(X)",
                  most_interpreted_elements, shape.cells, shape.slots);
  for (int slot = 0; slot < shape.slots; ++slot) macros += fmt::format(" X({})", slot);
  macros += "\n#define CASES(a, b, c)";
  ScalarCode code;
  const Cases cases = cases_for(opcodes);
  for (int number = 0; number < Opcode::count; ++number) {
    if (cases[number] != 0)
      macros += fmt::format(" \\\n  case {}: return {};", cases[number], case_code(code, Opcode(number)));
  }
  const std::string definitions =
      builtin_prelude(device, {.group = shape.group}) + code.definitions() + macros + '\n';
  return {"interpreter",
          {.source = kernel_file_source("interpret/interpreter.kl", definitions), .entry = "kl_main"}};
}

}  // namespace kernlink
