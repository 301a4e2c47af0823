#pragma once

#include <cstddef>
#include <cstdint>

namespace kernlink {

/// Every block starts at a multiple of this, as CUDA's do.
inline constexpr std::int64_t block_alignment = 256;

/// `bytes` rounded up by at most an eighth, so that blocks of nearly one size can replace each other.
std::int64_t size_class(std::int64_t bytes);

/// `size_class(bytes)` bytes that are not zeroed, in huge pages if there are many. Throws OutOfMemory.
std::byte* allocate_host(std::int64_t bytes);
/// Takes any `bytes` of the size class that the block was allocated with.
void free_host(std::byte* block, std::int64_t bytes) noexcept;
/// Unmaps the few large blocks that `free_host` keeps for reuse.
void trim_host();

std::int64_t physical_memory_bytes();

/// `memcpy` on all cores.
void copy_host(void* to, const void* from, std::int64_t bytes);

}  // namespace kernlink
