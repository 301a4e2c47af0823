#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/process.hpp"
#include "device/backend.hpp"

namespace kernlink {

/// Pinned host memory, with at most one transfer in flight on the device's queue.
class PinnedChunk {
 public:
  virtual ~PinnedChunk() = default;
  virtual std::byte* data() = 0;
  virtual void start_upload(Address to, std::int64_t offset, std::int64_t bytes) = 0;
  virtual void start_download(Address from, std::int64_t offset, std::int64_t bytes) = 0;
  /// Waits for the last transfer, if there was one.
  virtual void wait() = 0;
};

/// Large transfers between pageable memory and a device. One core cannot copy as fast as the bus, so several
/// each fill one pinned chunk while their other one travels.
class Staging {
 public:
  /// Below this, the driver's own path is as quick, and pins nothing.
  static constexpr std::int64_t threshold = 16 << 20;

  /// `make` gives a chunk of that many bytes. It is called at first need, from any thread.
  explicit Staging(std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make);

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes);
  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes);
  /// Pinned memory that is used again once the result is gone. Any thread may ask.
  std::shared_ptr<std::byte> lend(std::int64_t bytes);

 private:
  PinnedChunk& chunk(std::int64_t lane, int turn);
  std::int64_t lanes_for(std::int64_t bytes) const;

  std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make_;
  /// Two for each lane.
  std::vector<std::unique_ptr<PinnedChunk>> chunks_;
  Mutex lending_;
  /// By their size, which is a power of two.
  std::multimap<std::int64_t, std::unique_ptr<PinnedChunk>> idle_;
  std::int64_t idle_bytes_ = 0;
};

}  // namespace kernlink
