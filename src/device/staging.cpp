#include "device/staging.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "base/thread_pool.hpp"
#include "kernlink/error.hpp"

namespace kernlink {
namespace {

constexpr std::int64_t chunk_bytes = 4 << 20;
constexpr int max_lanes = 8;

}  // namespace

Staging::Staging(std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make)
    : make_(std::move(make)), chunks_(2 * std::min(core_count(), max_lanes)) {}

PinnedChunk& Staging::chunk(std::int64_t lane, int turn) {
  auto& slot = chunks_[2 * lane + turn % 2];
  if (!slot) slot = make_(chunk_bytes);
  return *slot;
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
  return std::clamp<std::int64_t>(bytes / chunk_bytes, 1, std::ssize(chunks_) / 2);
}

void Staging::upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) {
  std::atomic<std::int64_t> next = 0;
  parallel_for(lanes_for(bytes), [&](std::int64_t lane) {
    for (int turn = 0;; ++turn) {
      const std::int64_t begin = next.fetch_add(chunk_bytes), length = std::min(chunk_bytes, bytes - begin);
      if (length <= 0) return;
      PinnedChunk& pinned = chunk(lane, turn);
      pinned.wait();
      std::memcpy(pinned.data(), static_cast<const std::byte*>(from) + begin, length);
      pinned.start_upload(to, offset + begin, length);
    }
  });
}

void Staging::download(void* to, Address from, std::int64_t offset, std::int64_t bytes) {
  std::atomic<std::int64_t> next = 0;
  const auto length_at = [&](std::int64_t begin) { return std::min(chunk_bytes, bytes - begin); };
  parallel_for(lanes_for(bytes), [&](std::int64_t lane) {
    const auto request = [&](int turn) {
      const std::int64_t begin = next.fetch_add(chunk_bytes);
      if (begin >= bytes) return begin;
      // An upload on another stream may still be reading the chunk.
      chunk(lane, turn).wait();
      chunk(lane, turn).start_download(from, offset + begin, length_at(begin));
      return begin;
    };
    std::int64_t begin = request(0);
    for (int turn = 0; begin < bytes; ++turn) {
      const std::int64_t following = request(turn + 1);
      PinnedChunk& pinned = chunk(lane, turn);
      pinned.wait();
      std::memcpy(static_cast<std::byte*>(to) + begin, pinned.data(), length_at(begin));
      begin = following;
    }
  });
}

}  // namespace kernlink
