#include "memory/device_memory.hpp"

#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/host_memory.hpp"
#include "base/pinning.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"

namespace kernlink {

DeviceMemory::DeviceMemory(std::unique_ptr<Backend> backend)
    : backend_(std::move(backend)),
      shares_blocks_(capabilities().host_memory && !settings::emulates("separate-memory")),
      poisons_(capabilities().host_memory && !shares_blocks_),
      cache_(*backend_),
      streams_(*backend_) {}

void DeviceMemory::require_usable() const {
  if (generation_ != fork_generation() && !capabilities().survives_fork) {
    fail<DeviceError>(
        "{} cannot be used in a process made by fork after its driver started; fork before the first use, or "
        "start a new program",
        info().name);
  }
  if (process_exiting() && !capabilities().host_memory) {
    fail<DeviceError>("{} cannot be used while the process is exiting", info().name);
  }
}

void DeviceMemory::wait(bool all) {
  if (generation_ != fork_generation() && !capabilities().survives_fork) return;
  backend();
  flush();
  streams_.wait(all);
}

void DeviceMemory::begin_backlog(Backlog& backlog) {
  launch_backlog();
  cache_.postpone_releases();
  backlog_.store(&backlog, std::memory_order_release);
}

void DeviceMemory::launch_backlog() {
  Backlog* backlog = backlog_.load(std::memory_order_relaxed);
  if (backlog == nullptr) return;
  require_usable();
  backlog->launch();
  backlog_.store(nullptr, std::memory_order_release);
  cache_.resume_releases();
}

void DeviceMemory::wait_for_trace() {
  if (!settings::trace()) return;
  backend().wait(stream_of(streams_.of_this_thread()), false);
}

void DeviceMemory::upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes,
                          std::string_view cause, bool waits) {
  if (bytes == 0) return;
  const auto describe = [&] { return fmt::format("upload {} for {}", bytes_text(bytes), cause); };
  command(describe, [&] {
    waits ? backend().upload(to, offset, from, bytes) : backend().start_upload(to, offset, from, bytes);
  });
  ++uploads_;
}

void DeviceMemory::download(void* to, Address from, std::int64_t offset, std::int64_t bytes,
                            std::string_view cause, bool waits) {
  if (bytes == 0) return;
  const auto describe = [&] { return fmt::format("download {} for {}", bytes_text(bytes), cause); };
  command(describe, [&] {
    if (waits || settings::trace()) return backend().download(to, from, offset, bytes);
    backend().start_download(to, from, offset, bytes);
  });
  ++downloads_;
}

bool DeviceMemory::pin(std::byte* block, std::int64_t bytes) {
  return info().gpu &&
         pin_host(block, bytes, [&](void* pages, std::int64_t all) { return backend().pin(pages, all); });
}

std::int64_t DeviceMemory::room() {
  const Lock queue = lock_queue(), lock(residents_);
  const MemoryStats stats = cache_.stats();
  std::int64_t room = stats.limit_bytes - stats.live_bytes;
  for (const auto* list : {&clean_, &dirty_}) {
    for (const Storage& storage : *list) room += storage.shared() ? 0 : size_class(storage.nbytes_);
  }
  return std::clamp<std::int64_t>(room, 0, stats.limit_bytes);
}

std::vector<std::pair<Address, std::int64_t>> DeviceMemory::lent_blocks() {
  std::vector<std::pair<Address, std::int64_t>> blocks;
  const Lock lock(residents_);
  for (const auto* list : {&clean_, &dirty_}) {
    for (const Storage& storage : *list) {
      if (storage.shared()) blocks.emplace_back(storage.device_.address, storage.nbytes_);
    }
  }
  return blocks;
}

MemoryStats DeviceMemory::memory_stats() const {
  MemoryStats stats = cache_.stats();
  stats.uploads = uploads_;
  stats.downloads = downloads_;
  stats.spills = spills_;
  return stats;
}

void DeviceMemory::set_limit(std::optional<std::int64_t> bytes) {
  const Lock lock = lock_queue();
  cache_.set_limit(bytes);
  while (cache_.stats().live_bytes > cache_.stats().limit_bytes && spill_one()) {
  }
  cache_.reset_peak();
}

void DeviceMemory::require_room(std::int64_t total, std::int64_t largest, std::string_view operation) const {
  const std::int64_t limit = cache_.stats().limit_bytes;
  if (total > limit) {
    fail<OutOfMemory>("{}: this needs {} on {} at once, but its memory limit is {}", operation,
                      bytes_text(total), info().name, bytes_text(limit));
  }
  if (largest > info().max_allocation_bytes) {
    fail<OutOfMemory>("{}: this needs an array of {}, but the largest that {} can hold is {}", operation,
                      bytes_text(largest), info().name, bytes_text(info().max_allocation_bytes));
  }
}

void DeviceMemory::fail_no_room(std::int64_t bytes, std::string_view operation) const {
  const MemoryStats stats = cache_.stats();
  fail<OutOfMemory>(
      "{}: {} has no room for {}, with {} in use by this call or lent or in textures, and a limit of {}",
      operation, info().name, bytes_text(bytes), bytes_text(stats.live_bytes), bytes_text(stats.limit_bytes));
}

