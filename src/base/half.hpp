#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace kernlink {

/// An IEEE binary16 number on the host.
struct Half {
  static constexpr double max = 65504;

  std::uint16_t bits;

  /// Rounds once, to nearest with ties to even.
  static Half from(double value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const double magnitude = std::abs(value);
    if (std::isnan(value)) return {static_cast<std::uint16_t>(sign | 0x7e00)};
    if (magnitude >= 65520) return {static_cast<std::uint16_t>(sign | 0x7c00)};
    const int exponent = magnitude == 0 ? -14 : std::max(std::ilogb(magnitude), -14);
    // The leading bit of the rounded significand adds the exponent's last 1, and carries into it if need be.
    const int significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    return {static_cast<std::uint16_t>(sign | (((exponent + 14) << 10) + significand))};
  }

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) {
      magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
    }
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
  }
};

}  // namespace kernlink
