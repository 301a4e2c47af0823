#include "memory/gate.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/host_memory.hpp"
#include "base/interrupt.hpp"
#include "device/staging.hpp"

namespace kernlink {

Gate::Gate(DeviceMemory& memory, std::span<const Use> uses, std::string_view operation, Caller caller)
    : memory_(memory), uses_(uses) {
  for (bool waited = false;; waited = true) {
    settle_and_lock(operation, caller);
    check(operation);

    for (const Use& use : uses_) ++use.storage->pins_;
    try {
      for (const Use& use : uses_) memory_.prepare_device_side(*use.storage, use.access, operation);
      return;
    } catch (const OutOfMemory&) {
      unpin();
      if (waited) throw;
    } catch (...) {
      unpin();
      throw;
    }
    // A texture that was let go keeps its room until the work before that is done.
    lock_.unlock();
    memory_.wait(true);
  }
}

Gate::~Gate() {
  unpin();
  if (committed_) return;
  for (const auto& [storage, access] : uses_) {
    const bool both =
        storage->host_status_ == Status::synchronized && storage->device_status_ == Status::synchronized;
    if (access != Access::read && both) storage->device_status_ = Status::stale;
  }
}

void Gate::commit() {
  committed_ = true;
  for (const auto& [storage, access] : uses_) {
    if (access != Access::read) storage->mark_written();
    memory_.mark_used(*storage);
  }
}

ByteRanges Gate::unwritten(const Storage& storage) const {
  const auto keeps = [&](const Use& use) { return use.storage == &storage && use.access <= Access::write; };
  if (storage.shared()) return {};
  return storage.initialized() && std::ranges::any_of(uses_, keeps) ? storage.unwritten_
                                                                    : ByteRanges{{0, storage.nbytes()}};
}

/// Computing may compile, so it is done before the lock is taken, and again if a new reader came meanwhile.
void Gate::settle_and_lock(std::string_view operation, Caller caller) {
  memory_.backend();
  for (const Use& use : uses_) {
    const DeviceMemory& home = use.storage->settle_on(memory_);
    if (&home != &memory_) fail_mixed_devices(operation, memory_, home);
    if (caller == Caller::program && use.access != Access::read) use.storage->deferred.count_write();
  }
  const auto blocked = [&](const Use& use) {
    return caller == Caller::program && use.access != Access::read && use.storage->has_readers();
  };
  const auto needs_upload = [&](const Use& use) {
    const bool would_wait = use.storage->nbytes_ > Staging::small_bytes || !memory_.info().gpu;
    return use.storage->host_ != nullptr && use.storage->device_status_ != Status::synchronized && would_wait;
  };
  for (bool waited = !waits_are_interruptible();;) {
    for (const Use& use : uses_) {
      if (caller == Caller::program) use.storage->evaluate();
      if (blocked(use)) use.storage->evaluate_readers();
    }
    lock_ = memory_.lock_queue();
    const bool must_wait = !waited && std::ranges::any_of(uses_, needs_upload);
    if (!must_wait && std::ranges::none_of(uses_, blocked)) return;
    lock_.unlock();
    // An upload waits for the work before it, and under the lock that could not be interrupted.
    if (must_wait) memory_.wait();
    waited = waited || must_wait;
  }
}

void Gate::check(std::string_view operation) const {
  bool resident = true;
  for (const auto& [storage, access] : uses_) {
    if (access == Access::read) {
      storage->require_values(operation);
    } else {
      storage->require_loaded(operation);
      if (access != Access::produce) storage->require_writable(operation);
    }
    resident = resident && storage->device_.address != 0;
  }
  if (resident) return;
  // A call that can never fit is refused before it pushes anything else off the device.
  std::int64_t total = 0, largest = 0;
  for (auto use = uses_.begin(); use != uses_.end(); ++use) {
    if (use->storage->borrowed_ || std::ranges::find(uses_.begin(), use, use->storage, &Use::storage) != use)
      continue;
    total += use->storage->nbytes_;
    largest = std::max(largest, use->storage->nbytes_);
  }
  memory_.require_room(total, largest, operation);
}

void Gate::unpin() {
  for (const Use& use : uses_) --use.storage->pins_;
}

HostGate::HostGate(Storage& storage, std::string_view operation, std::optional<Part> wanted)
    : storage_(storage), operation_(operation) {
  storage_.require_values(operation);
  storage_.evaluate();
  lock_ = storage_.lock_sides();
  if (storage_.device_status_ == Status::synchronized && !host_is_current() &&
      storage_.home()->capabilities().queues)
    wait_for_device(wanted);
  storage_.require_values(operation);
}

void HostGate::wait_for_device(std::optional<Part> wanted) {
  DeviceMemory& home = *storage_.home();
  home.streams().claim(storage_.device_, storage_.shared(), true);
  if (wanted && wanted->bytes <= Staging::small_bytes) fetched_ = home.backend().lend_pinned(wanted->bytes);
  const unsigned writes = storage_.device_writes_;
  try {
    if (fetched_) {
      fetched_part_ = *wanted;
      home.download(fetched_.get(), storage_.device_.address, wanted->offset, wanted->bytes, operation_,
                    false);
    }
    // Other threads may queue work while this one waits for what came before.
    lock_.unlock();
    home.wait();
  } catch (...) {
    if (lock_) lock_.unlock();
    if (fetched_) home.streams().retire(Block{.lane = home.streams().of_this_thread()}, std::move(fetched_));
    throw;
  }
  lock_ = storage_.lock_sides();
  if (storage_.device_writes_ != writes || storage_.device_status_ != Status::synchronized) fetched_.reset();
}

const std::byte* HostGate::host_side() {
  DeviceMemory* home = storage_.home();
  if (storage_.device_.address == 0) return storage_.host_;
  const bool has_all = fetched_ && fetched_part_ == Part{0, storage_.nbytes_};
  home->make_host_current(storage_, operation_, has_all ? fetched_.get() : nullptr);
  return home->host_side(storage_);
}

void HostGate::copy(void* to, std::int64_t offset, std::int64_t bytes) {
  if (host_is_current()) {
    copy_host(to, host_side() + offset, bytes);
  } else if (fetched_ && fetched_part_ == Part{offset, bytes}) {
    copy_host(to, fetched_.get(), bytes);
  } else {
    storage_.home()->streams().claim(storage_.device_, storage_.shared(), true);
    storage_.home()->download(to, storage_.device_.address, offset, bytes, operation_);
  }
}

std::shared_ptr<HostBlock> HostGate::hold() {
  if (DeviceMemory* home = storage_.home()) home->spill(storage_);
  if (!storage_.held_) storage_.held_ = std::make_shared<HostBlock>(storage_.host_, storage_.nbytes_);
  return storage_.held_;
}

HostWriter::HostWriter(Storage& storage, Access access, std::string_view operation) : storage_(storage) {
  if (access != Access::produce) storage.evaluate();
  storage.deferred.count_write();
  while (true) {
    if (access != Access::produce) storage.evaluate_readers();
    lock_ = storage.lock_sides();
    if (access == Access::produce) return;
    if (!storage.has_readers()) break;
    lock_.unlock();
  }
  storage.require_loaded(operation);
  storage.require_writable(operation);
}

std::shared_ptr<HostBlock> HostWriter::hold() {
  const std::int64_t bytes = storage_.nbytes_;
  storage_.home()->spill(storage_);
  if (storage_.host_ == nullptr || storage_.held_.use_count() > 1) {
    // Those who hold it go on with the values as they were.
    auto own = std::make_shared<HostBlock>(allocate_host(bytes), bytes);
    if (storage_.host_ != nullptr) copy_host(own->data, storage_.host_, bytes);
    storage_.take_host(std::move(own));
  }
  if (!storage_.held_) storage_.held_ = std::make_shared<HostBlock>(storage_.host_, bytes);
  storage_.unwritten_.clear();
  return storage_.held_;
}

void HostWriter::replace(std::shared_ptr<HostBlock> values) { storage_.take_host(std::move(values)); }

void fail_mixed_devices(std::string_view operation, const DeviceMemory& a, const DeviceMemory& b) {
  fail("{}: this runs on {}, but an array is on {}; move it with to(\"{}\")", operation, a.info().name,
       b.info().name, a.info().name);
}

}  // namespace kernlink
