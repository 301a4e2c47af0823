#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/trace.hpp"
#include "memory/block_cache.hpp"
#include "memory/storage.hpp"
#include "memory/streams.hpp"

namespace kernlink {

/// Commands that count as queued, and wait on the host to share a launch. They reach the device before
/// anything else does.
class Backlog {
 public:
  virtual ~Backlog() = default;
  /// Under the queue lock. If it throws, the commands are kept.
  virtual void launch() = 0;
};

/// One device's queue and the storage that lives on it. It moves data between the two sides, and makes room.
class DeviceMemory {
 public:
  explicit DeviceMemory(std::unique_ptr<Backend> backend);

  const DeviceInfo& info() const { return backend_->info(); }
  const Capabilities& capabilities() const { return backend_->capabilities(); }
  /// Throws DeviceError in a forked child that cannot use the device.
  Backend& backend() const {
    if (generation_ != fork_generation() || process_exiting()) [[unlikely]]
      require_usable();
    return *backend_;
  }

  /// Held to queue work, and to touch the sides of any storage that lives here.
  /// No other lock may be held.
  [[nodiscard]] Lock lock_queue() {
    streams_.release_retired();
    Lock lock(queue_);
    launch_backlog();
    streams_.enter();
    return lock;
  }
  /// It leaves the backlog and the stream as they are, and is empty if another thread has the queue.
  [[nodiscard]] Lock try_lock_queue() { return {queue_, std::try_to_lock}; }
  // Under the queue lock.
  /// Comes before the first command is put into `backlog`. It launches any other one.
  void begin_backlog(Backlog& backlog);
  void launch_backlog();
  /// The same with no lock held.
  void flush() {
    if (backlog_.load(std::memory_order_acquire) != nullptr) (void)lock_queue();
  }

  /// Waits for the work on this thread's stream, or for all that was queued here. No lock may be held.
  void wait(bool all = false);
  /// Queues the updates and reductions that are still pending here. No lock may be held.
  void run_effects() {
    if (DeferredWork* work = deferred_work.load()) work->run_effects(*this);
    flush();
  }
  /// The one way that a launch, a copy or a vendor's call reaches the queue, whose lock is held. `start`
  /// queues it. Under KERNLINK_TRACE it is waited for, and printed as `describe` says.
  template <class Describe, class Start>
  void command(const Describe& describe, const Start& start) {
    traced(info().name, describe, [&] {
      start();
      wait_for_trace();
    });
  }
  Streams& streams() { return streams_; }

  // Counted and traced transfers, under the queue lock.
  // Unless it `waits`, the host's memory must stay as it is until a later marker is done.
  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes, std::string_view cause,
              bool waits = true);
  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes, std::string_view cause,
                bool waits = true);
  /// Whether transfers can reach that block from `allocate_host` directly, now that this has tried to pin it.
  bool pin(std::byte* block, std::int64_t bytes);

  /// Counts memory that is no block toward the limit, until the result is gone. `take` allocates it, and says
  /// whether there was room. No lock may be held.
  std::shared_ptr<void> hold(std::int64_t bytes, std::string_view operation,
                             const std::function<bool()>& take);

  /// The address and size of each block that others may have a pointer to. Under the queue lock.
  std::vector<std::pair<Address, std::int64_t>> lent_blocks();

  /// What the limit leaves beside lent arrays and textures, which cannot be moved. No lock may be held.
  std::int64_t room();
  std::int64_t limit() const { return cache_.limit(); }
  MemoryStats memory_stats() const;
  void set_limit(std::optional<std::int64_t> bytes);
  void trim() {
    flush();
    cache_.trim();
  }

 private:
  friend class Gate;
  friend class QuickGate;
  friend class HostGate;
  friend class HostWriter;
  friend class Storage;

  void require_usable() const;

  // Under the queue lock.
  void wait_for_trace();
  void require_room(std::int64_t total, std::int64_t largest, std::string_view operation) const;
  [[noreturn]] void fail_no_room(std::int64_t bytes, std::string_view operation) const;
  void prepare_device_side(Storage& storage, Access access, std::string_view operation);
  void place(Storage& storage, std::string_view operation);
  bool place_if_room(Storage& storage);
  /// `fetched` is null, or else a copy of the device side.
  void make_host_current(Storage& storage, std::string_view cause, const std::byte* fetched = nullptr);
  const std::byte* host_side(const Storage& storage) const;
  void mark_used(Storage& storage);
  bool spill_one();
  void spill(Storage& storage);

  void free_device_side(Storage& storage);
  void forget(Storage& storage);

  const std::unique_ptr<Backend> backend_;
  const unsigned generation_ = fork_generation();
  /// Whether one block is both sides of a storage.
  const bool shares_blocks_;
  /// Whether fresh blocks are filled with nonsense, so that tests notice a missing upload.
  const bool poisons_;
  Mutex queue_;
  /// Null while there is none. It changes under the queue lock.
  std::atomic<Backlog*> backlog_ = nullptr;
  BlockCache cache_;
  Streams streams_;
  std::atomic<std::int64_t> uploads_ = 0;
  std::atomic<std::int64_t> downloads_ = 0;
  std::atomic<std::int64_t> spills_ = 0;

  /// Storage with a device side, least recently used first: that which could go at no cost, and the rest.
  Mutex residents_;
  Residents clean_;
  Residents dirty_;
};

}  // namespace kernlink
