#pragma once

#include <array>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <string>
#include <system_error>

namespace kernlink::io {

/// Carries an error out of libpng or libjpeg, whose handlers must not return and whose C frames an exception
/// must not cross.
class ErrorTrap {
 public:
  /// Returns false if `calls` ends in `escape`. The jump runs no destructors, so `calls` must own nothing.
  template <class Calls>
  [[nodiscard]] bool run(const Calls& calls) {
    if (setjmp(landing_) != 0) return false;
    calls();
    return true;
  }

  /// Only from within `run`.
  [[noreturn]] void escape(const char* message) {
    system_error_ = errno;
    std::snprintf(message_.data(), message_.size(), "%s", message);
    std::longjmp(landing_, 1);
  }

  const char* message() const { return message_.data(); }
  /// The system's reason if `stream` has failed, since the libraries only say "Write Error".
  std::string cause(std::FILE* stream) const {
    return std::ferror(stream) != 0 ? std::generic_category().message(system_error_) : message();
  }

 private:
  std::jmp_buf landing_{};
  std::array<char, 256> message_{};
  int system_error_ = 0;
};

}  // namespace kernlink::io
