#include "array/batch.hpp"

#include <algorithm>

#include "interpret/command.hpp"

namespace kernlink {
namespace {

/// The recorder's lock guards it.
std::uint64_t last_visit = 0;

}  // namespace

Batch::Batch(Context& context, const Request& request, std::span<const std::unique_ptr<Recorded>> updates,
             std::span<const std::weak_ptr<Storage>> urgent, Interpreting interpreting)
    : visit_(++last_visit) {
  for (Storage* storage : request.demanded) {
    const int buffer = buffer_for(storage->shared_from_this());
    graph.buffers[buffer].demanded = true;
  }
  for (Storage* storage : request.expiring) {
    const int buffer = buffer_for(storage->shared_from_this());
    graph.buffers[buffer].expires = true;
    add_readers(buffer);
  }
  const auto add_statement = [&](Recorded& recorded, int place) {
    const int target = recorded.updated ? buffer_for(recorded.updated) : ir::none;
    entries.push_back({recorded.sequence, &recorded, target, place});
    add_inputs(recorded);
    if (target != ir::none) add_readers(target);
  };
  for (int place = 0; place < std::ssize(updates); ++place) add_statement(*updates[place], place);
  if (request.last != nullptr) add_statement(*request.last, ir::none);
  for (const std::weak_ptr<Storage>& each : urgent) {
    if (auto storage = each.lock(); storage && definition_of(*storage) != nullptr)
      buffer_for(std::move(storage));
  }
  add_definitions(context);
  // The one with no number comes last.
  std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.sequence - 1; });
  if (interpreting != Interpreting::never) choose_part(interpreting);
  if (!is_small && !request.for_interpreter) make_graph();
}

const Callee* Batch::callee_of(const ir::Kernel& kernel) const {
  const ir::Instruction* call = kernel.call();
  return call != nullptr ? entries[call->immediate].recorded->call.get() : nullptr;
}

bool Batch::is_long_and_light() const {
  // Scheduling a statement takes about as long as interpreting so many elements.
  constexpr std::int64_t usual_elements = 8192;
  if (graph.nodes.size() < least_long_graph || is_partial) return false;
  std::int64_t elements = 0;
  for (const Entry& entry : entries) {
    const ir::Statement& statement = entry.recorded->statement;
    if (!entry.recorded->is_small && !is_interpretable(statement, most_command_elements)) return false;
    elements += ir::count_of(statement.shape);
  }
  return elements <= usual_elements * std::ssize(entries);
}

int Batch::buffer_for(std::shared_ptr<Storage> storage) {
  Deferred& deferred = storage->deferred;
  if (std::exchange(deferred.visit, visit_) != visit_) {
    deferred.slot = static_cast<int>(storages.size());
    graph.buffers.push_back({storage->nbytes()});
    storages.push_back(std::move(storage));
  }
  return deferred.slot;
}

void Batch::add_inputs(const Recorded& recorded) {
  for (const auto& input : recorded.inputs) {
    if (input && input->deferred.visit != visit_) buffer_for(input);
  }
}

/// Adds the definitions that read a buffer which will change. One that no handle names need not be stored if
/// those that read it are, so its readers are added too.
void Batch::add_readers(int buffer) {
  SmallVector<int, 8> waiting{buffer};
  while (!waiting.empty()) {
    const int next = waiting.back();
    waiting.pop_back();
    Storage& storage = *storages[next];
    if (storage.deferred.readers.empty() || &storage == being_streamed) continue;
    readers_added_.resize(storages.size());
    if (std::exchange(readers_added_[next], 1) != 0) continue;

    auto& readers = storage.deferred.readers;
    const auto add_or_forget = [&](const std::weak_ptr<Storage>& each) {
      auto reader = each.lock();
      if (!reader || !reader->deferred.definition) return true;
      const int own = buffer_for(std::move(reader));
      if (!is_named(storages[own])) waiting.push_back(own);
      return false;
    };
    readers.erase(std::remove_if(readers.begin(), readers.end(), add_or_forget), readers.end());
  }
}

void Batch::add_definitions(Context& context) {
  // The list grows as it is walked.
  for (int buffer = 0; buffer < std::ssize(storages); ++buffer) {
    Recorded* definition = definition_of(*storages[buffer]);
    if (definition == nullptr) continue;
    if (&storages[buffer]->settle_on(context) != &context) {
      strays.push_back(storages[buffer]);
      continue;
    }
    entries.push_back({definition->sequence, definition, buffer});
    add_inputs(*definition);
  }
}

void Batch::choose_part(Interpreting interpreting) {
  constexpr std::size_t long_run = 32;
  const auto is_large = [](const Entry& entry) { return !entry.recorded->is_small; };
  const auto leading = static_cast<std::size_t>(std::ranges::find_if(entries, is_large) - entries.begin());
  is_small = leading == entries.size();
  if (is_small || interpreting != Interpreting::parts) return;
  // A large temporary would have to be stored if its readers were left for later.
  const auto is_large_temporary = [&](const std::shared_ptr<Storage>& input) {
    const Recorded* source = input ? definition_of(*input) : nullptr;
    return source != nullptr && !source->is_small && !is_named(storages[input->deferred.slot]);
  };
  const auto stays = [&](const Entry& entry) {
    return is_large(entry) || std::ranges::any_of(entry.recorded->inputs, is_large_temporary);
  };
  const auto trailing =
      static_cast<std::size_t>(std::find_if(entries.rbegin(), entries.rend(), stays) - entries.rbegin());
  // A loop that mixes small and large statements has a run at each end too, but those are a small share.
  if (2 * (leading + trailing) < entries.size()) return;
  if (leading >= long_run) {
    is_small = is_partial = true;
    entries.resize(leading);
  } else if (trailing >= long_run) {
    leave_for_later(entries.size() - trailing);
  }
}

/// What those statements use must be stored, and nothing may stay pending on what they write.
void Batch::leave_for_later(std::size_t first) {
  for (const Entry& entry : std::span(entries.data(), entries.size()).subspan(first)) {
    for (const auto& input : entry.recorded->inputs) {
      if (input) graph.buffers[input->deferred.slot].demanded = true;
    }
    if (entry.recorded->updated)
      graph.buffers[entry.target].demanded = graph.buffers[entry.target].expires = true;
  }
  entries.resize(first);
  is_partial = true;
}

void Batch::make_graph() {
  // Each storage has one owner in `storages`.
  SmallVector<int, 12> owners(storages.size(), 1);
  graph.nodes.reserve(entries.size());
  for (const Entry& entry : entries) {
    const Recorded& recorded = *entry.recorded;
    ir::Graph::Node& node = graph.nodes.emplace_back(ir::Graph::Node{&recorded.statement,
                                                                     entry.target,
                                                                     {},
                                                                     !recorded.updated,
                                                                     recorded.urgent,
                                                                     recorded.computed_before,
                                                                     recorded.is_trivial()});
    for (const auto& input : recorded.inputs) {
      node.inputs.push_back(input ? input->deferred.slot : ir::none);
      if (input) ++owners[input->deferred.slot];
    }
    if (recorded.updated) ++owners[entry.target];
  }
  // Only what is written matters, and leaving the rest out lets more graphs be equal.
  for (const Entry& entry : entries) {
    if (entry.target != ir::none)
      graph.buffers[entry.target].kept = storages[entry.target].use_count() > owners[entry.target];
  }
}

}  // namespace kernlink
