#pragma once

#include <cstddef>

#include "kernlink/host_array.hpp"

namespace kernlink {

struct HostArrayAccess {
  /// Leaves `array` empty, and gives the caller its block from `allocate_host`.
  static std::byte* release(HostArray& array) noexcept;
};

}  // namespace kernlink
