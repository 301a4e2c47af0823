#include "array/schedule_cache.hpp"

#include <algorithm>
#include <cstdio>

#include "array/explain.hpp"
#include "base/settings.hpp"

namespace kernlink {
namespace {

/// A schedule takes about a kilobyte for each statement.
constexpr std::size_t most_cached_nodes = 1 << 15;

// A program that mixes a few small statements in ever new orders, as threads and events do, would compile a
// kernel for each order, to save a launch or two. So past a few arrangements of the same functions, a graph
// must recur before it is fused. That changes no bit. schedule/turns.cpp does the like for long graphs.
constexpr int most_arrangements = 8;
constexpr int uses_before_fusing = 1024;
constexpr std::size_t most_steps_put_off = 12;

}  // namespace

bool ScheduleCache::admits_kernels_of(Context& context, const Runnable& runnable) {
  const std::vector<ir::Step>& steps = runnable.schedule.steps;
  const auto is_large = [](const ir::Step& step) {
    return ir::count_of(step.kernel.shape) > ir::launch_bound_elements;
  };
  if (steps.size() > most_steps_put_off || std::ranges::any_of(steps, is_large)) return true;
  SmallVector<int*, 4> counts;
  for (const auto& launcher : runnable.launchers) {
    if (launcher && launcher->plan().kernel.outputs.size() > 1 && !context.has_builtin(launcher->key()))
      counts.push_back(&arrangements_[launcher->plan().kernel.name()]);
  }
  if (std::ranges::any_of(counts, [](const int* count) { return *count >= most_arrangements; })) return false;
  for (int* count : counts) ++*count;
  return true;
}

ScheduleCache::Entry ScheduleCache::make_entry(Context& context, const ir::Graph& graph, ir::Fusing fusing,
                                               bool may_put_off) {
  Entry entry{std::make_shared<Runnable>(graph, machine_of(context), fusing)};
  if (may_put_off && !admits_kernels_of(context, *entry.runnable)) {
    entry.runnable = std::make_shared<Runnable>(graph, machine_of(context), ir::Fusing::one_result);
    entry.uses_until_fused = uses_before_fusing;
  }
  if (settings::shows_stages()) std::fputs(stages_of(context, graph, *entry.runnable).c_str(), stderr);
  if (entry.runnable->launchers.size() > 1) entry.runnable->compile_ahead(context);
  return entry;
}

bool ScheduleCache::is_new(const ir::Graph& graph) {
  constexpr std::size_t most_met = 8;
  const Hash structure = ir::structure_of(graph, ir::origins_of(graph));
  if (entries_.contains({structure, ir::Fusing::all}) || met_.contains(structure)) return false;
  if (met_.size() == most_met) met_.clear();
  met_.insert(structure);
  return true;
}

ScheduleCache::Found ScheduleCache::find(Context& context, const ir::Graph& graph, ir::Fusing fusing) {
  // Kernels that are cut into pieces, or handed to a built-in, are taken as they stand.
  const auto is_built_in = [](const ir::Graph::Node& node) {
    return node.target == ir::none || node.statement->kind == ir::Statement::Kind::call;
  };
  const bool may_move = fusing == ir::Fusing::all && std::ranges::none_of(graph.nodes, is_built_in);
  ir::Offsets origins = may_move ? ir::origins_of(graph) : ir::Offsets(graph.buffers.size(), 0);
  const std::pair key(ir::structure_of(graph, origins), fusing);

  const auto found = entries_.find(key);
  const bool is_new = found == entries_.end();
  if (graph.nodes.size() >= least_long_graph)
    long_misses_ = is_new && met_.erase(key.first) == 0 ? long_misses_ + 1 : 0;
  if (!is_new && found->second.uses_until_fused != 1) {
    Entry& entry = found->second;
    if (entry.uses_until_fused > 0) --entry.uses_until_fused;
    if (origins == entry.origins) return {entry.runnable, {}};
    std::ranges::transform(origins, entry.origins, origins.begin(), std::minus());
    return {entry.runnable, std::move(origins)};
  }

  Entry entry = make_entry(context, graph, fusing, is_new);
  entry.origins = std::move(origins);
  if (nodes_ > most_cached_nodes) {
    entries_.clear();
    nodes_ = 0;
  }
  // Even the smallest has a kernel's plan and key.
  nodes_ += graph.nodes.size() + 4;
  return {(entries_[key] = std::move(entry)).runnable, {}};
}

}  // namespace kernlink
