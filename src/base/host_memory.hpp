#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/memory_cap.hpp"

namespace kernlink {

/// Every block starts at a multiple of this, as CUDA's do.
inline constexpr std::int64_t block_alignment = 256;
/// `free_host` keeps a few blocks of this size and more for reuse.
inline constexpr std::int64_t least_kept_bytes = 1 << 20;
/// A smaller block is never pinned.
inline constexpr std::int64_t least_pinned_bytes = 4 << 20;

/// `bytes` rounded up by at most an eighth, so that blocks of nearly one size can replace each other.
inline std::int64_t size_class(std::int64_t bytes) {
  if (bytes <= block_alignment) return block_alignment;
  const auto power = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  const std::int64_t step = std::max(power / 8, block_alignment);
  return (bytes + step - 1) & -step;
}

/// `size_class(bytes)` bytes that are not zeroed, in huge pages if there are many. Throws OutOfMemory
/// if there is no room even after all idle blocks have been freed.
std::byte* allocate_host(std::int64_t bytes);
/// Takes any `bytes` of the size class that the block was allocated with.
void free_host(std::byte* block, std::int64_t bytes) noexcept;
/// Unmaps the blocks that `free_host` keeps.
void trim_host();
/// Names the function that frees the idle blocks which devices keep in host memory.
void on_host_shortage(void (*trim_devices)());

/// Room for `count` values of a plain type, which are not set. Unlike a large vector's, its pages are already
/// mapped where a call before has used as many.
template <class T>
class Scratch : public std::span<T> {
 public:
  explicit Scratch(std::size_t count)
      : std::span<T>(reinterpret_cast<T*>(allocate_host(room_for(count))), count) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { free_host(reinterpret_cast<std::byte*>(this->data()), room_for(this->size())); }

 private:
  static std::int64_t room_for(std::size_t count) {
    const auto bytes = static_cast<std::int64_t>(count * sizeof(T));
    return bytes < least_kept_bytes / 2 ? bytes : std::max(bytes, 4 * least_kept_bytes);
  }
};

/// Host memory that several may hold: a block from `allocate_host`, or a part of a file's `mapping`.
struct HostBlock {
  HostBlock(std::byte* data, std::int64_t bytes, std::shared_ptr<void> mapping = {})
      : data(data), bytes(bytes), mapping(std::move(mapping)) {}
  HostBlock(const HostBlock&) = delete;
  HostBlock& operator=(const HostBlock&) = delete;
  ~HostBlock() {
    if (!mapping) free_host(data, bytes);
  }

  std::byte* data;
  const std::int64_t bytes;
  const std::shared_ptr<void> mapping;
};

/// `memcpy` on all cores.
void copy_host(void* to, const void* from, std::int64_t bytes);

}  // namespace kernlink
