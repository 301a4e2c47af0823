#pragma once

#include <array>
#include <cstdint>

#include "device/backend.hpp"

namespace kernlink::cpu {

/// The calls that have led a thread to where it is, innermost first, as offsets in the kernel's image.
struct CallPath {
  std::array<std::uint32_t, 12> codes{};

  /// Follows frame pointers from `frame` up to the one at which the thread began.
  static CallPath from(const void* frame, Address first_frame, Address base) {
    CallPath path;
    const auto* at = static_cast<const Address*>(frame);
    for (std::uint32_t& code : path.codes) {
      code = static_cast<std::uint32_t>(at[1] - base);
      if (at[0] <= reinterpret_cast<Address>(at) || at[0] >= first_frame) break;
      at = reinterpret_cast<const Address*>(at[0]);
    }
    return path;
  }

  friend auto operator<=>(const CallPath&, const CallPath&) = default;
};

}  // namespace kernlink::cpu
