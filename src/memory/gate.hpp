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

/// While it lives, the storage has been computed and does not change, and the host can read it.
class HostGate {
 public:
  /// Throws ArgumentError for storage that was unloaded or has no values.
  HostGate(Storage& storage, std::string_view operation);

  bool host_is_current() const { return storage_.host_status_ == Status::synchronized; }
  /// Makes the host side current. The storage is not shared.
  const std::byte* host_side();
  /// Copies a part from whichever side is current, and changes no status.
  void copy(void* to, std::int64_t offset, std::int64_t bytes);
  /// Moves it off the device, and gives its values, which last as long as the result. It is not shared.
  std::shared_ptr<HostBlock> hold();

 private:
  Storage& storage_;
  const std::string_view operation_;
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
