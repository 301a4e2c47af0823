#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>

#include "base/error.hpp"

namespace kernlink {

/// Throws DeviceError: "cannot `action`", and what `code` means.
[[noreturn]] inline void fail_system(std::string_view action, int code = errno) {
  fail<DeviceError>("cannot {}: {}", action, std::generic_category().message(code));
}

/// A file descriptor that closes itself.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }

 private:
  int number_;
};

}  // namespace kernlink
