// Says in words what the array compiler makes of a pending value.
#include "array/explain.hpp"

#include <fmt/format.h>

#include <set>

#include "array/lazy.hpp"
#include "array/recorder.hpp"
#include "base/text.hpp"
#include "interpret/interpreter.hpp"

namespace kernlink {
namespace {

using BufferName = std::function<std::string(int buffer)>;

/// Such as "#3 (float32, 4 kB), #5 (int64, 8 B)", with each buffer once.
std::string buffers_text(const std::vector<ir::Reference>& references, const ir::Graph& graph,
                         const BufferName& name) {
  std::set<int> seen;
  std::vector<std::string> names;
  for (const ir::Reference& reference : references) {
    if (reference.buffer == ir::none || !seen.insert(reference.buffer).second) continue;
    names.push_back(fmt::format("{} ({}, {})", name(reference.buffer), reference.map.type.name(),
                                bytes_text(graph.buffers[reference.buffer].bytes)));
  }
  return names.empty() ? "nothing" : join(names, ", ");
}

std::string step_text(int number, const ir::Step& step, const ir::Graph& graph, const BufferName& name) {
  const ir::Kernel& kernel = step.kernel;
  std::vector<ir::Reference> written;
  for (const ir::Output& output : kernel.outputs) written.push_back(output.reference);
  std::string text = fmt::format("kernel {}: {} over ({})\n  reads {}\n  writes {}\n", number, kernel.name(),
                                 fmt::join(kernel.shape, ", "), buffers_text(kernel.reads, graph, name),
                                 buffers_text(written, graph, name));
  if (number > 1 && !step.boundary.empty()) text += fmt::format("  apart because {}\n", step.boundary);
  return text;
}

std::string instructions_text(const ir::Kernel& kernel) {
  constexpr std::array kinds{"number",    "load", "load at", "advance", "quotient",
                             "remainder", "cast", "apply",   "reduce",  "call"};
  std::string text;
  for (std::size_t index = 0; index < kernel.instructions.size(); ++index) {
    const ir::Instruction& instruction = kernel.instructions[index];
    text += fmt::format("    v{} = {} {}", index, instruction.type.name(),
                        kinds.at(static_cast<std::size_t>(instruction.kind)));
    if (instruction.function != nullptr) text += fmt::format(" {}", instruction.function->name);
    if (instruction.reads_reference()) {
      const ir::Reference& read = kernel.reads[instruction.immediate];
      text += " " + ir::text_of(read.buffer, read.map);
    }
    for (const int input : instruction.inputs) {
      if (input != ir::none) text += fmt::format(" v{}", input);
    }
    text += '\n';
  }
  for (const ir::Output& output : kernel.outputs)
    text += fmt::format("    {} = v{}\n", ir::text_of(output.reference.buffer, output.reference.map),
                        output.value);
  return text;
}

/// Empty unless the interpreter would take the batch.
std::string interpreted_text(Context& context, const Batch& batch, const BufferName& name) {
  const auto is_small = [](const Batch::Entry& entry) { return entry.recorded->is_small; };
  if (Interpreter::of(context) == nullptr || !std::ranges::all_of(batch.entries, is_small)) return {};
  std::vector<std::string> actions;
  std::vector<ir::Reference> read, written;
  for (const ir::Graph::Node& node : batch.graph.nodes) {
    actions.push_back(ir::action_text(*node.statement));
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (std::ranges::count(written, node.inputs[slot], &ir::Reference::buffer) == 0)
        read.push_back({node.inputs[slot], node.statement->operands[slot].map});
    }
    written.push_back({node.target, node.statement->target});
  }
  return fmt::format("interpreted: {}\n  reads {}\n  writes {}\n", join(actions, ", "),
                     buffers_text(read, batch.graph, name), buffers_text(written, batch.graph, name));
}

/// Shows `look` the schedule that would compute `array` now.
void with_schedule(const Array& array, std::string_view operation,
                   const std::function<void(Context&, const Batch&, const Runnable&)>& look) {
  Storage* const demanded = View::of(array, operation).storage.get();
  Context& context = settled_home(array, operation);
  recorder::preview(context, {.demanded = {&demanded, 1}}, [&](const Batch& batch) {
    look(context, batch, Runnable(batch.graph, machine_of(context), ir::Fusing::all));
  });
}

}  // namespace

std::string stages_of(Context& context, const ir::Graph& graph, const Runnable& runnable) {
  std::string text = "kernlink: graph\n" + ir::text_of(graph) + "kernlink: schedule\n";
  int number = 0;
  for (const ir::Step& step : runnable.schedule.steps) {
    if (step.kernel.outputs.empty()) continue;
    text += step_text(++number, step, graph, [](int buffer) { return fmt::format("b{}", buffer); });
    text += instructions_text(step.kernel);
  }
  for (const auto& launcher : runnable.launchers) {
    if (launcher && !context.has_builtin(launcher->key()))
      text += "kernlink: source\n" + generate(launcher->plan(), context.info()).request.source;
  }
  return text;
}

std::string explain(const Array& array) {
  std::string text;
  if (View::of(array, "explain").storage->pending()) {
    with_schedule(array, "explain", [&](Context& context, const Batch& batch, const Runnable& runnable) {
      const auto name = [&](int buffer) { return fmt::format("#{}", batch.storages[buffer]->id()); };
      text = interpreted_text(context, batch, name);
      if (!text.empty()) return;
      int number = 0;
      for (const ir::Step& step : runnable.schedule.steps) {
        if (!step.kernel.outputs.empty()) text += step_text(++number, step, batch.graph, name);
      }
    });
  }
  return text.empty() ? "nothing is pending\n" : text;
}

std::string kernel_source(const Array& array) {
  constexpr std::string_view name = "kernel_source";
  const OneStatement statement;
  const Array nonempty = array.size() > 0 ? array : constant_array(0, array.dtype(), {}, nullptr);
  const Array copy = converted_lazily(nonempty, array.dtype(), name);
  std::string source;
  with_schedule(copy, name, [&](Context& context, const Batch& batch, const Runnable& runnable) {
    // The demanded buffer is the graph's first.
    const auto is_result = [](const ir::Output& output) { return output.reference.buffer == 0; };
    for (std::size_t step = 0; step < runnable.launchers.size(); ++step) {
      const ir::Kernel& kernel = runnable.schedule.steps[step].kernel;
      if (std::ranges::none_of(kernel.outputs, is_result)) continue;
      if (const Callee* call = batch.callee_of(kernel)) {
        source = call->source(kernel, batch);
      } else {
        source = generate(runnable.launchers[step]->plan(), context.info()).request.source;
      }
    }
  });
  return source;
}

}  // namespace kernlink
