#pragma once

#include <cstddef>

#include "kernlink/host_array.hpp"

namespace kernlink {

struct HostArrayAccess {
  /// Leaves `array` empty, and gives the caller its block from `allocate_host`.
  static std::byte* release(HostArray& array) noexcept;
  /// Throws ArgumentError for properties that do not fit its shape.
  static void set_image(HostArray& array, ImageProperties image);
};

}  // namespace kernlink
