#pragma once

#include <filesystem>

namespace kernlink {

/// A new folder for a compiler's files, in TMPDIR or else /tmp. It goes with this object, and so does all
/// that it holds.
class TemporaryFolder {
 public:
  /// Throws DeviceError.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace kernlink
