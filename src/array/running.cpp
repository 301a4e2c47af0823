// Collects batches, and queues their steps.
//
// After each step, its statements stop being pending. So when a step fails, the rest are still a program with
// the right results, and are tried again by the next batch. No array is lost.
#include <algorithm>

#include "array/cutting.hpp"
#include "array/interpreting.hpp"
#include "array/masked.hpp"
#include "array/pending.hpp"
#include "array/recorder.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"

namespace kernlink::recorder {
namespace {

/// The devices whose turn this thread has, innermost last. A step that runs in pieces starts batches of its
/// own.
struct Turn;
thread_local const Turn* innermost_turn = nullptr;
thread_local int unfinished_batches = 0;

/// While it lives, no other thread runs a batch on the device.
struct Turn {
  explicit Turn(DeviceWork& work) : work(work), outer(innermost_turn) {
    const Turn* turn = outer;
    while (turn != nullptr && &turn->work != &work) turn = turn->outer;
    if (turn == nullptr) lock = Lock(work.running);
    innermost_turn = this;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { innermost_turn = outer; }

  DeviceWork& work;
  const Turn* outer;
  Lock lock;
};

DeviceWork& work_on(DeviceMemory& device) {
  const Lock lock(state().links);
  return state().work_on(device);
}

/// The buffers of the steps that could not run. A later step that depends on one cannot run either.
class Blocked {
 public:
  bool any() const { return error_ != nullptr; }
  void add(const ir::Step& step, const ir::Graph& graph, std::exception_ptr error) {
    if (!error_) error_ = std::move(error);
    for (const ir::Reference& read : step.kernel.reads) {
      if (read.buffer != ir::none) read_.push_back(read.buffer);
    }
    for (const int node : step.finishes) written_.push_back(graph.nodes[node].target);
  }
  bool holds_back(const ir::Step& step, const ir::Graph& graph) const {
    return std::ranges::any_of(step.kernel.reads,
                               [&](const ir::Reference& read) { return is_written(read.buffer); }) ||
           std::ranges::any_of(step.finishes, [&](int node) { return is_used(graph.nodes[node].target); });
  }
  /// Throws the error again if the caller needs a buffer that is held back.
  void require_request_met(const ir::Graph& graph) const {
    for (int buffer = 0; buffer < std::ssize(graph.buffers); ++buffer) {
      const ir::Graph::Buffer& own = graph.buffers[buffer];
      if ((own.demanded && is_written(buffer)) || (own.expires && is_used(buffer))) rethrow();
    }
  }
  [[noreturn]] void rethrow() const { std::rethrow_exception(error_); }

 private:
  bool is_written(int buffer) const { return std::ranges::count(written_, buffer) > 0; }
  bool is_used(int buffer) const { return is_written(buffer) || std::ranges::count(read_, buffer) > 0; }

  std::exception_ptr error_;
  std::vector<int> read_;
  std::vector<int> written_;
};

/// Takes a statement that has been queued out of those that are pending. The lock on links must be held, and
/// the result must outlive it.
std::unique_ptr<Definition> take_finished(DeviceWork& work, const Request& request, Batch::Entry& entry,
                                          Storage& target) {
  if (std::exchange(entry.recorded, nullptr) == request.last) return nullptr;
  std::unique_ptr<Definition> finished;
  if (entry.update != ir::none) {
    finished = std::move(work.updates[entry.update]);
  } else {
    finished = std::move(target.deferred.definition);
    if (target.deferred.reads > 0) state().budget.hold(target);
  }
  target.deferred.writes.fetch_sub(1, std::memory_order_release);
  return finished;
}

/// While it lives, this thread is in the middle of a batch.
struct Unfinished {
  Unfinished() { ++unfinished_batches; }
  Unfinished(const Unfinished&) = delete;
  Unfinished& operator=(const Unfinished&) = delete;
  ~Unfinished() { --unfinished_batches; }
};

/// Gives each statement of a small batch in turn to the interpreter. It returns false where the rest needs
/// the scheduler, which also deals with failures.
bool interpret_batch(Interpreter& interpreter, DeviceWork& work, Batch& batch, const Request& request) {
  Context& context = work.context;
  for (const auto& storage : batch.storages) {
    if (&storage->settle_on(context) != &context || storage->mapped()) return false;
  }
  const Unfinished unfinished;
  bool has_learnt = interpreter.knows_all();
  for (Batch::Entry& entry : batch.entries) {
    const Recorded& recorded = *entry.recorded;
    if (recorded.failed) return false;
    // From here on only its readers keep a temporary alive.
    std::shared_ptr<Storage> target = recorded.updated;
    if (!target) target = std::move(batch.storages[entry.target]);
    try {
      if (!interpret_quickly(interpreter, context, recorded, *target)) {
        if (!std::exchange(has_learnt, true) && !learn_the_rest(interpreter, batch)) return false;
        interpret(interpreter, context, recorded, *target);
      }
    } catch (const OutOfMemory&) {
      return false;
    } catch (const ArgumentError&) {
      return false;
    }
    std::unique_ptr<Definition> finished;
    const Lock lock(state().links);
    finished = take_finished(work, request, entry, *target);
  }
  return true;
}

class Runner {
 public:
  Runner(DeviceWork& work, Batch& batch, const Request& request)
      : work_(work), context_(work.context), batch_(batch), request_(request) {}

