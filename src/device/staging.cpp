#include "device/staging.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "base/shape.hpp"
#include "base/thread_pool.hpp"
#include "kernlink/error.hpp"

namespace kernlink {
namespace {

constexpr std::int64_t chunk_bytes = 4 << 20;
constexpr std::int64_t least_piece_bytes = 128 << 10;
constexpr int max_lanes = 8;

/// The bytes that a lane copies at a time. Several pieces let the bus work while the cores do.
std::int64_t piece_for(std::int64_t bytes) {
  return std::clamp(bytes / (2 * max_lanes) & -least_piece_bytes, least_piece_bytes, chunk_bytes);
}

}  // namespace

Staging::Staging(std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make)
    : make_(std::move(make)), chunks_(2 * std::min(core_count(), max_lanes)) {}

bool Staging::is_worth_it(std::int64_t bytes) {
  constexpr std::int64_t always = 16 << 20;
  constexpr int first_transfers = 3;
  if (transfers_ < first_transfers && bytes < always) {
    ++transfers_;
    return false;
  }
  return true;
}

PinnedChunk& Staging::chunk(std::int64_t lane, int turn, std::int64_t bytes) {
  Sized& slot = chunks_[2 * lane + turn % 2];
  if (slot.bytes < bytes) {
    if (slot.chunk) slot.chunk->wait();
    const std::int64_t capacity = bytes <= chunk_bytes / 8 ? chunk_bytes / 8 : chunk_bytes;
    slot = {make_(capacity), capacity};
  }
  return *slot.chunk;
}

void Staging::upload_small(Address to, std::int64_t offset, const void* from, std::int64_t bytes, Stream stream) {
  constexpr std::int64_t ring_bytes = 2 * small_bytes, alignment = 64;
  if (!ring_[0] || ring_used_ + bytes > ring_bytes || stream != ring_stream_) {
    if (!ring_[1]) ring_[1] = make_(ring_bytes);
    ring_[1]->wait();
    ring_[0].swap(ring_[1]);
    ring_used_ = 0;
    ring_stream_ = stream;
  }
  std::memcpy(ring_[0]->data() + ring_used_, from, bytes);
  ring_[0]->start_upload(to, offset, std::exchange(ring_used_, rounded_up(ring_used_ + bytes, alignment)), bytes);
}

std::shared_ptr<std::byte> Staging::lend(std::int64_t bytes) {
  constexpr std::int64_t most_idle = 256 << 20;
  const auto capacity =
      bytes > most_idle
          ? bytes
          : static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(bytes, 4096)));
  Lock lock(lending_);
  auto idle = idle_.extract(capacity);
  idle_bytes_ -= idle ? capacity : 0;
  lock.unlock();
  PinnedChunk* chunk = (idle ? std::move(idle.mapped()) : make_(capacity)).release();
  return {chunk->data(), [this, chunk, capacity](std::byte* /*data*/) {
            std::unique_ptr<PinnedChunk> own(chunk);
            try {
              const Lock lock(lending_);
              if (idle_bytes_ + capacity > most_idle) return;
              idle_.emplace(capacity, std::move(own));
              idle_bytes_ += capacity;
            } catch (const Error&) {
              // A fork left the lock held, and the child cannot use the device.
            }
          }};
}

std::int64_t Staging::lanes_for(std::int64_t bytes) const {
  return std::clamp<std::int64_t>(bytes / (2 * piece_for(bytes)), 1, std::ssize(chunks_) / 2);
}

void Staging::upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes, Stream stream) {
  if (bytes <= small_bytes) return upload_small(to, offset, from, bytes, stream);
  const std::int64_t piece = piece_for(bytes);
  std::atomic<std::int64_t> next = 0;
  parallel_for(lanes_for(bytes), [&](std::int64_t lane) {
    for (int turn = 0;; ++turn) {
      const std::int64_t begin = next.fetch_add(piece), length = std::min(piece, bytes - begin);
      if (length <= 0) return;
      PinnedChunk& pinned = chunk(lane, turn, piece);
      pinned.wait();
      std::memcpy(pinned.data(), static_cast<const std::byte*>(from) + begin, length);
      pinned.start_upload(to, offset + begin, 0, length);
    }
  });
}

void Staging::download(void* to, Address from, std::int64_t offset, std::int64_t bytes) {
  std::atomic<std::int64_t> next = 0;
  const std::int64_t piece = piece_for(bytes);
  const auto length_at = [&](std::int64_t begin) { return std::min(piece, bytes - begin); };
  parallel_for(lanes_for(bytes), [&](std::int64_t lane) {
    const auto request = [&](int turn) {
      const std::int64_t begin = next.fetch_add(piece);
      if (begin >= bytes) return begin;
      // An upload on another stream may still be reading the chunk.
      chunk(lane, turn, piece).wait();
      chunk(lane, turn, piece).start_download(from, offset + begin, length_at(begin));
      return begin;
    };
    std::int64_t begin = request(0);
    for (int turn = 0; begin < bytes; ++turn) {
      const std::int64_t following = request(turn + 1);
      PinnedChunk& pinned = chunk(lane, turn, piece);
      pinned.wait();
      std::memcpy(static_cast<std::byte*>(to) + begin, pinned.data(), length_at(begin));
      begin = following;
    }
  });
}

}  // namespace kernlink
