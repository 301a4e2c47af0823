#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "device/backend.hpp"

namespace kernlink {

/// Compiled kernels that outlast the process. Any number of processes may share one folder. It never fails:
/// an entry that is damaged or someone else's is a miss, and one that cannot be written is not kept.
class DiskCache {
 public:
  explicit DiskCache(std::filesystem::path folder, std::int64_t max_bytes = std::int64_t{512} << 20)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  /// `key` is a digest of everything that the binary depends on.
  std::optional<Binary> find(const std::string& key) const;
  /// Drops the entries that have gone longest unused if the folder is over its bound.
  void store(const std::string& key, const Binary& binary) const;

  CacheInfo info() const;
  /// Leaves every file that is no entry. This alone throws, with FileError.
  void clear() const;

 private:
  struct Entry {
    std::int64_t last_use, bytes;
    std::filesystem::path path;
  };
  std::vector<Entry> entries() const;
  std::filesystem::path entry(const std::string& key) const;
  void prune() const;

  std::filesystem::path folder_;
  std::int64_t max_bytes_;
};

}  // namespace kernlink