  /// Returns false if the device had no room for a kernel with several results, or if `fusing` allows such
  /// kernels and a mapped file must be streamed.
  bool run(ir::Fusing fusing, const InputReceiver& receive) {
    if (bring_home() && fusing == ir::Fusing::all) return false;
    auto [runnable, moves] = work_.schedules.find(context_, batch_.graph, fusing);
    moves_ = std::move(moves);
    const std::vector<ir::Step>& steps = runnable->schedule.steps;
    // A built-in may read its input twice, and that is no reason to store it.
    if (!receive) mark_computed(runnable->schedule.left_pending);

    // Fewer launches reach the device sooner one by one.
    constexpr std::size_t least_listed = 8;
    uses_list_ = context_.launch_list && runnable->has_run && steps.size() >= least_listed;
    const Unfinished unfinished;
    for (std::size_t index = 0; index < steps.size() - (receive ? 1 : 0); ++index) {
      if (!run_step(steps[index], runnable->launchers[index].get(), fusing)) return false;
    }
    if (uses_list_) context_.flush();
    runnable->has_run = !blocked_.any();
    if (blocked_.any()) blocked_.require_request_met(batch_.graph);
    if (!receive) return true;
    if (blocked_.any() && blocked_.holds_back(steps.back(), batch_.graph)) blocked_.rethrow();
    require_types(context_, steps.back().kernel);
    receive(steps.back().kernel, batch_);
    return true;
  }

 private:
  /// An array with no home may have followed a kernel elsewhere since a statement read it. Nothing has
  /// written it since, so a copy serves. Returns whether some storage is a mapped file.
  bool bring_home() {
    bool any_mapped = false;
    for (std::shared_ptr<Storage>& storage : batch_.storages) {
      if (&storage->settle_on(context_) != &context_) {
        const Array copy = View::over(storage, uint8, {storage->nbytes()}).to(context_.device());
        storage = View::of(copy, "an expression").storage;
      }
      any_mapped = any_mapped || storage->mapped();
    }
    return any_mapped;
  }

  void mark_computed(const std::vector<int>& nodes) {
    if (nodes.empty()) return;
    const Lock lock(state().links);
    for (const int node : nodes) batch_.entries[node].recorded->computed_before = true;
  }

  bool is_requested(const ir::Step& step) const {
    return std::ranges::any_of(step.finishes,
                               [&](int node) { return batch_.entries[node].recorded == request_.last; });
  }

  bool run_step(const ir::Step& step, Launcher* launcher, ir::Fusing fusing) {
    if (blocked_.any() && blocked_.holds_back(step, batch_.graph)) {
      if (is_requested(step)) blocked_.rethrow();
      blocked_.add(step, batch_.graph, nullptr);
      return true;
    }
    try {
      if (launcher == nullptr) {
        if (const Callee* call = batch_.callee_of(step.kernel)) call->launch(step.kernel, batch_);
      } else if (fusing == ir::Fusing::all) {
        if (!uses_list_ || !launcher->add_to_list(context_, batch_.graph, storages(), moves_))
          launcher->launch(context_, batch_.graph, storages(), moves_);
      } else {
        launch_or_stream(step, *launcher);
      }
    } catch (const OutOfMemory&) {
      if (fusing == ir::Fusing::all) return false;
      note_failure(step);
      return true;
    } catch (const Error&) {
      note_failure(step);
      return true;
    }
    finish(step);
    return true;
  }

