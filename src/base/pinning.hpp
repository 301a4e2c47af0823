#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

// Which blocks from `allocate_host` a GPU can reach directly. A block stays pinned until it is unmapped, so
// one that is kept for reuse is pinned only once.
namespace kernlink {

/// Has `pin` lock the block's pages, unless it is small or that would pin over half of the host's memory.
/// Returns whether it is pinned.
bool pin_host(std::byte* block, std::int64_t bytes,
              const std::function<std::shared_ptr<void>(void*, std::int64_t)>& pin);
/// Whether `address` lies in such a block.
bool is_pinned(const void* address) noexcept;
void unpin_host(std::byte* block) noexcept;

}  // namespace kernlink
