#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>

#include "base/error.hpp"
#include "base/files.hpp"

namespace kernlink::io {

/// An open regular file. Its size is known, so a reader can test a header's claims before it allocates.
class InputFile {
 public:
  /// Throws FileError.
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::int64_t size() const { return size_; }
  /// For reading from the start in small pieces. `read` and `bytes` do not move it.
  std::FILE* stream() const { return stream_.get(); }
  /// Exactly `count` bytes from `offset`. Throws FileError.
  void read(std::int64_t offset, void* out, std::int64_t count) const;
  /// `count` bytes from `offset`, or as many as there are.
  std::string bytes(std::int64_t offset, std::int64_t count) const;

  /// Throws a FileError that names this file.
  template <class... Arguments>
  [[noreturn]] void refuse(fmt::format_string<Arguments...> cause, Arguments&&... arguments) const {
    fail<FileError>("cannot read {}: {}", path_.string(),
                    fmt::format(cause, std::forward<Arguments>(arguments)...));
  }

 private:
  [[noreturn]] void refuse_with_errno() const;

  std::filesystem::path path_;
  OpenFile stream_;
  std::int64_t size_ = 0;
};

}  // namespace kernlink::io
