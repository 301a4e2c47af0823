#pragma once

#include <cstdint>
#include <string_view>

namespace kernlink {

/// Calls the user's callback, unless the job has only one piece. No lock may be held.
void report_progress(std::string_view operation, std::int64_t done, std::int64_t total);

}  // namespace kernlink
