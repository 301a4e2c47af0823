#pragma once

#include "kernlink/statistics.hpp"

namespace kernlink {

inline constexpr std::int64_t max_bins = INT32_MAX - 1;

}  // namespace kernlink
