#include "base/host_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/pinning.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"

namespace kernlink {
namespace {

constexpr std::int64_t huge_page = 2 << 20;

/// A fresh page costs a fault and a pass of zeroing, which is as much as filling it. So the last few large
/// blocks stay mapped, marked as free for the kernel to take when it is short.
struct Spare {
  std::byte* block;
  std::int64_t bytes;
};
std::array<std::atomic<Spare*>, 4> spares;
std::atomic<std::size_t> next_spare = 0;
std::atomic<void (*)()> device_trimmer = nullptr;

void unmap(std::byte* block, std::int64_t bytes) {
  unpin_host(block);
  munmap(block, bytes);
}

void unmap(Spare* spare) {
  if (spare != nullptr) unmap(spare->block, spare->bytes);
  delete spare;
}

std::byte* take_spare(std::int64_t bytes) {
  for (auto& slot : spares) {
    Spare* spare = slot.exchange(nullptr);
    if (spare == nullptr) continue;
    if (spare->bytes == bytes) {
      std::byte* block = spare->block;
      delete spare;
      return block;
    }
    unmap(slot.exchange(spare));
  }
  return nullptr;
}

/// Huge pages are given only to aligned ranges, so this maps one more and cuts off the ends.
std::byte* map_huge(std::int64_t bytes) {
  void* mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto skip = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(mapped) % huge_page);
  std::byte* block = static_cast<std::byte*>(mapped) + skip;
  if (skip > 0) munmap(mapped, skip);
  munmap(block + bytes, huge_page - skip);
  madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

/// Null if there is no room.
std::byte* try_allocate(std::int64_t capacity) {
  if (capacity < least_kept_bytes)
    return static_cast<std::byte*>(std::aligned_alloc(block_alignment, capacity));
  std::byte* spare = take_spare(capacity);
  return spare != nullptr ? spare : map_huge(capacity);
}

}  // namespace

std::byte* allocate_host(std::int64_t bytes) {
  if (bytes <= physical_memory_bytes()) {
    if (std::byte* block = try_allocate(size_class(bytes))) return block;
    if (const auto trim_devices = device_trimmer.load()) trim_devices();
    trim_host();
    if (std::byte* block = try_allocate(size_class(bytes))) return block;
  }
  fail<OutOfMemory>("the host has no room for {}; this process may use {}", bytes_text(bytes),
                    bytes_text(usable_memory_bytes()));
}

void free_host(std::byte* block, std::int64_t bytes) noexcept {
  if (block == nullptr) return;
  const std::int64_t capacity = size_class(bytes);
  if (capacity < least_kept_bytes) {
    std::free(block);
    return;
  }
  Spare* spare = capacity <= usable_memory_bytes() / 32 ? new (std::nothrow) Spare{block, capacity} : nullptr;
  if (spare == nullptr) {
    unmap(block, capacity);
    return;
  }
  // That advice interrupts every core that has touched the block, which a small one is not worth.
  if (capacity >= 8 * huge_page && !is_pinned(block)) madvise(block, capacity, MADV_FREE);
  for (auto& slot : spares) {
    if (Spare* empty = nullptr; slot.compare_exchange_strong(empty, spare)) return;
  }
  unmap(spares[next_spare++ % spares.size()].exchange(spare));
}

void trim_host() {
  for (auto& slot : spares) unmap(slot.exchange(nullptr));
}

void on_host_shortage(void (*trim_devices)()) { device_trimmer = trim_devices; }

void copy_host(void* to, const void* from, std::int64_t bytes) {
  constexpr std::int64_t least_span = 128 << 10;
  if (bytes == 0) return;
  if (bytes < 4 * least_span) {
    std::memcpy(to, from, bytes);
    return;
  }
  parallel_spans(bytes, std::clamp(bytes / 8 & -least_span, least_span, huge_page),
                 [&](std::int64_t begin, std::int64_t end) {
                   std::memcpy(static_cast<std::byte*>(to) + begin,
                               static_cast<const std::byte*>(from) + begin, end - begin);
                 });
}

}  // namespace kernlink
