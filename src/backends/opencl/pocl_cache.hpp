#pragma once

#include <filesystem>
#include <string>

namespace kernlink::opencl {

/// The folder in which PoCL builds programs and from which it loads them. It cannot work without one.
struct PoclCache {
  std::filesystem::path folder;
  /// Whether PoCL must be told of it, since the folder that it would choose is of no use.
  bool is_substitute = false;
  /// Where no folder will do, why, and what to set.
  std::string problem = {};
};

/// POCL_CACHE_DIR; or else PoCL's folder among the user's caches; or else, where that cannot be written, a
/// folder of the user's own in TMPDIR. It is chosen once.
const PoclCache& pocl_cache();

/// Sets POCL_CACHE_DIR for as long as it lives, where that is needed. PoCL reads it when it first lists its
/// devices.
class PoclCacheSetting {
 public:
  PoclCacheSetting();
  PoclCacheSetting(const PoclCacheSetting&) = delete;
  PoclCacheSetting& operator=(const PoclCacheSetting&) = delete;
  ~PoclCacheSetting();
};

}  // namespace kernlink::opencl
