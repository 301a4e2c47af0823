#pragma once

#include <array>

#include "array/budget.hpp"
#include "array/schedule_cache.hpp"

// The recorder's state, which recorder.cpp and running.cpp share.
namespace kernlink::recorder {

/// What is pending on one device.
struct DeviceWork {
  explicit DeviceWork(Context& context) : context(context) {}

  Context& context;
  /// Held while a batch is collected and queued, so that batches keep the program's order.
  Mutex running;
  /// Under `running`.
  ScheduleCache schedules;

  // The effects, which run with every batch. They are under the lock on links.
  /// In order. One that has run is null until the next batch is collected.
  std::vector<std::unique_ptr<Recorded>> updates;
  /// Definitions that are stored if anything still names them.
  std::vector<std::weak_ptr<Storage>> urgent;
  /// The scope in which they were recorded, whose queue they go to.
  std::shared_ptr<Lane> lane;
  /// Whether running them is known to take more than the interpreter. It is read with no lock.
  std::atomic<bool> has_large_effects = false;

  bool has_effects() const { return !updates.empty() || !urgent.empty(); }
};

struct State final : DeferredWork {
  State() { deferred_work = this; }
  void run_writers(Storage& storage) override;
  void run_readers(Storage& storage) override;
  void run_effects(DeviceMemory& device) override;
  void run_all_effects(DeviceMemory& device) override;

  /// `links` must be held.
  DeviceWork& work_on(DeviceMemory& device);

  Mutex links;
  std::vector<std::unique_ptr<DeviceWork>> devices;
  Budget budget;
  /// The bytes of stored arrays that statements have read, with each counted every time. It may wrap round.
  std::uint64_t bytes_read = 0;
};

inline State& state() { return immortal<State>(); }

/// Whether this thread is in the middle of a batch, as the pieces of a streamed step are.
bool is_in_batch();

}  // namespace kernlink::recorder
