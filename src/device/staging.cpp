#include "device/staging.hpp"

#include <algorithm>
#include <utility>

#include "base/host_memory.hpp"
#include "base/shape.hpp"
#include "kernlink/error.hpp"

namespace kernlink {
namespace {

/// The bytes that travel at a time. With several pieces, the bus works while the cores do.
std::int64_t piece_for(std::int64_t bytes) {
  constexpr std::int64_t least = 1 << 20, most = 16 << 20;
  return std::min(bytes, std::clamp<std::int64_t>(power_at_most(bytes / 4), least, most));
}

}  // namespace

Staging::Staging(std::function<std::unique_ptr<PinnedChunk>(std::int64_t)> make) : make_(std::move(make)) {}

PinnedChunk& Staging::next_chunk(std::int64_t bytes) {
  Sized& next = chunks_[1];
  if (next.chunk) next.chunk->wait();
  if (next.bytes < bytes) {
    const auto capacity = power_at_least(std::max(bytes, small_bytes));
    next = {make_(capacity), capacity};
  }
  std::swap(chunks_[0], next);
  room_ = 0;
  return *chunks_[0].chunk;
}

std::shared_ptr<std::byte> Staging::lend(std::int64_t bytes) {
  constexpr std::int64_t most_idle = 256 << 20;
  const auto capacity = bytes > most_idle ? bytes : power_at_least(std::max<std::int64_t>(bytes, 4096));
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

void Staging::upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes, Stream stream) {
  constexpr std::int64_t alignment = 64;
  const std::int64_t piece = piece_for(bytes);
  for (std::int64_t begin = 0; begin < bytes; begin += piece) {
    const std::int64_t length = std::min(piece, bytes - begin);
    if (length > room_ || length > small_bytes || stream != stream_) {
      next_chunk(length);
      room_ = chunks_[0].bytes;
      stream_ = stream;
    }
    const std::int64_t into = chunks_[0].bytes - std::exchange(room_, room_ - rounded_up(length, alignment));
    copy_host(chunks_[0].chunk->data() + into, static_cast<const std::byte*>(from) + begin, length);
    chunks_[0].chunk->start_upload(to, offset + begin, into, length);
  }
}

void Staging::download(void* to, Address from, std::int64_t offset, std::int64_t bytes) {
  const std::int64_t piece = piece_for(bytes);
  const auto request = [&](std::int64_t begin) {
    PinnedChunk& chunk = next_chunk(piece);
    chunk.start_download(from, offset + begin, std::min(piece, bytes - begin));
    return &chunk;
  };
  PinnedChunk* coming = request(0);
  for (std::int64_t begin = 0; begin < bytes; begin += piece) {
    PinnedChunk* const arrived =
        std::exchange(coming, begin + piece < bytes ? request(begin + piece) : nullptr);
    arrived->wait();
    copy_host(static_cast<std::byte*>(to) + begin, arrived->data(), std::min(piece, bytes - begin));
  }
}

}  // namespace kernlink
