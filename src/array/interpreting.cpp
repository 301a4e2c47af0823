#include "array/interpreting.hpp"

#include "base/invariant.hpp"
#include "schedule/liveness.hpp"

namespace kernlink {

bool interpret_quickly(Interpreter& interpreter, Context& context, const Recorded& recorded,
                       Storage& target) {
  Command command(recorded.statement, interpreter.machine());
  return direct::run(interpreter, context, command, inputs_of(recorded), target);
}

void interpret(Interpreter& interpreter, Context& context, const Recorded& recorded, Storage& target) {
  const ir::Statement& statement = recorded.statement;
  SmallVector<Use, 4> uses;
  bool overwrites = !recorded.updated || ir::covers(statement, target.nbytes());
  for (const auto& input : recorded.inputs) {
    if (input) uses.push_back({input.get(), Access::read});
    if (input.get() == &target) overwrites = false;
  }
  uses.push_back({&target, overwrites ? Access::produce : Access::write});
  Gate gate(context, {uses.data(), uses.size()},
            statement.function != nullptr ? statement.function->name : "copy", Gate::Caller::scheduler);
  Command command(statement, interpreter.machine());
  for (std::size_t slot = 0; slot < command.operand_count; ++slot) {
    if (recorded.inputs[slot]) command.all_operands[slot].block = gate.address(*recorded.inputs[slot]);
  }
  command.target.block = gate.address(target);
  const bool has_run = interpreter.run(command);
  invariant(has_run, "an interpreter forgets no opcode");
  gate.commit();
}

bool learn_the_rest(Interpreter& interpreter, const Batch& batch) {
  Opcodes opcodes;
  for (const Batch::Entry& entry : batch.entries) {
    if (entry.recorded != nullptr)
      add_opcodes(opcodes, Command(entry.recorded->statement, interpreter.machine()));
  }
  return interpreter.learn(opcodes, batch.entries.size());
}

}  // namespace kernlink
