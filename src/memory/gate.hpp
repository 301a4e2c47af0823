#pragma once

#include <span>
#include <string_view>

#include "memory/device_memory.hpp"
#include "memory/storage.hpp"

// The only way to an address, for built-ins, users' kernels and the host alike.
namespace kernlink {

struct Use {
  Storage* storage;
  Access access;
};

/// While it lives, the device sides of `uses` are current and pinned, and the queue is the caller's. Whatever
/// was pending in them, or on those that are written, has been computed.
class Gate {
 public:
  /// The scheduler has put what is pending in order itself, so for its launches the gate computes nothing.
  enum class Caller : char { program, scheduler };

  /// Storage with no home settles on `memory`. Throws OutOfMemory, and ArgumentError for storage that lives
  /// elsewhere, was unloaded, or is read with no values. `uses` must outlive the gate.
  Gate(DeviceMemory& memory, std::span<const Use> uses, std::string_view operation,
       Caller caller = Caller::program);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  Address address(const Storage& storage) const { return storage.device_.address; }
  /// Makes `stream` wait for the work on `storage`, which others will use there.
  void lend(Storage& storage, Stream stream) { memory_.streams().lend(storage.device_, stream); }
  /// Queues a download from `storage` that later work need not wait for, and gives its end.
  std::shared_ptr<Marker> fetch(Storage& storage, void* to, std::int64_t offset, std::int64_t bytes,
                                std::string_view cause) {
    return memory_.streams().fetch(
        storage.device_, [&] { memory_.download(to, address(storage), offset, bytes, cause, false); });
  }
  /// Says that the writes are queued. Without it, a host side that was current stays so.
  void commit();

  std::span<const Use> uses() const { return uses_; }
  /// The bytes of `storage` that are known to have no values for this call.
  ByteRanges unwritten(const Storage& storage) const;
  /// After `commit`, which takes every byte to have been written.
  void leave_unwritten(Storage& storage, ByteRanges ranges) { storage.unwritten_ = std::move(ranges); }

 private:
  void settle_and_lock(std::string_view operation, Caller caller);
  void check(std::string_view operation) const;
  void unpin();

  DeviceMemory& memory_;
  const std::span<const Use> uses_;
  Lock lock_;
  bool committed_ = false;
};

/// A `Gate` for a small statement, which may join the device's backlog. It never waits, transfers, spills or
/// computes: where one of those is needed it gives no address, and the caller takes a `Gate` instead.
class QuickGate {
 public:
  explicit QuickGate(DeviceMemory& memory) : memory_(memory) {
    memory.backend();
    lock_ = memory.try_lock_queue();
    if (!lock_ || memory.streams_.is_entered()) return;
    memory.launch_backlog();
    memory.streams_.enter();
  }

  /// False if another thread has the queue.
  bool is_open() const { return lock_.owns_lock(); }

  // These two give zero where they cannot give the address.
  Address read(Storage& storage) {
    if (storage.device_status_ != Status::synchronized || !is_plain(storage)) return 0;
    memory_.streams_.claim(storage.device_, false, true);
    return storage.device_.address;
  }
  Address write(Storage& storage) {
    const bool needs_upload =
        storage.host_status_ == Status::synchronized && storage.device_status_ != Status::synchronized;
    if (needs_upload || !is_plain(storage)) return 0;
    if (storage.device_.address == 0 && !memory_.place_if_room(storage)) return 0;
    memory_.streams_.claim(storage.device_);
    return storage.device_.address;
  }

  void commit(Storage& written) {
    const bool was_clean = written.host_status_ == Status::synchronized;
    written.mark_written();
    if (was_clean) memory_.mark_used(written);
  }

 private:
  bool is_plain(const Storage& storage) const {
    return storage.home() == &memory_ && !storage.unloaded() && !storage.shared();
  }

  DeviceMemory& memory_;
  Lock lock_;
};

/// While it lives, the storage has been computed and does not change, and the host can read it.
class HostGate {
 public:
  struct Part {
    std::int64_t offset;
    std::int64_t bytes;
    friend bool operator==(const Part&, const Part&) = default;
  };

  /// Throws ArgumentError for storage that was unloaded or has no values. If the part that is `wanted` is
  /// small, its download joins the work that the gate waits for, so that reading it takes no second wait.
  HostGate(Storage& storage, std::string_view operation, std::optional<Part> wanted = {});

  bool host_is_current() const { return storage_.host_status_ == Status::synchronized; }
  /// Makes the host side current. The storage is not shared.
  const std::byte* host_side();
  /// Copies a part from whichever side is current, and changes no status.
  void copy(void* to, std::int64_t offset, std::int64_t bytes);
  /// Moves it off the device, and gives its values, which last as long as the result. It is not shared.
  std::shared_ptr<HostBlock> hold();

 private:
  void wait_for_device(std::optional<Part> wanted);

  Storage& storage_;
  const std::string_view operation_;
  /// Null, or the present values of `fetched_part_`.
  std::shared_ptr<std::byte> fetched_;
  Part fetched_part_ = {};
  Lock lock_;
};

/// While it lives, nothing is pending on the storage, which has a home and is not shared. Its host side is
/// then written, and is the only current one.
class HostWriter {
 public:
  /// Throws ArgumentError for storage that was unloaded or is read-only.
  HostWriter(Storage& storage, Access access, std::string_view operation);

  /// Its values, to be changed in place.
  std::shared_ptr<HostBlock> hold();
  void replace(std::shared_ptr<HostBlock> values);

 private:
  Storage& storage_;
  Lock lock_;
};

[[noreturn]] void fail_mixed_devices(std::string_view operation, const DeviceMemory& a,
                                     const DeviceMemory& b);

}  // namespace kernlink
