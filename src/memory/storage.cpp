#include "memory/storage.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/host_array_access.hpp"
#include "base/host_memory.hpp"
#include "memory/device_memory.hpp"

namespace kernlink {
namespace {

struct Locks {
  Mutex homeless;
};

}  // namespace

Storage::Storage(std::int64_t nbytes, DeviceMemory* home) : nbytes_(nbytes), home_(home) {}

Storage::Storage(HostArray&& data, DeviceMemory* home) : Storage(data.nbytes(), home) {
  host_ = HostArrayAccess::release(data);
  host_status_ = Status::synchronized;
  initialized_ = true;
}

Storage::Storage(std::shared_ptr<HostBlock> data, DeviceMemory* home) : Storage(data->bytes, home) {
  take_host(std::move(data));
}

Storage::Storage(Block borrowed, DeviceMemory& home, std::shared_ptr<void> owner, bool read_only)
    : nbytes_(borrowed.capacity),
      home_(&home),
      initialized_(true),
      borrowed_(true),
      read_only_(read_only),
      device_(std::move(borrowed)),
      owner_(std::move(owner)),
      device_status_(Status::synchronized) {}

Storage::~Storage() {
  if (owner_) home()->streams().retire(device_, std::move(owner_));
  try {
    free_sides();
  } catch (const Error&) {
    // A fork left a lock held, so the block is left to the end of the process.
  }
}

std::uint64_t Storage::id() const {
  static std::atomic<std::uint64_t> last = 0;
  if (std::uint64_t none = 0; id_ == none) id_.compare_exchange_strong(none, ++last);
  return id_;
}

DeviceMemory& Storage::find_home(DeviceMemory& memory) {
  const Lock lock(immortal<Locks>().homeless);
  if (home() == nullptr) home_.store(&memory, std::memory_order_release);
  return *home();
}

void Storage::require_loaded(std::string_view operation) const {
  if (unloaded()) fail("{}: the array was unloaded", operation);
}

void Storage::fail_without_values(std::string_view operation) const {
  require_loaded(operation);
  fail("{}: nothing has written this array since it was allocated; use zeros for one that starts with values",
       operation);
}

void Storage::require_writable(std::string_view operation) const {
  if (role() == Role::element) {
    fail("{}: an element such as a[i] is a copy, so a write to it would be lost; a[i, ...] is a view of it",
         operation);
  }
  if (read_only_)
    fail("{}: the array is borrowed read-only; clone it for one that can be written", operation);
}

std::shared_ptr<Storage> Storage::begin_loan() {
  ++loans_;
  return {this, [self = shared_from_this()](Storage*) {
            try {
              if (--self->loans_ == 0 && self->unloaded()) self->free_unless_lent();
            } catch (const Error&) {
              // As in the destructor.
            }
          }};
}

bool Storage::aliases(const Storage& other) const {
  if (this == &other || !shared() || !other.shared()) return false;
  const Lock lock = lock_sides();
  return device_.address < other.device_.address + other.nbytes_ &&
         other.device_.address < device_.address + nbytes_;
}

std::pair<Status, Status> Storage::statuses() const {
  const Lock lock = lock_sides();
  return {host_status_, device_status_};
}

void Storage::free_unless_lent() {
  Lock lock = lock_sides();
  if (loans_ > 0) return;
  free_sides();
  host_status_ = device_status_ = Status::uninitialized;
  auto owner = std::move(owner_);
  lock.unlock();
  if (owner) home()->streams().retire(device_, std::move(owner));
}

Lock Storage::lock_sides() const {
  if (home() == nullptr) {
    Lock lock(immortal<Locks>().homeless);
    if (home() == nullptr) return lock;
  }
  if (home()->backlog_.load(std::memory_order_relaxed) != nullptr && !home()->shares_blocks_) {
    // What the host has stays readable where the backlog cannot be launched, as after a fault or a fork.
    Lock lock(home()->queue_);
    if (host_status_ == Status::synchronized) return lock;
  }
  return home()->lock_queue();
}

void Storage::take_host(std::shared_ptr<HostBlock> data) {
  free_sides();
  held_ = std::move(data);
  host_ = held_->data;
  mapped_ = held_->mapping != nullptr;
  host_status_ = Status::synchronized;
  if (device_status_ == Status::synchronized) device_status_ = Status::stale;
  initialized_ = true;
  unwritten_.clear();
}

bool Storage::renew(std::int64_t nbytes) {
  if (unloaded() || shared() || held_ || deferred.counts_toward_budget || deferred.facts ||
      device_.capacity < nbytes)
    return false;
  if (host_ != nullptr) drop_host();
  nbytes_ = nbytes;
  id_.store(0, std::memory_order_relaxed);
  role_.store(Role::array, std::memory_order_relaxed);
  deferred.input_order.store(0, std::memory_order_relaxed);
  if (std::exchange(host_status_, Status::uninitialized) == Status::synchronized) home()->mark_used(*this);
  return true;
}

void Storage::drop_host() {
  if (!held_) free_host(host_, nbytes_);
  host_ = nullptr;
  held_.reset();
}

void Storage::free_sides() {
  if (host_ != nullptr) drop_host();
  if (device_.address != 0 && !borrowed_) home()->free_device_side(*this);
}

}  // namespace kernlink
