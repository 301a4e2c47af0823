#pragma once

#include "array/batch.hpp"
#include "array/direct.hpp"

// From a small statement to its device's interpreter.
namespace kernlink {

inline direct::Inputs inputs_of(const Recorded& recorded) {
  direct::Inputs inputs{};
  for (std::size_t slot = 0; slot < recorded.inputs.size(); ++slot)
    inputs[slot] = recorded.inputs[slot].get();
  return inputs;
}

/// Runs the statement, or adds it to the device's backlog, if that takes no wait, transfer or compile.
/// Nothing that is pending comes before it.
bool interpret_quickly(Interpreter& interpreter, Context& context, const Recorded& recorded, Storage& target);
/// The same, whatever it takes. The interpreter has learnt the statement's opcodes.
void interpret(Interpreter& interpreter, Context& context, const Recorded& recorded, Storage& target);

/// Teaches it the opcodes of the batch's statements that have not run. False if it cannot have them all.
bool learn_the_rest(Interpreter& interpreter, const Batch& batch);

}  // namespace kernlink