  void launch_or_stream(const ir::Step& step, Launcher& launcher) {
    if (!step.kernel.reduced.empty() || step.kernel.scatters())
      return launcher.launch(context_, batch_.graph, storages());
    Pieces::choose(
        reaches_mapped_file(context_, step.kernel, storages()),
        [&] { launcher.launch(context_, batch_.graph, storages()); },
        [&] {
          bool has_begun = false;
          try {
            store_in_pieces(context_, step.kernel, batch_.graph, storages(), has_begun);
          } catch (...) {
            // An update in place that has changed some pieces must not change them again.
            if (has_begun) finish(step);
            throw;
          }
        });
  }

  /// An error is thrown the first time that a statement meets it. After that it troubles only those who need
  /// the statement's results.
  void note_failure(const ir::Step& step) {
    bool is_news = step.finishes.empty();
    for (const int node : step.finishes) {
      Recorded* recorded = batch_.entries[node].recorded;
      if (recorded == nullptr || !std::exchange(recorded->failed, true)) is_news = true;
    }
    if (is_news || is_requested(step)) throw;
    blocked_.add(step, batch_.graph, std::current_exception());
  }

  void finish(const ir::Step& step) {
    // They die once the lock is released.
    SmallVector<std::unique_ptr<Definition>, 4> finished;
    Lock lock(state().links);
    for (const int node : step.finishes) {
      Batch::Entry& entry = batch_.entries[node];
      finished.push_back(take_finished(work_, request_, entry, *batch_.storages[entry.target]));
    }
    lock.unlock();
    for (const int buffer : step.releases) batch_.storages[buffer].reset();
  }

  Storages storages() const { return {batch_.storages.data(), batch_.storages.size()}; }