std::shared_ptr<void> DeviceMemory::hold(std::int64_t bytes, std::string_view operation,
                                         const std::function<bool()>& take) {
  for (bool waited = false;; waited = true) {
    Lock lock = lock_queue();
    require_room(bytes, bytes, operation);
    do {
      if (const auto block = cache_.adopt(0, bytes)) {
        std::shared_ptr<void> held(nullptr, [this, block = *block](void*) { cache_.disown(block); });
        if (take()) return held;
        cache_.trim();
        if (take()) return held;
      }
    } while (waited && spill_one());
    if (waited) fail_no_room(bytes, operation);
    // What was let go is freed once the work on it is done.
    lock.unlock();
    wait(true);
  }
}

void DeviceMemory::place(Storage& storage, std::string_view operation) {
  while (!place_if_room(storage)) {
    if (!spill_one()) fail_no_room(std::max<std::int64_t>(storage.nbytes_, 1), operation);
  }
}

bool DeviceMemory::place_if_room(Storage& storage) {
  const std::int64_t bytes = std::max<std::int64_t>(storage.nbytes_, 1);
  const auto& held = storage.held_;
  const bool adopts =
      shares_blocks_ && storage.host_ != nullptr && (!held || (held.use_count() == 1 && !held->mapping));
  std::optional<Block> block = adopts ? cache_.adopt(reinterpret_cast<Address>(storage.host_), bytes)
                                      : cache_.take(bytes, streams_.current());
  if (!block) return false;
  storage.device_ = std::move(*block);
  storage.mapped_.store(false, std::memory_order_relaxed);
  if (adopts) {
    if (held) held->data = nullptr;
    storage.host_ = nullptr;
    storage.held_.reset();
  }
  // A backlog may yet read what the block held.
  if (poisons_ && backlog_ == nullptr)
    std::memset(reinterpret_cast<void*>(storage.device_.address), 0xa5, bytes);
  mark_used(storage);
  return true;
}

void DeviceMemory::prepare_device_side(Storage& storage, Access access, std::string_view operation) {
  const bool current = storage.device_status_ == Status::synchronized;
  if (storage.device_.address == 0) place(storage, operation);
  streams_.claim(storage.device_, storage.shared(), current && access == Access::read);
  if (current || access > Access::write || storage.host_status_ != Status::synchronized) return;
  if (storage.host_ == nullptr) {
    ++uploads_;
  } else {
    upload(storage.device_.address, 0, storage.host_, storage.nbytes_, operation);
    if (shares_blocks_) storage.drop_host();
  }
  storage.device_status_ = Status::synchronized;
}

void DeviceMemory::make_host_current(Storage& storage, std::string_view cause, const std::byte* fetched) {
  if (storage.host_status_ == Status::synchronized || storage.device_status_ != Status::synchronized) return;
  if (shares_blocks_) {
    ++downloads_;
  } else {
    if (storage.host_ == nullptr) storage.host_ = allocate_host(storage.nbytes_);
    if (fetched != nullptr) {
      copy_host(storage.host_, fetched, storage.nbytes_);
    } else {
      streams_.claim(storage.device_, false, true);
      download(storage.host_, storage.device_.address, 0, storage.nbytes_, cause);
    }
  }
  storage.host_status_ = Status::synchronized;
  mark_used(storage);
}

const std::byte* DeviceMemory::host_side(const Storage& storage) const {
  return storage.host_ != nullptr ? storage.host_
                                  : reinterpret_cast<const std::byte*>(storage.device_.address);
}

void DeviceMemory::mark_used(Storage& storage) {
  if (storage.borrowed_) return;
  auto& list = storage.host_status_ == Status::synchronized ? clean_ : dirty_;
  const Lock lock(residents_);
  if (Residents* earlier = storage.resident_in_.load(std::memory_order_relaxed))
    earlier->erase(Residents::s_iterator_to(storage));
  list.push_back(storage);
  storage.resident_in_.store(&list, std::memory_order_relaxed);
}

bool DeviceMemory::spill_one() {
  std::shared_ptr<Storage> victim;
  bool dying = false;
  {
    const Lock lock(residents_);
    for (auto* list : {&clean_, &dirty_}) {
      for (auto at = list->begin(); !victim && at != list->end(); ++at) {
        if (at->pins_ > 0 || at->shared()) continue;
        victim = at->weak_from_this().lock();
        dying = dying || !victim;
      }
    }
  }
  // Storage that another thread is destroying is about to make room by itself.
  if (victim) spill(*victim);
  return victim || dying;
}

void DeviceMemory::spill(Storage& storage) {
  if (storage.device_.address == 0) return;
  if (!shares_blocks_ && storage.host_ == nullptr && storage.device_status_ == Status::synchronized) {
    // It is likely to come back, and its block then to serve the next spill.
    storage.host_ = allocate_host(storage.nbytes_);
    pin(storage.host_, storage.nbytes_);
  }
  make_host_current(storage, "a spill");
  if (storage.host_ == nullptr && storage.host_status_ == Status::synchronized) {
    storage.host_ = reinterpret_cast<std::byte*>(storage.device_.address);
    cache_.disown(std::exchange(storage.device_, {}));
    forget(storage);
  } else {
    free_device_side(storage);
  }
  if (storage.device_status_ == Status::synchronized) storage.device_status_ = Status::stale;
  ++spills_;
}

void DeviceMemory::free_device_side(Storage& storage) {
  cache_.give(std::move(storage.device_));
  storage.device_ = {};
  forget(storage);
}

void DeviceMemory::forget(Storage& storage) {
  const Lock lock(residents_);
  storage.resident_in_.load(std::memory_order_relaxed)->erase(Residents::s_iterator_to(storage));
  storage.resident_in_.store(nullptr, std::memory_order_relaxed);
}

}  // namespace kernlink
