#pragma once

#include <cstdint>
#include <functional>

namespace kernlink {

/// The number of cores that this process may use.
int core_count();

/// Runs `task(0)` to `task(count - 1)` on all cores, the caller's among them, handing them out in order.
/// After a task throws no more are started, and the exception reaches the caller. Calls may nest and overlap.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task);

/// Runs `task(begin, end)` over pieces of [0, count) that are `grain` long, but for the last.
void parallel_spans(std::int64_t count, std::int64_t grain,
                    const std::function<void(std::int64_t, std::int64_t)>& task);

}  // namespace kernlink