  DeviceWork& work_;
  Context& context_;
  Batch& batch_;
  const Request& request_;
  ir::Offsets moves_;
  bool uses_list_ = false;
  Blocked blocked_;
};

/// Drops the effects that have run. The lock on links must be held.
void sweep(DeviceWork& work) {
  std::erase(work.updates, nullptr);
  std::erase_if(work.urgent, [](const std::weak_ptr<Storage>& each) {
    const auto storage = each.lock();
    return !storage || !storage->deferred.definition;
  });
}

/// Calls `use` with the request's batch, while this thread has the device's turn, until that returns true.
template <class Use>
void with_batch(DeviceWork& work, const Request& request, const Interpreting& interpreting, const Use& use) {
  const bool with_effects = request.with_effects && unfinished_batches == 0;
  while (true) {
    std::vector<std::shared_ptr<Storage>> strays;
    {
      const Turn turn(work);
      Lock lock(state().links);
      if (with_effects) sweep(work);
      Batch batch(work.context, request,
                  std::span(work.updates).first(with_effects ? work.updates.size() : 0),
                  std::span(work.urgent).first(with_effects ? work.urgent.size() : 0), interpreting);
      if (with_effects)
        work.has_large_effects = request.for_interpreter && !batch.is_small && work.has_effects();
      lock.unlock();
      strays = std::move(batch.strays);
      if (strays.empty() && use(batch)) return;
    }
    // They were recorded with no device, so no update that is pending comes before them.
    for (const auto& stray : strays) {
      Storage* const demanded = stray.get();
      run(*Context::home_of(*stray), {.demanded = {&demanded, 1}, .with_effects = false});
    }
  }
}

void run_on_this_lane(DeviceWork& work, const Request& request, const InputReceiver& receive) {
  ir::Fusing fusing = ir::Fusing::all;
  Interpreter* const interpreter = Interpreter::of(work.context);
  Interpreting interpreting = request.for_interpreter ? Interpreting::whole : Interpreting::parts;
  if (interpreter == nullptr || receive) interpreting = Interpreting::never;
  bool has_interpreted = false;
  with_batch(work, request, interpreting, [&](Batch& batch) {
    if (batch.entries.empty()) return true;
    const bool is_one_off = interpreting != Interpreting::never && request.for_budget &&
                            fusing == ir::Fusing::all && work.schedules.keeps_missing() &&
                            batch.is_long_and_light() && work.schedules.is_new(batch.graph);
    if (batch.is_small || is_one_off) {
      const bool has_run = interpret_batch(*interpreter, work, batch, request);
      has_interpreted = has_interpreted || has_run;
      if (!has_run) interpreting = Interpreting::never;
      return has_run && !batch.is_partial;
    }
    if (request.for_interpreter) return true;
    if (batch.is_partial) interpreting = Interpreting::whole;
    if (Runner(work, batch, request).run(fusing, receive)) return !batch.is_partial;
    fusing = ir::Fusing::one_result;
    return false;
  });
  if (has_interpreted && !request.for_interpreter) interpreter->end_batch();
}

/// Runs the device's effects on the queue that they were recorded for, if that is not `own`.
void run_effects_of_other_lane(DeviceWork& work, const std::shared_ptr<Lane>& own) {
  const Turn turn(work);
  Lock lock(state().links);
  sweep(work);
  const std::shared_ptr<Lane> lane = work.lane;
  if (lane == own || !work.has_effects()) return;
  lock.unlock();
  const Streams::Visit visit(work.context.streams(), lane);
  run_on_this_lane(work, {}, {});
}

}  // namespace

bool is_in_batch() { return unfinished_batches > 0; }

void run(Context& context, const Request& request, const InputReceiver& receive) {
  const std::shared_ptr<Lane> own = context.streams().of_this_thread();
  Lock lock(state().links);
  DeviceWork& work = state().work_on(context);
  const bool on_other_lane = work.lane != own && work.has_effects();
  if (!request.for_budget && !request.for_interpreter && !is_in_batch()) state().budget.restart();
  lock.unlock();
  may_wait([&] {
    if (on_other_lane && request.with_effects && !is_in_batch()) run_effects_of_other_lane(work, own);
    run_on_this_lane(work, request, receive);
  });
}

void preview(Context& context, const Request& request, const std::function<void(const Batch&)>& look) {
  with_batch(work_on(context), request, Interpreting::never, [&](const Batch& batch) {
    look(batch);
    return true;
  });
}

void State::run_writers(Storage& storage) {
  Storage* const demanded = &storage;
  if (storage.home() == nullptr) storage.settle_on(likely_home(storage));
  run(*Context::home_of(storage), {.demanded = {&demanded, 1}});
}

void State::run_readers(Storage& storage) {
  Storage* const expiring = &storage;
  if (storage.home() == nullptr) {
    // Its readers decide where it goes.
    std::shared_ptr<Storage> reader;
    inspect([&] {
      for (const std::weak_ptr<Storage>& each : storage.deferred.readers) {
        if (auto candidate = each.lock(); candidate && candidate->deferred.definition)
          reader = std::move(candidate);
      }
    });
    storage.settle_on(likely_home(reader ? *reader : storage));
  }
  run(*Context::home_of(storage), {.expiring = {&expiring, 1}});
}

void State::run_effects(DeviceMemory& device) {
  Lock lock(links);
  const DeviceWork& work = work_on(device);
  if (!work.has_effects()) return;
  lock.unlock();
  run(work.context, {});
}

void State::run_all_effects(DeviceMemory& device) {
  compact_selections(device);
  run_effects(device);
}

void unload(Storage& storage) {
  std::unique_ptr<Definition> dropped;
  std::optional<Turn> turn;
  for (bool done = false; !done;) {
    storage.evaluate_readers();
    DeviceMemory* home = storage.home();
    if (home != nullptr && storage.pending()) state().run_effects(*home);
    if (home != nullptr && !turn) turn.emplace(work_on(*home));
    const Lock lock(state().links);
    done = storage.home() == home && !storage.has_readers();
    if (!done) continue;
    dropped = std::move(storage.deferred.definition);
    if (dropped) --storage.deferred.writes;
    // An update that has failed has nothing left to write.
    for (std::size_t index = 0; turn && !is_in_batch() && index < turn->work.updates.size(); ++index) {
      std::unique_ptr<Recorded>& update = turn->work.updates[index];
      if (!update || update->updated.get() != &storage) continue;
      update.reset();
      --storage.deferred.writes;
    }
    storage.mark_unloaded();
  }
  turn.reset();
  storage.free_unless_lent();
}

void leave(Context& context, const std::shared_ptr<Lane>& lane) noexcept {
  if (is_in_batch()) return;
  try {
    context.flush();
    DeviceWork& work = work_on(context);
    const auto is_on_lane = [&] {
      const Lock lock(state().links);
      return work.lane == lane;
    };
    if (!is_on_lane()) return;
    const Turn turn(work);
    try {
      run(context, {});
    } catch (...) {
      // Whatever has not run is reported when it is tried again, on another queue.
      const Lock lock(state().links);
      for (const auto& update : work.updates) {
        if (update) update->failed = false;
      }
    }
    const Lock lock(state().links);
    if (work.lane == lane) work.lane = nullptr;
  } catch (const Error&) {
    // A fork left a lock held, and the child cannot use the device.
  }
}

}  // namespace kernlink::recorder
