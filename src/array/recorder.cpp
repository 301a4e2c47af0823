// Links statements to the storage that they use. running.cpp takes them away again.
#include "array/recorder.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "array/pending.hpp"
#include "array/pieces.hpp"
#include "base/shape.hpp"

namespace kernlink::recorder {
namespace {

/// Makes the statement one of those that are pending on its inputs.
void enter(State& all, Recorded& statement, Storage& target) {
  all.budget.count(statement, target);
  for (const auto& input : statement.inputs) {
    if (!input) continue;
    input->deferred.reads.fetch_add(1);
    if (!input->deferred.definition) all.budget.hold(*input);
  }
}

void add_reader(Storage& input, Storage& reader) {
  auto& readers = input.deferred.readers;
  // Sweeping when the list is full, and then leaving it half empty, costs a constant for each reader.
  if (readers.size() == readers.capacity()) {
    const auto is_settled = [](const std::weak_ptr<Storage>& each) {
      const auto storage = each.lock();
      return !storage || !storage->deferred.definition;
    };
    readers.erase(std::remove_if(readers.begin(), readers.end(), is_settled), readers.end());
    readers.reserve(2 * readers.size());
  }
  readers.push_back(reader.weak_from_this());
  if (reader.home() == nullptr) input.deferred.has_homeless_readers = true;
}

/// The effects that are pending on a device all belong to one queue. This runs those of another, if there are
/// any, so that the caller can add its own. It returns with the lock held.
DeviceWork& lock_for_effect(Lock& lock, Context& context, const Recorded& effect) {
  State& all = state();
  const std::shared_ptr<Lane> lane = context.streams().of_this_thread();
  lock = Lock(all.links);
  DeviceWork& work = all.work_on(context);
  if (work.lane != lane && work.has_effects() && !is_in_batch()) {
    lock.unlock();
    all.run_effects(context);
    lock.lock();
  }
  // What has failed, or another thread has added meanwhile, follows this thread's queue.
  work.lane = lane;
  if (!effect.is_small || !effect.has_small_sources)
    work.has_large_effects.store(true, std::memory_order_relaxed);
  return work;
}

/// Settles on `context` the definitions with no home that depend on `storage`, so that they run in order with
/// its updates. Those that have gone to another device are computed now.
void gather_readers(Context& context, Storage& storage) {
  std::vector<std::shared_ptr<Storage>> found{storage.shared_from_this()}, strays;
  {
    const Lock lock(state().links);
    if (!std::exchange(storage.deferred.has_homeless_readers, false)) return;
    std::unordered_set<const Storage*> seen;
    for (std::size_t next = 0; next < found.size(); ++next) {
      for (const std::weak_ptr<Storage>& each : found[next]->deferred.readers) {
        auto reader = each.lock();
        if (!reader || !reader->deferred.definition || !seen.insert(reader.get()).second) continue;
        (&reader->settle_on(context) == &context ? found : strays).push_back(std::move(reader));
      }
    }
  }
  for (const auto& stray : strays) stray->evaluate();
}

void run_what_is_due(Lock& lock) {
  State& all = state();
  const Budget::Due due = all.budget.take_due();
  std::vector<Context*> contexts;
  for (const auto& work : all.devices) {
    if (due.effects && work->has_effects()) contexts.push_back(&work->context);
  }
  lock.unlock();

  for (const auto& value : due.values) {
    Context* home = &likely_home(*value);
    value->settle_on(*home);
    if (std::ranges::count(contexts, home) == 0) contexts.push_back(home);
  }
  for (Context* context : contexts) {
    std::vector<Storage*> demanded;
    for (const auto& value : due.values) {
      if (value->home() == context) demanded.push_back(value.get());
    }
    run(*context, {.demanded = demanded, .for_budget = true});
  }
  for (const auto& orphan : due.orphans) orphan->evaluate_readers();
}

/// A pending update joins every later batch. With no compiler, one that needs a kernel would make them all
/// fail, so it is refused at its own line.
void require_interpretable(Context& context, const Recorded& update) {
  if (!update.is_small) context.backend().require_compiler();
  for (const auto& input : update.inputs) {
    if (input && input->pending()) state().run_writers(*input);
  }
  if (update.updated->pending()) state().run_writers(*update.updated);
  if (update.updated->has_readers()) state().run_readers(*update.updated);
}

}  // namespace

DeviceWork& State::work_on(DeviceMemory& device) {
  for (const auto& work : devices) {
    if (&work->context == &device) return *work;
  }
  return *devices.emplace_back(std::make_unique<DeviceWork>(static_cast<Context&>(device)));
}

void prepare(Recorded& statement) {
  Lock lock(state().links);
  // What is due may itself need pieces, so it waits until those that are running have ended.
  if (state().budget.is_due() && !is_in_batch() && !Pieces::running()) {
    run_what_is_due(lock);
    lock.lock();
  }
  std::uint64_t& bytes_read = state().bytes_read;
  statement.bytes_read_before = bytes_read;
  for (auto input = statement.inputs.begin(); input != statement.inputs.end(); ++input) {
    if (!*input || std::find(statement.inputs.begin(), input, *input) != input) continue;
    const Storage& storage = **input;
    const Recorded* source = definition_of(storage);
    if (source != nullptr) {
      statement.depth = std::max(statement.depth, source->depth + 1);
      statement.has_small_sources &= source->is_small && source->has_small_sources;
      statement.reads_shared |= source->reads_shared;
      statement.reads_stand_in |= source->reads_stand_in;
      statement.reads_mapped |= source->reads_mapped;
      if (bytes_read - source->bytes_read_before > bytes_read - statement.bytes_read_before)
        statement.bytes_read_before = source->bytes_read_before;
    } else {
      bytes_read += storage.nbytes();
    }
    statement.reads_shared |= storage.shared();
    statement.reads_stand_in |= storage.role() == Role::stand_in;
    statement.reads_mapped |= storage.mapped();
    const std::int64_t bytes = source != nullptr ? source->input_bytes : storage.nbytes();
    statement.input_bytes = std::min(statement.input_bytes + bytes, max_bytes);
  }
  // That sum counts an array again for each way that leads to it, so in a recurrence it doubles at each step.
  const std::uint64_t read_since = bytes_read - statement.bytes_read_before;
  if (std::cmp_less(read_since, statement.input_bytes))
    statement.input_bytes = static_cast<std::int64_t>(read_since);
}

void define(Storage& target, std::unique_ptr<Recorded> statement) {
  State& all = state();
  Lock lock;
  if (statement->urgent) {
    lock_for_effect(lock, *Context::home_of(target), *statement).urgent.push_back(target.weak_from_this());
  } else {
    lock = Lock(all.links);
  }
  enter(all, *statement, target);
  for (auto input = statement->inputs.begin(); input != statement->inputs.end(); ++input) {
    if (*input && std::find(statement->inputs.begin(), input, *input) == input) add_reader(**input, target);
  }
  target.deferred.definition = std::move(statement);
  target.expect_write();
}

void update(Context& context, std::unique_ptr<Recorded> statement) {
  State& all = state();
  Storage& target = *statement->updated;
  if (context.info().compiler.empty()) require_interpretable(context, *statement);
  gather_readers(context, target);
  Lock lock;
  DeviceWork& work = lock_for_effect(lock, context, *statement);
  enter(all, *statement, target);
  target.expect_write();
  target.deferred.last_update = statement->sequence;
  work.updates.push_back(std::move(statement));
}

bool clear_the_way(Context& context, const Recorded& statement, Storage* updated) {
  SmallVector<Storage*, 4> demanded;
  for (const auto& input : statement.inputs) {
    if (input && input->pending()) demanded.push_back(input.get());
  }
  if (updated != nullptr && updated->pending()) demanded.push_back(updated);
  const bool expires = updated != nullptr && updated->has_readers();
  if (demanded.empty() && !expires) return true;
  {
    const Lock lock(state().links);
    if (state().work_on(context).has_large_effects) return false;
    std::size_t constants = 0;
    for (const Storage* storage : demanded) {
      const Recorded* source = definition_of(*storage);
      if (source == nullptr) continue;
      if (!source->is_small || !source->has_small_sources || source->reads_stand_in) return false;
      if (source->input_bytes == 0) ++constants;
    }
    // What reads no memory may be part of a formula, which can read only its variables.
    const auto is_array = [](const std::shared_ptr<Storage>& input) { return input != nullptr; };
    if (updated == nullptr && std::cmp_equal(constants, std::ranges::count_if(statement.inputs, is_array)))
      return false;
  }
  run(context, {.demanded = {demanded.data(), demanded.size()},
                .expiring = {&updated, expires ? 1U : 0U},
                .for_interpreter = true});
  return std::ranges::none_of(demanded, &Storage::pending) && !(expires && updated->has_readers());
}

std::vector<std::shared_ptr<Storage>> sources_of(Storage& storage) {
  std::vector<std::shared_ptr<Storage>> waiting{storage.shared_from_this()}, sources;
  const Lock lock(state().links);
  std::unordered_set<const Storage*> seen;
  while (!waiting.empty()) {
    auto next = std::move(waiting.back());
    waiting.pop_back();
    const Recorded* definition = definition_of(*next);
    if (definition == nullptr) {
      sources.push_back(std::move(next));
      continue;
    }
    for (const auto& input : definition->inputs) {
      if (input && seen.insert(input.get()).second) waiting.push_back(input);
    }
  }
  return sources;
}

void inspect(const std::function<void()>& look) {
  const Lock lock(state().links);
  look();
}

Context& likely_home(Storage& storage) {
  if (Context* home = Context::home_of(storage)) return *home;
  for (const auto& source : sources_of(storage)) {
    if (Context* home = Context::home_of(*source)) return *home;
  }
  return Context::of(default_device());
}

}  // namespace kernlink::recorder
