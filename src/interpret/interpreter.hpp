#pragma once

#include <bitset>

#include "interpret/command.hpp"
#include "queue/context.hpp"

// Small statements need no kernel of their own. On `cpu` they go through loops that were compiled with the
// library, and on a GPU one launch walks a whole list of them. Both are made from the table of functions, and
// give the bits that a compiled kernel would.
namespace kernlink {

using Opcodes = std::bitset<Opcode::count>;
void add_opcodes(Opcodes& opcodes, const Command& command);

class Interpreter {
 public:
  virtual ~Interpreter() = default;

  /// Null for a device that compiles every statement, as OpenCL on a CPU does.
  static Interpreter* of(Context& context) {
    Interpreter* known = context.interpreter.load(std::memory_order_acquire);
    if (known == nullptr) known = make(context);
    return known->is_absent_ ? nullptr : known;
  }

  /// What `Context::interpreter` holds for such a device.
  static std::unique_ptr<Interpreter> make_absent();

  const ir::Machine& machine() const { return machine_; }

  /// Runs the command, or adds it to the device's backlog. The queue lock is held. It returns false, and does
  /// nothing, if it has yet to learn one of the command's opcodes.
  virtual bool run(const Command& /*command*/) { return false; }
  /// Comes after the commands of a batch, which then count as one launch. No lock is held.
  virtual void end_batch() {}
  /// Whether it has every opcode from the start.
  virtual bool knows_all() const { return false; }
  /// Compiles what these need. No lock is held. It returns false if the device lacks one of their types,
  /// or if so few `statements` had better have a kernel of their own.
  virtual bool learn(const Opcodes& /*opcodes*/, std::size_t /*statements*/) { return true; }

 protected:
  Interpreter(const ir::Machine& machine, bool is_absent = false)
      : machine_(machine), is_absent_(is_absent) {}

 private:
  static Interpreter* make(Context& context);

  const ir::Machine machine_;
  const bool is_absent_;
};

std::unique_ptr<Interpreter> make_host_interpreter(Context& context);
std::unique_ptr<Interpreter> make_gpu_interpreter(Context& context);

}  // namespace kernlink
