#include "array/launching.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/thread_pool.hpp"
#include "schedule/liveness.hpp"

namespace kernlink {

Access access_to(const ir::Kernel& kernel, int buffer, std::int64_t bytes) {
  Access access = Access::read;
  for (const ir::Output& output : kernel.outputs) {
    if (output.reference.buffer != buffer) continue;
    if (output.reference.indirect) return Access::write;
    const bool is_read = std::ranges::count(kernel.reads, buffer, &ir::Reference::buffer) > 0;
    if (!is_read && ir::covers(output.reference.map, kernel.shape, bytes)) return Access::produce;
    access = Access::write;
  }
  return access;
}

void add_arguments(LaunchArguments& arguments, const ir::Plan& plan, std::span<const std::int64_t> layout,
                   const ir::Graph& graph, std::span<const Address> blocks) {
  arguments.push_back(
      LaunchArgument::of_value(layout.data(), static_cast<std::int64_t>(layout.size_bytes())));
  for (const Address block : blocks) arguments.push_back(LaunchArgument::of_buffer(block));
  for (const ir::Instruction& instruction : plan.kernel.instructions) {
    if (!takes_argument(instruction)) continue;
    const void* bytes = &instruction.immediate;
    if (instruction.kind == ir::Instruction::Kind::number) {
      const auto [node, operand] = ir::NumberSource::of(instruction);
      bytes = graph.nodes[node].statement->operands[operand].number.data();
    }
    arguments.push_back(LaunchArgument::of_value(bytes, register_type(instruction.type).size()));
  }
}

void require_types(const Context& context, const ir::Kernel& kernel) {
  if (!context.info().float64 &&
      std::ranges::any_of(kernel.instructions, needs_float64, &ir::Instruction::type)) {
    fail("{} has no float64, which this expression needs; load the data with single precision",
         context.info().name);
  }
}

Launcher::Launcher(const ir::Kernel& kernel, std::span<const ir::Graph::Buffer> buffers,
                   const ir::Machine& machine)
    : plan_(kernel, buffers, machine),
      key_(plan_.key()),
      layout_(plan_.layout()),
      geometry_{.grid = {plan_.groups(), 1, 1}, .block = {plan_.group, 1, 1}} {
  for (const int buffer : plan_.buffers)
    accesses_.push_back(access_to(kernel, buffer, buffers[buffer].bytes));
}

Prepared Launcher::prepare(Context& context) const {
  require_types(context, plan_.kernel);
  return context.prepare_builtin(generate(plan_, context.info()));
}

void Launcher::launch(Context& context, const ir::Graph& graph, Storages storages, const ir::Offsets& moves) {
  std::shared_ptr<Program> program = program_.lock();
  if (!program) program_ = program = context.builtin(key_, [&] { return prepare(context); });
  if (geometry_.grid[0] > context.info().max_grid[0])
    fail("{}: the array's shape needs too large a launch", program->name);
  SmallVector<Use, 8> uses;
  for (std::size_t index = 0; index < accesses_.size(); ++index)
    uses.push_back({storages[plan_.buffers[index]].get(), accesses_[index]});
  Gate gate(context, {uses.data(), uses.size()}, program->name, Gate::Caller::scheduler);
  SmallVector<Address, 8> blocks;
  for (const Use& use : uses) blocks.push_back(gate.address(*use.storage));
  Layout moved;
  const LaunchArguments arguments = arguments_for(graph, {blocks.data(), blocks.size()}, moves, moved);
  context.launch(gate, *program, geometry_, {arguments.data(), arguments.size()});
}

bool Launcher::add_to_list(Context& context, const ir::Graph& graph, Storages storages,
                           const ir::Offsets& moves) {
  std::shared_ptr<Program> program = program_.lock();
  if (!program || program->checked) return false;
  QuickGate gate(context);
  if (!gate.is_open()) return false;
  SmallVector<Address, 8> blocks;
  for (std::size_t index = 0; index < accesses_.size(); ++index) {
    Storage& storage = *storages[plan_.buffers[index]];
    blocks.push_back(accesses_[index] == Access::read ? gate.read(storage) : gate.write(storage));
    if (blocks.back() == 0) return false;
  }
  Layout moved;
  const LaunchArguments arguments = arguments_for(graph, {blocks.data(), blocks.size()}, moves, moved);
  context.launch_list->add(std::move(program), geometry_, {arguments.data(), arguments.size()});
  for (std::size_t index = 0; index < accesses_.size(); ++index) {
    if (accesses_[index] != Access::read) gate.commit(*storages[plan_.buffers[index]]);
  }
  return true;
}

LaunchArguments Launcher::arguments_for(const ir::Graph& graph, std::span<const Address> blocks,
                                        const ir::Offsets& moves, Layout& moved) const {
  std::span<const std::int64_t> layout = layout_;
  if (!moves.empty()) {
    moved.assign(layout_.begin(), layout_.end());
    plan_.move_streams({moved.data(), moved.size()}, moves);
    layout = {moved.data(), moved.size()};
  }
  LaunchArguments arguments;
  add_arguments(arguments, plan_, layout, graph, blocks);
  return arguments;
}

Runnable::Runnable(const ir::Graph& graph, const ir::Machine& machine, ir::Fusing fusing)
    : schedule(ir::schedule(graph, machine, fusing)) {
  for (const ir::Step& step : schedule.steps) {
    const ir::Kernel& kernel = step.kernel;
    const bool launches =
        !kernel.outputs.empty() && kernel.outputs[0].reference.buffer != ir::none && kernel.call() == nullptr;
    launchers.push_back(launches
                            ? std::make_unique<Launcher>(
                                  step.kernel, std::span(graph.buffers.data(), graph.buffers.size()), machine)
                            : nullptr);
  }
}

void Runnable::compile_ahead(Context& context) const {
  std::map<std::string_view, const Launcher*> by_key;
  for (const auto& launcher : launchers) {
    if (launcher && !context.has_builtin(launcher->key())) by_key.emplace(launcher->key(), launcher.get());
  }
  if (by_key.size() < 2) return;
  const std::vector missing(by_key.begin(), by_key.end());
  std::vector<std::optional<Prepared>> prepared(missing.size());
  parallel_for(std::ssize(missing), [&](std::int64_t index) {
    try {
      prepared[index] = missing[index].second->prepare(context);
    } catch (const Error&) {
      // The launch meets it again, once the steps before have run.
    }
  });
  for (std::size_t index = 0; index < missing.size(); ++index) {
    if (prepared[index])
      context.builtin(missing[index].second->key(), [&] { return *std::move(prepared[index]); });
  }
}

}  // namespace kernlink
