#include "memory/block_cache.hpp"

#include <algorithm>
#include <utility>

#include "base/host_memory.hpp"
#include "base/settings.hpp"

namespace kernlink {

BlockCache::BlockCache(Backend& backend) : backend_(backend) { set_limit(settings::memory_limit()); }

std::optional<Block> BlockCache::reuse(std::int64_t bytes, Stream stream) {
  // The last of equal blocks is the one most lately used, and so the likeliest to be in a cache.
  auto fitting = by_capacity_.upper_bound(size_class(bytes));
  int busy = 0;
  while (fitting != by_capacity_.begin() && std::prev(fitting)->first >= bytes) {
    const Block& free = *(--fitting)->second;
    if (stream_of(free.lane) == stream && (!free.fetched || free.fetched->done())) return remove(fitting);
    ++busy;
  }
  // Any other block may need a wait, which is likely to be shortest for the oldest. Without a bound on their
  // number, a loop that makes a new queue each turn would never reuse one.
  constexpr int most_busy = 8;
  const bool full = stats_.live_bytes + stats_.cached_bytes + size_class(bytes) > stats_.limit_bytes;
  if (busy > (full ? 0 : most_busy)) return remove(fitting);
  return {};
}

Block BlockCache::remove(Capacities::iterator entry) {
  Block block = std::move(*entry->second);
  by_age_.erase(entry->second);
  by_capacity_.erase(entry);
  stats_.cached_bytes -= block.capacity;
  return block;
}

Block BlockCache::pop(std::vector<Block>& stack) {
  Block block = std::move(stack.back());
  stack.pop_back();
  stats_.cached_bytes -= block.capacity;
  stacked_bytes_ -= block.capacity;
  return block;
}

std::optional<Block> BlockCache::remove_oldest() {
  // Equal keys keep their order of insertion, so the oldest block is the first of its capacity.
  if (!by_age_.empty()) return remove(by_capacity_.lower_bound(by_age_.front().capacity));
  for (std::vector<Block>& stack : stacks_) {
    if (!stack.empty()) return pop(stack);
  }
  return {};
}

std::optional<Block> BlockCache::take(std::int64_t bytes, const std::shared_ptr<Lane>& lane) {
  Lock lock(mutex_);
  if (bytes <= largest_stacked_bytes && !lane) {
    if (std::vector<Block>& stack = stack_for(size_class(bytes)); !stack.empty()) {
      count_live(stack.back().capacity);
      return pop(stack);
    }
  }
  if (auto block = reuse(bytes, stream_of(lane))) {
    count_live(block->capacity);
    return block;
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
  if (block.adopted) return release(std::move(block), lock);
  stats_.cached_bytes += block.capacity;
  const bool is_stacked = block.capacity <= largest_stacked_bytes && stacked_bytes_ < most_stacked_bytes &&
                          block.capacity == size_class(block.capacity) && !block.lane && !block.fetched;
  if (is_stacked) {
    stacked_bytes_ += block.capacity;
    stack_for(block.capacity).push_back(std::move(block));
    if (stats_.live_bytes + stats_.cached_bytes > stats_.limit_bytes)
      shrink_to(stats_.limit_bytes - stats_.live_bytes, lock);
    return;
  }
  const auto newest = by_age_.insert(by_age_.end(), std::move(block));
  by_capacity_.emplace(newest->capacity, newest);
  shrink_to(std::min(most_cached_bytes(), stats_.limit_bytes - stats_.live_bytes), lock);
}

/// Other programs need memory too, and the host's more than a GPU's. A GPU also waits for each block that it
/// frees, while the host only has to map pages again.
std::int64_t BlockCache::most_cached_bytes() const {
  if (backend_.info().gpu) return backend_.info().memory_bytes / 2;
  constexpr std::int64_t always_allowed = 32 << 20;
  if (stats_.cached_bytes <= always_allowed) return always_allowed;
  return std::max(always_allowed, std::min(2 * stats_.peak_bytes, usable_memory_bytes() / 8));
}

std::optional<Block> BlockCache::adopt(Address address, std::int64_t bytes) {
  Lock lock(mutex_);
  const auto capacity = reserve(bytes, lock);
  if (!capacity) return {};
  count_live(*capacity);
  return Block{.address = address, .capacity = *capacity, .adopted = true};
}

void BlockCache::disown(const Block& block) {
  const Lock lock(mutex_);
  stats_.live_bytes -= block.capacity;
}

void BlockCache::postpone_releases() {
  const Lock lock(mutex_);
  postponed_.emplace();
}

void BlockCache::resume_releases() {
  Lock lock(mutex_);
  const std::vector<Block> blocks = std::exchange(postponed_, std::nullopt).value();
  lock.unlock();
  for (const Block& block : blocks) backend_.release(block.address, block.capacity);
}

void BlockCache::release(Block block, Lock& lock) {
  if (postponed_) return postponed_->push_back(std::move(block));
  lock.unlock();
  backend_.release(block.address, block.capacity);
  lock.lock();
}

void BlockCache::trim() {
  Lock lock(mutex_);
  shrink_to(0, lock);
}

void BlockCache::set_limit(std::optional<std::int64_t> bytes) {
  Lock lock(mutex_);
  limit_ = stats_.limit_bytes = bytes.value_or(backend_.info().memory_bytes);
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
  while (stats_.cached_bytes > cached_bytes) {
    std::optional<Block> block = remove_oldest();
    if (!block) return;
    release(*std::move(block), lock);
  }
}

}  // namespace kernlink
