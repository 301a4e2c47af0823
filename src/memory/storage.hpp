#pragma once

#include <atomic>
#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/host_memory.hpp"
#include "kernlink/array.hpp"
#include "memory/block_cache.hpp"
#include "memory/deferred.hpp"

// Locks are taken in this order: a device's queue lock, the recorder's lock on links, the locks of the cache
// and of the lists of residents. A `Storage` may die under the first two, and takes only the last. Borrowed
// storage, whose owner may run any code, never does: no statement is left pending on it.
namespace kernlink {

class DeviceMemory;
class Storage;

enum class Access {
  read,
  /// May read, and may change any part.
  write,
  /// Sets every byte and reads none.
  overwrite,
  /// An overwrite by a statement that was checked when it was recorded.
  produce
};

/// What a storage stands for.
enum class Role : char {
  array,
  /// One of NumPy's scalars; see kernlink/detail/numpy_rules.hpp.
  number,
  /// A number that is the copy of an element. It cannot be written, since that write would seem to reach the
  /// array.
  element,
  /// A variable of a formula that is being turned into a kernel's code. Its value means nothing.
  stand_in
};

/// A storage's link in one of its home's lists of those that have a device side.
using Resident = boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;
using Residents = boost::intrusive::list<Storage, boost::intrusive::constant_time_size<false>>;

/// The bytes behind an array and its views: a host side and a device side, and which of them are current.
class Storage : public std::enable_shared_from_this<Storage>, public Resident {
 public:
  /// With no values. `home` may be null.
  Storage(std::int64_t nbytes, DeviceMemory* home);
  /// Takes over `data` as its host side.
  Storage(HostArray&& data, DeviceMemory* home);
  Storage(std::shared_ptr<HostBlock> data, DeviceMemory* home);
  /// Over a block that `owner` keeps, or that outlives it.
  Storage(Block borrowed, DeviceMemory& home, std::shared_ptr<void> owner, bool read_only);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  /// No other storage ever has it.
  std::uint64_t id() const;
  std::int64_t nbytes() const { return nbytes_; }
  Role role() const { return role_.load(std::memory_order_relaxed); }
  void set_role(Role role) { role_.store(role, std::memory_order_relaxed); }

  /// Null until it has one, and then it never changes.
  DeviceMemory* home() const { return home_.load(std::memory_order_acquire); }
  /// Makes `memory` its home if it has none, and returns its home.
  DeviceMemory& settle_on(DeviceMemory& memory) { return home() != nullptr ? *home() : find_home(memory); }

  /// Whether a statement that writes it has not run yet, and whether one that reads it has not.
  bool pending() const {
    return deferred.writes.load(std::memory_order_acquire) > 0 && this != being_streamed;
  }
  bool has_readers() const {
    return deferred.reads.load(std::memory_order_acquire) > 0 && this != being_streamed;
  }
  /// Counts a pending statement that writes it.
  void expect_write() {
    initialized_.store(true, std::memory_order_relaxed);
    deferred.writes.fetch_add(1, std::memory_order_release);
  }
  /// Computes it if it is pending.
  void evaluate() {
    if (pending()) deferred_work.load()->run_writers(*this);
  }
  /// Computes what is pending on it.
  void evaluate_readers() {
    if (has_readers()) deferred_work.load()->run_readers(*this);
  }

  bool unloaded() const { return unloaded_; }
  /// Whether it has values, or will have.
  bool initialized() const { return initialized_.load(std::memory_order_relaxed); }
  // These throw ArgumentError, naming `operation`.
  void require_loaded(std::string_view operation) const;
  void require_values(std::string_view operation) const {
    if (unloaded() || !initialized()) fail_without_values(operation);
  }
  void require_writable(std::string_view operation) const;

  /// Whether its values are only in a file that is mapped.
  bool mapped() const { return mapped_.load(std::memory_order_relaxed); }
  bool borrowed() const { return borrowed_; }
  bool read_only() const { return read_only_ || role() == Role::element; }
  /// Whether others may change it unseen. It then never moves, and its host side is never current.
  bool shared() const { return borrowed_ || loans_ > 0 || shared_for_good_; }
  /// It is shared, and its block outlasts `unload`, until the last copy of the result is gone.
  std::shared_ptr<Storage> begin_loan();
  void share_for_good() { shared_for_good_ = true; }
  /// Whether the two are different storage over some of the same memory.
  bool aliases(const Storage& other) const;

  /// It takes no lock, so the answer may be out of date at once.
  bool has_device_side() const {
    return borrowed_ || resident_in_.load(std::memory_order_relaxed) != nullptr;
  }
  /// The host's, then the device's.
  std::pair<Status, Status> statuses() const;
  /// The two halves of unloading. The second frees both sides, unless a loan still needs them.
  void mark_unloaded() { unloaded_ = true; }
  void free_unless_lent();
  /// Makes it stand for a new array of the same size class, unless it has become special in some way. The
  /// caller has the only pointer to it and the queue lock, and writes all of it next.
  bool renew(std::int64_t nbytes);

  Deferred deferred;

 private:
  friend class DeviceMemory;
  friend class Gate;
  friend class QuickGate;
  friend class HostGate;
  friend class HostWriter;

  [[noreturn]] void fail_without_values(std::string_view operation) const;
  DeviceMemory& find_home(DeviceMemory& memory);
  /// The lock over both sides: its home's queue lock, or a common one while it has no home.
  Lock lock_sides() const;
  /// Notes that the device side has been written.
  void mark_written() {
    device_status_ = Status::synchronized;
    ++device_writes_;
    if (host_status_ == Status::synchronized) host_status_ = Status::stale;
    if (host_ != nullptr) drop_host();
    initialized_.store(true, std::memory_order_relaxed);
    unwritten_.clear();
  }
  void take_host(std::shared_ptr<HostBlock> data);
  void drop_host();
  void free_sides();

  /// 0 until it is asked for.
  mutable std::atomic<std::uint64_t> id_ = 0;
  std::int64_t nbytes_;
  std::atomic<DeviceMemory*> home_;
  std::atomic<Role> role_ = Role::array;
  std::atomic<bool> initialized_ = false;
  std::atomic<bool> unloaded_ = false;
  const bool borrowed_ = false;
  const bool read_only_ = false;
  std::atomic<bool> shared_for_good_ = false;
  std::atomic<bool> mapped_ = false;
  std::atomic<int> loans_ = 0;

  // Under `lock_sides`. The host side is freed as soon as it is stale. Where one block is both sides, `host_`
  // is null while there is a `device_`.
  std::byte* host_ = nullptr;
  /// The owner of `host_`, once that has been mapped or held.
  std::shared_ptr<HostBlock> held_;
  Block device_;
  std::shared_ptr<void> owner_;
  Status host_status_ = Status::uninitialized;
  Status device_status_ = Status::uninitialized;
  int pins_ = 0;
  /// How often the device side has been written. It may wrap round.
  unsigned device_writes_ = 0;
  /// What has no values, as long as only checked launches have written the rest.
  ByteRanges unwritten_;

  // Under its home's lock on residents, while there is a `device_`.
  std::atomic<Residents*> resident_in_ = nullptr;
};

}  // namespace kernlink
