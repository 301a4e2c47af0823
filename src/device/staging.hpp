#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>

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

/// Transfers between pageable memory and a device, through two pinned chunks. One core cannot copy as fast as
/// the bus, so several fill one chunk together while the other travels.
class Staging {
 public:
  /// Up to this, a transfer's time is that of its calls and waits rather than of its bytes.
  static constexpr std::int64_t small_bytes = 256 << 10;

  /// `make` gives a chunk of that many bytes. It is called at first need, from any thread.
  explicit Staging(std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make);

  /// It goes to `stream`, and a small one does not wait for the work before it.
  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes, Stream stream);
  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes);
  /// Pinned memory that is used again once the result is gone. Any thread may ask.
  std::shared_ptr<std::byte> lend(std::int64_t bytes);

 private:
  /// The chunk whose turn it is, with room for so many bytes, and no transfer in flight.
  PinnedChunk& next_chunk(std::int64_t bytes);

  std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make_;
  struct Sized {
    std::unique_ptr<PinnedChunk> chunk;
    std::int64_t bytes = 0;
  };
  /// The first was used last.
  std::array<Sized, 2> chunks_;
  /// Small uploads follow each other through a chunk: the bytes that they have left of it, and their stream.
  std::int64_t room_ = 0;
  Stream stream_ = own_stream;
  Mutex lending_;
  /// By their size, which is a power of two.
  std::multimap<std::int64_t, std::unique_ptr<PinnedChunk>> idle_;
  std::int64_t idle_bytes_ = 0;
};

}  // namespace kernlink
