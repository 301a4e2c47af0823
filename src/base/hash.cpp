#include "base/hash.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kernlink {

Hash hash_of(const void* data, std::size_t bytes) {
  const XXH128_hash_t hash = XXH3_128bits(data, bytes);
  return {hash.high64, hash.low64};
}

std::string digest(std::string_view bytes) {
  const auto [high, low] = hash_of(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", high, low);
}

}  // namespace kernlink
