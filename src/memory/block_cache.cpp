#include "memory/block_cache.hpp"

#include <algorithm>

#include "base/host_memory.hpp"
#include "base/settings.hpp"

namespace kernlink {

BlockCache::BlockCache(Backend& backend) : backend_(backend) { set_limit(settings::memory_limit()); }

std::optional<Block> BlockCache::reuse(std::int64_t bytes, std::optional<Stream> only) {
  // The last of equal blocks is the one most lately used, and so the likeliest to be in a cache.
  auto fitting = by_capacity_.upper_bound(size_class(bytes));
  while (fitting != by_capacity_.begin() && (--fitting)->first >= bytes) {
    Block& free = *fitting->second;
    if (only && (stream_of(free.lane) != *only || (free.fetched && !free.fetched->done()))) continue;
    Block block = std::move(free);
    by_age_.erase(fitting->second);
    by_capacity_.erase(fitting);
    stats_.cached_bytes -= block.capacity;
    count_live(block.capacity);
    return block;
  }
  return {};
}

std::optional<Block> BlockCache::take(std::int64_t bytes, const std::shared_ptr<Lane>& lane) {
  Lock lock(mutex_);
  if (auto block = reuse(bytes, stream_of(lane))) return block;
  if (stats_.live_bytes + stats_.cached_bytes + size_class(bytes) > stats_.limit_bytes) {
    if (auto block = reuse(bytes, {})) return block;
  }
  const auto capacity = reserve(bytes, lock);
  if (!capacity) return {};
  lock.unlock();
  Address address = backend_.allocate(*capacity);
  if (address == 0) {
    trim();
    address = backend_.allocate(*capacity);
  }
  if (address == 0) return {};
  lock.lock();
  count_live(*capacity);
  return Block{address, *capacity, lane};
}

void BlockCache::give(Block block) {
  Lock lock(mutex_);
  stats_.live_bytes -= block.capacity;
  stats_.cached_bytes += block.capacity;
  const auto newest = by_age_.insert(by_age_.end(), std::move(block));
  by_capacity_.emplace(newest->capacity, newest);
  // Other programs need memory too, and the host's more than a GPU's.
  const std::int64_t share = backend_.info().memory_bytes / (backend_.info().gpu ? 2 : 8);
  shrink_to(std::min(share, stats_.limit_bytes - stats_.live_bytes), lock);
}

std::optional<Block> BlockCache::adopt(Address address, std::int64_t bytes) {
  Lock lock(mutex_);
  const auto capacity = reserve(bytes, lock);
  if (!capacity) return {};
  count_live(*capacity);
  return Block{address, *capacity};
}

void BlockCache::disown(const Block& block) {
  const Lock lock(mutex_);
  stats_.live_bytes -= block.capacity;
}

void BlockCache::trim() {
  Lock lock(mutex_);
  shrink_to(0, lock);
}

void BlockCache::set_limit(std::optional<std::int64_t> bytes) {
  Lock lock(mutex_);
  stats_.limit_bytes = bytes.value_or(backend_.info().memory_bytes);
  shrink_to(stats_.limit_bytes - stats_.live_bytes, lock);
}

void BlockCache::reset_peak() {
  const Lock lock(mutex_);
  stats_.peak_bytes = stats_.live_bytes;
}

MemoryStats BlockCache::stats() const {
  const Lock lock(mutex_);
  return stats_;
}

/// The capacity for a new block, which is less than its size class if only that fits, with room made for it.
std::optional<std::int64_t> BlockCache::reserve(std::int64_t bytes, Lock& lock) {
  const std::int64_t room =
      std::min(stats_.limit_bytes - stats_.live_bytes, backend_.info().max_allocation_bytes);
  const std::int64_t capacity = size_class(bytes) <= room ? size_class(bytes) : bytes;
  if (capacity > room) return {};
  shrink_to(stats_.limit_bytes - stats_.live_bytes - capacity, lock);
  return capacity;
}

void BlockCache::count_live(std::int64_t bytes) {
  stats_.live_bytes += bytes;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.live_bytes);
}

void BlockCache::shrink_to(std::int64_t cached_bytes, Lock& lock) {
  while (stats_.cached_bytes > cached_bytes && !by_age_.empty()) {
    const Block block = by_age_.front();
    // Equal keys keep their order of insertion, so the oldest block is the first of its capacity.
    by_capacity_.erase(by_capacity_.lower_bound(block.capacity));
    by_age_.pop_front();
    stats_.cached_bytes -= block.capacity;
    lock.unlock();
    backend_.release(block.address, block.capacity);
    lock.lock();
  }
}

}  // namespace kernlink
