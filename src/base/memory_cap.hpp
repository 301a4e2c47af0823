#pragma once

#include <cstdint>

namespace kernlink {

std::int64_t physical_memory_bytes();

/// The host's memory, or less where a container, a job scheduler or `ulimit` caps this process. Memory that
/// is kept for reuse is bounded by a share of this, since a process that passes such a cap may be killed.
std::int64_t usable_memory_bytes();

}  // namespace kernlink
