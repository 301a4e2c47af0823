#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/process.hpp"
#include "device/backend.hpp"

namespace kernlink {

/// Pinned host memory. The transfers that it has in flight are all on one stream.
class PinnedChunk {
 public:
  virtual ~PinnedChunk() = default;
  virtual std::byte* data() = 0;
  /// The bytes start so far `into` the chunk.
  virtual void start_upload(Address to, std::int64_t offset, std::int64_t into, std::int64_t bytes) = 0;
  virtual void start_download(Address from, std::int64_t offset, std::int64_t bytes) = 0;
  /// Waits for the last transfer, if there was one.
  virtual void wait() = 0;
};

/// Transfers between pageable memory and a device. One core cannot copy as fast as the bus, so several
/// each fill one pinned chunk while their other one travels.
class Staging {
 public:
  /// Up to this, a transfer's time is that of its calls and waits rather than of its bytes.
  static constexpr std::int64_t small_bytes = 256 << 10;
  /// Whether a transfer should come this way. Pinning the chunks takes as long as a few dozen middling
  /// transfers by the driver's own path, so the first ones go there.
  bool is_worth_it(std::int64_t bytes);

  /// `make` gives a chunk of that many bytes. It is called at first need, from any thread.
  explicit Staging(std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make);

  /// It goes to `stream`, and a small one does not wait for the work before it.
  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes, Stream stream);
  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes);
  /// Pinned memory that is used again once the result is gone. Any thread may ask.
  std::shared_ptr<std::byte> lend(std::int64_t bytes);

 private:
  void upload_small(Address to, std::int64_t offset, const void* from, std::int64_t bytes, Stream stream);
  PinnedChunk& chunk(std::int64_t lane, int turn, std::int64_t bytes);
  std::int64_t lanes_for(std::int64_t bytes) const;

  std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make_;
  struct Sized {
    std::unique_ptr<PinnedChunk> chunk;
    std::int64_t bytes = 0;
  };
  /// Two for each lane.
  std::vector<Sized> chunks_;
  int transfers_ = 0;
  /// Small uploads follow each other through one of these, and then through the other.
  std::array<std::unique_ptr<PinnedChunk>, 2> ring_;
  std::int64_t ring_used_ = 0;
  Stream ring_stream_ = own_stream;
  Mutex lending_;
  /// By their size, which is a power of two.
  std::multimap<std::int64_t, std::unique_ptr<PinnedChunk>> idle_;
  std::int64_t idle_bytes_ = 0;
};

}  // namespace kernlink
