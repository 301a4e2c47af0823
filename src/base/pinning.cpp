#include "base/pinning.hpp"

#include <map>

#include "base/host_memory.hpp"
#include "base/process.hpp"

namespace kernlink {
namespace {

struct Pins {
  struct Pin {
    std::int64_t bytes;
    std::shared_ptr<void> held;
  };

  /// A forked child has no driver, so nothing is pinned there.
  bool any() const { return total > 0 && generation == fork_generation(); }

  std::atomic<std::int64_t> total = 0;
  std::atomic<unsigned> generation = 0;
  /// One thread pins at a time, which is slow, while others may look blocks up.
  Mutex pinning;
  std::mutex mutex;
  std::map<const void*, Pin, std::greater<>> by_start;
};

}  // namespace

bool pin_host(std::byte* block, std::int64_t bytes,
              const std::function<std::shared_ptr<void>(void*, std::int64_t)>& pin) {
  Pins& pins = immortal<Pins>();
  const std::int64_t capacity = size_class(bytes);
  if (capacity < least_pinned_bytes) return false;
  const Lock pinning(pins.pinning);
  if (is_pinned(block)) return true;
  if (pins.total + capacity > physical_memory_bytes() / 2) return false;
  std::shared_ptr<void> held = pin(block, capacity);
  if (!held) return false;
  const std::lock_guard lock(pins.mutex);
  pins.by_start[block] = {capacity, std::move(held)};
  pins.generation = fork_generation();
  pins.total += capacity;
  return true;
}

bool is_pinned(const void* address) noexcept {
  Pins& pins = immortal<Pins>();
  if (!pins.any()) return false;
  const std::lock_guard lock(pins.mutex);
  const auto found = pins.by_start.lower_bound(address);
  return found != pins.by_start.end() &&
         std::less<const void*>()(address, static_cast<const std::byte*>(found->first) + found->second.bytes);
}

void unpin_host(std::byte* block) noexcept {
  Pins& pins = immortal<Pins>();
  if (!pins.any()) return;
  std::unique_lock lock(pins.mutex);
  const auto entry = pins.by_start.extract(block);
  lock.unlock();
  if (entry) pins.total -= entry.mapped().bytes;
}

}  // namespace kernlink
