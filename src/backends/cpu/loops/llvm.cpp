#include "backends/cpu/loops/llvm.hpp"

#include <algorithm>
#include <map>

namespace kernlink::cpu::llvm {

Module::Module(const Functions& functions, std::string_view bitcode)
    : Functions(functions), context(ContextCreate()) {
  // Its own handler would print, and end the process.
  ContextSetDiagnosticHandler(context, [](Handle, void*) {}, nullptr);
  const Handle buffer = CreateMemoryBufferWithMemoryRangeCopy(bitcode.data(), bitcode.size(), "");
  const bool has_failed = ParseBitcodeInContext2(context, buffer, &module) != 0;
  DisposeMemoryBuffer(buffer);
  if (has_failed) {
    ContextDispose(context);
    fail<CompileError>("LLVM cannot read Clang's output");
  }
  // Code is about to move from one function to another.
  StripModuleDebugInfo(module);
  builder = CreateBuilderInContext(context);
}

Module::~Module() {
  DisposeBuilder(builder);
  ContextDispose(context);
}

void Module::run_passes(const char* passes) const {
  const Handle options = CreatePassBuilderOptions();
  PassBuilderOptionsSetLoopVectorization(options, 0);
  PassBuilderOptionsSetLoopInterleaving(options, 0);
  PassBuilderOptionsSetSLPVectorization(options, 0);
  const Handle error = RunPasses(module, passes, nullptr, options);
  DisposePassBuilderOptions(options);
  if (error == nullptr) return;
  ConsumeError(error);
  fail<CompileError>("LLVM cannot run the passes {}", passes);
}

void Module::verify() const {
  constexpr int only_report = 2;
  char* text = nullptr;
  const bool is_broken = VerifyModule(module, only_report, &text) != 0;
  const std::string problem = text;
  DisposeMessage(text);
  if (is_broken) fail<CompileError>("the code is not valid: {}", problem.substr(0, 1000));
}

std::string Module::bitcode() const {
  const Handle buffer = WriteBitcodeToMemoryBuffer(module);
  std::string bytes(GetBufferStart(buffer), GetBufferSize(buffer));
  DisposeMemoryBuffer(buffer);
  return bytes;
}

std::vector<Handle> Module::chain(Handle first, Handle (*next)(Handle)) {
  std::vector<Handle> all;
  for (; first != nullptr; first = next(first)) all.push_back(first);
  return all;
}

std::vector<Value> Module::all_instructions(Value function) const {
  std::vector<Value> all;
  for (const Block block : blocks(function)) std::ranges::copy(instructions(block), std::back_inserter(all));
  return all;
}

std::vector<Block> Module::successors(Block block) const {
  const Value last = GetBasicBlockTerminator(block);
  std::vector<Block> all(GetNumSuccessors(last));
  for (unsigned index = 0; index < all.size(); ++index) all[index] = GetSuccessor(last, index);
  return all;
}

std::vector<Value> Module::operands(Value user) const {
  std::vector<Value> all(GetNumOperands(user));
  for (unsigned index = 0; index < all.size(); ++index) all[index] = GetOperand(user, index);
  return all;
}

std::vector<Value> Module::users(Value value) const {
  std::vector<Value> all;
  for (const Handle use : chain(GetFirstUse(value), GetNextUse)) {
    if (std::ranges::count(all, GetUser(use)) == 0) all.push_back(GetUser(use));
  }
  return all;
}

std::string_view Module::name(Value value) const {
  std::size_t length = 0;
  const char* start = GetValueName2(value, &length);
  return {start, length};
}

void Module::set_attribute(Value function, int position, std::string_view attribute, bool is_set) const {
  const unsigned kind = GetEnumAttributeKindForName(attribute.data(), attribute.size());
  if (kind == 0) return;
  if (!is_set) return RemoveEnumAttributeAtIndex(function, position, kind);
  AddAttributeAtIndex(function, position, CreateEnumAttribute(context, kind, 0));
}

void Module::go_after(Value instruction) const {
  do {
    instruction = GetNextInstruction(instruction);
  } while (op(instruction) == Op::phi);
  go_before(instruction);
}

Value Module::call(Value function, std::vector<Value> arguments) const {
  return BuildCall2(builder, GlobalGetValueType(function), function, arguments.data(), arguments.size(), "");
}

void Module::replace_in(Value user, Value value, const std::function<Value()>& make) const {
  // A phi must have one value for each block, however often that jumps to it.
  std::map<Value, Value> made;
  for (int index = 0; index < GetNumOperands(user); ++index) {
    if (GetOperand(user, index) != value) continue;
    const Value place = op(user) == Op::phi ? GetBasicBlockTerminator(GetIncomingBlock(user, index)) : user;
    if (!made.contains(place)) go_before(place), made[place] = make();
    SetOperand(user, index, made[place]);
  }
}

Block Module::split_before(Value instruction) const {
  const Block tail = GetInstructionParent(instruction), head = InsertBasicBlockInContext(context, tail, "");
  // With no terminator, the phis of its successors go on naming it.
  const Value last = GetBasicBlockTerminator(tail);
  InstructionRemoveFromParent(last);
  ReplaceAllUsesWith(tail, head);
  PositionBuilderAtEnd(builder, tail);
  InsertIntoBuilder(builder, last);
  PositionBuilderAtEnd(builder, head);
  while (GetFirstInstruction(tail) != instruction) move_here(GetFirstInstruction(tail));
  BuildBr(builder, tail);
  return head;
}

}  // namespace kernlink::cpu::llvm
