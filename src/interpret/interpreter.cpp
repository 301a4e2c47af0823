#include "interpret/interpreter.hpp"

#include "base/settings.hpp"

namespace kernlink {

void add_opcodes(Opcodes& opcodes, const Command& command) {
  opcodes.set(command.opcode.number());
  for (const Command::Place& operand : command.operands()) opcodes.set(operand.cast.number());
}

std::unique_ptr<Interpreter> Interpreter::make_absent() {
  return std::unique_ptr<Interpreter>(new Interpreter({}, true));
}

Interpreter* Interpreter::make(Context& context) {
  // The checker looks at the arrays of one launch, and a backlog has those of many.
  const bool is_wanted = context.capabilities().interprets && !settings::emulates("no-interpreter") &&
                         !settings::emulates("checked");
  std::unique_ptr<Interpreter> made = make_absent();
  if (is_wanted && context.work_shape().group >= 32) {
    made = make_gpu_interpreter(context);
  } else if (is_wanted && context.work_shape().group == 1 && context.capabilities().host_memory) {
    made = make_host_interpreter(context);
  }
  Interpreter* known = nullptr;
  return context.interpreter.compare_exchange_strong(known, made.get()) ? made.release() : known;
}

}  // namespace kernlink
