#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kernlink::io {

/// Deflate spends at least two bits on a run of 258 bytes.
inline constexpr std::int64_t max_deflate_ratio = 1032;

struct Inflated {
  enum class Outcome { whole, damaged, too_long };

  Outcome outcome;
  std::string bytes = {};
};

/// Inflates a zlib or gzip stream. It takes memory only once the result is known to fit `max_bytes`.
Inflated inflated(std::string_view stream, std::int64_t max_bytes);

}  // namespace kernlink::io
