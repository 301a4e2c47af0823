#pragma once

#include <atomic>
#include <memory>

#include "base/small_vector.hpp"

// What this layer must know of deferred work, which the `array` layer records and runs.
namespace kernlink {

class DeviceMemory;
class Storage;
struct Facts;

/// The statement that will give a storage its values.
class Definition {
 public:
  virtual ~Definition() = default;
};

/// A storage's place among the pending statements. Only the recorder changes it, under its lock.
struct Deferred {
  std::unique_ptr<Definition> definition;
  /// The storage whose definitions read it. Some may be gone, or stored.
  SmallVector<std::weak_ptr<Storage>, 2> readers;
  /// How many pending statements write it, and how many of their operands read it. A launch asks with no
  /// lock.
  std::atomic<int> writes = 0;
  std::atomic<int> reads = 0;

  /// Its number in the graph that was collected last, if that graph's number is `visit`.
  int slot = 0;
  std::uint64_t visit = 0;
  /// Whether a statement with no device has read it, and so may yet run on another device than its own.
  bool has_homeless_readers = false;
  bool counts_toward_budget = false;
  /// How many statements have used it, or those that it was computed from. It stops at a limit.
  std::atomic<int> heat = 0;
  /// The order in which its definition's inputs lie in memory, where that is not row-major; see `order_for`.
  std::atomic<std::uint64_t> input_order = 0;

  /// It rises with each write that the program makes, whether or not that has run; see array/facts.hpp.
  std::atomic<std::uint64_t> version = 0;
  std::shared_ptr<const Facts> facts;
  /// The place in the program of the last update that was recorded.
  std::uint64_t last_update = 0;

  void count_write() {
    version.store(version.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
};

/// No lock may be held while these are called.
class DeferredWork {
 public:
  virtual ~DeferredWork() = default;
  /// Runs the statements that write `storage`.
  virtual void run_writers(Storage& storage) = 0;
  /// Runs those that read it too.
  virtual void run_readers(Storage& storage) = 0;
  /// Queues the updates and reductions that are pending on a device.
  virtual void run_effects(DeviceMemory& device) = 0;
  /// The same, and finds the lengths of selections, which waits for the device.
  virtual void run_all_effects(DeviceMemory& device) = 0;
};

/// Null until a statement has been recorded.
inline std::atomic<DeferredWork*> deferred_work = nullptr;

/// The storage that this thread is writing in pieces. To those pieces, nothing is pending on it.
inline thread_local const Storage* being_streamed = nullptr;

}  // namespace kernlink
