#include "schedule/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace kernlink::ir {

int Kernel::add(const Reference& read) {
  const auto found = std::ranges::find(reads, read);
  if (found != reads.end()) return static_cast<int>(found - reads.begin());
  reads.push_back(read);
  return static_cast<int>(reads.size()) - 1;
}

int Kernel::add(const Instruction& instruction) {
  // An equal instruction can only come after the inputs.
  const auto first = instructions.begin() + (std::ranges::max(instruction.inputs) + 1);
  const auto found = std::find(first, instructions.end(), instruction);
  if (found != instructions.end()) return static_cast<int>(found - instructions.begin());
  instructions.push_back(instruction);
  return static_cast<int>(instructions.size()) - 1;
}

const Instruction* Kernel::call() const {
  const auto found = std::ranges::find(instructions, Instruction::Kind::call, &Instruction::kind);
  return found != instructions.end() ? &*found : nullptr;
}

Kernel Kernel::before_call() const {
  const int operand = call()->inputs[0];
  Reference result{none, {instructions[operand].type}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    result.map.strides.push_back(count_of(shape, axis + 1));
  Kernel part = *this;
  part.outputs = {{result, operand}};
  part.remove_dead_code();
  return part;
}

void Kernel::remove_dead_code() {
  std::vector<char> needed(instructions.size());
  for (const Output& output : outputs) needed[output.value] = 1;
  if (scatters()) needed[outputs[0].position] = 1;
  for (std::size_t index = instructions.size(); index-- > 0;) {
    for (const int input : instructions[index].inputs) {
      if (needed[index] != 0 && input != none) needed[input] = 1;
    }
  }
  if (std::ranges::count(needed, 0) == 0) return;

  const std::vector<Instruction> before = std::exchange(instructions, {});
  const std::vector<Reference> reads_before = std::exchange(reads, {});
  std::vector<int> renamed(before.size(), none);
  for (std::size_t index = 0; index < before.size(); ++index) {
    if (needed[index] == 0) continue;
    Instruction instruction = before[index];
    for (int& input : instruction.inputs) {
      if (input != none) input = renamed[input];
    }
    if (instruction.reads_reference()) instruction.immediate = add(reads_before[instruction.immediate]);
    renamed[index] = static_cast<int>(instructions.size());
    instructions.push_back(instruction);
  }
  for (Output& output : outputs) output.value = renamed[output.value];
  if (scatters()) outputs[0].position = renamed[outputs[0].position];
  const bool reduces = std::ranges::count(instructions, Instruction::Kind::reduce, &Instruction::kind) > 0;
  if (!reduces && std::ranges::none_of(outputs, &Output::per_line)) reduced = {};
}

std::string Kernel::name() const {
  std::vector<std::string> names;
  for (const Instruction& instruction : instructions) {
    std::string name;
    if (instruction.function != nullptr) name = instruction.function->name;
    if (instruction.kind == Instruction::Kind::cast) name = "astype";
    if (instruction.kind == Instruction::Kind::load_at) name = "gather";
    if (instruction.kind == Instruction::Kind::reduce)
      name = fmt::format("reduce by {}", instruction.function->name);
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (scatters()) names.emplace_back("scatter");
  if (names.empty()) names.emplace_back(reads.empty() ? "fill" : "copy");
  return fmt::format("fused({})", join(names, ", "));
}

bool lies_along_rows(const Reference& reference) {
  // A pixel has up to four channels.
  constexpr std::int64_t widest_step = 4;
  const Dims& strides = reference.map.strides;
  return reference.buffer == none || strides.empty() || std::abs(strides.back()) <= widest_step;
}

}  // namespace kernlink::ir
