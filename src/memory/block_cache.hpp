#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "base/host_memory.hpp"
#include "base/process.hpp"
#include "device/backend.hpp"

namespace kernlink {

/// The work of one `Queue`, or of one `StreamScope` on an application's stream. A null one stands for the
/// device's own stream.
struct Lane {
  const Stream stream;
  /// Set when such a scope ends, after which the application may destroy its stream.
  std::shared_ptr<Marker> end = {};
  /// Whether it is a `Queue`'s, on which no other code can queue work.
  const bool is_private = false;
};
inline Stream stream_of(const std::shared_ptr<Lane>& lane) { return lane ? lane->stream : own_stream; }

/// Stands for a stream that is not known, or for several.
inline constexpr Stream any_stream = ~Stream{0};

struct Block {
  Address address = 0;
  std::int64_t capacity = 0;
  // `Streams` keeps the rest.
  /// Where it was last written, and the other lanes that have read it since.
  std::shared_ptr<Lane> lane = {};
  std::vector<std::shared_ptr<Lane>> readers = {};
  /// The end of the last download that nobody waited for.
  std::shared_ptr<Marker> fetched = {};
  /// Where others may have used it.
  Stream lent_to = own_stream;
  /// Whether it came from `allocate_host` with an array's host data, rather than from the cache.
  bool adopted = false;
};

/// One device's blocks, live and free, under a byte budget. A free block can be reused at once, since
/// `Streams` keeps its uses in order. `give` may be called from any thread; the calls that raise the count
/// come one at a time.
class BlockCache {
 public:
  explicit BlockCache(Backend& backend);

  /// None if the budget or the device has no room, even with no free block left. While there is room, it
  /// avoids a block for which `lane` would have to wait, unless many such blocks lie idle.
  std::optional<Block> take(std::int64_t bytes, const std::shared_ptr<Lane>& lane);
  /// Keeps a block for reuse. An adopted one goes back to the host, where the next load looks for it.
  void give(Block block);
  /// Counts host memory as a live block, where host memory is the device's. None if the budget has no room.
  std::optional<Block> adopt(Address address, std::int64_t bytes);
  /// Stops counting a live block, which the caller now owns.
  void disown(const Block& block);

  /// Between these two no block goes back to the driver, since a `Backlog` may have its address.
  void postpone_releases();
  void resume_releases();

  void trim();
  /// Live blocks may exceed the new limit, until the caller has given enough back and reset the peak.
  void set_limit(std::optional<std::int64_t> bytes);
  void reset_peak();
  std::int64_t limit() const { return limit_.load(std::memory_order_relaxed); }
  /// The byte counts.
  MemoryStats stats() const;

 private:
  using Ages = std::list<Block>;
  using Capacities = std::multimap<std::int64_t, Ages::iterator>;

  static constexpr std::int64_t largest_stacked_bytes = 32 << 10;
  static constexpr std::int64_t most_stacked_bytes = 8 << 20;

  std::vector<Block>& stack_for(std::int64_t capacity) { return stacks_[capacity / block_alignment - 1]; }
  Block pop(std::vector<Block>& stack);
  std::optional<Block> remove_oldest();
  std::optional<Block> reuse(std::int64_t bytes, Stream stream);
  Block remove(Capacities::iterator entry);
  std::int64_t most_cached_bytes() const;
  std::optional<std::int64_t> reserve(std::int64_t bytes, Lock& lock);
  void count_live(std::int64_t bytes);
  void release(Block block, Lock& lock);
  void shrink_to(std::int64_t cached_bytes, Lock& lock);

  Backend& backend_;
  mutable Mutex mutex_;
  /// The free blocks, oldest first, and again by capacity.
  Ages by_age_;
  Capacities by_capacity_;
  /// Small free blocks of the device's own stream lie in a stack for each capacity instead, which takes no
  /// search and no allocation.
  std::array<std::vector<Block>, largest_stacked_bytes / block_alignment> stacks_;
  std::int64_t stacked_bytes_ = 0;
  std::optional<std::vector<Block>> postponed_;
  MemoryStats stats_;
  /// That of `stats_`, for reading with no lock.
  std::atomic<std::int64_t> limit_ = 0;
};

}  // namespace kernlink
