#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "kernlink/host_array.hpp"

namespace kernlink {

inline constexpr std::size_t max_rank = 32;
/// Beyond any machine's memory, and far enough below 2^63 that sums of sizes cannot wrap.
inline constexpr std::int64_t max_bytes = std::int64_t{1} << 56;

constexpr std::int64_t divided_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t rounded_up(std::int64_t a, std::int64_t b) { return divided_up(a, b) * b; }
/// The nearest power of two on that side of `value`, and never less than 1.
constexpr std::int64_t power_at_most(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(value, 1)));
}
constexpr std::int64_t power_at_least(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(value, 1)));
}

/// The number of elements. Throws ArgumentError for a negative extent, or a rank or size past its limit.
std::int64_t checked_size(const Shape& shape, DType type);
/// The number of elements of a shape that has been checked.
inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}
/// Row-major strides, in components, for elements of `width` components.
Shape contiguous_strides(const Shape& shape, int width);
/// The same in place of the `extents`.
void set_contiguous_strides(Shape& extents, int width);
/// NumPy's broadcasting. Throws ArgumentError, naming `operation`, where the shapes do not fit.
Shape broadcast_shapes(const Shape& a, const Shape& b, std::string_view operation);
/// Whether `from` broadcasts to `to` itself.
bool stretches(const Shape& from, const Shape& to);
/// `to`, with an extent of -1 worked out. Throws ArgumentError unless it has as many elements as `from`.
Shape reshaped(const Shape& from, Shape to);

/// How a kernel divides by `divisor`: a multiplier in the low half, and a shift in the high one. The quotient
/// of any n below 2^31 is (high32(n * multiplier) + n) >> shift.
std::int64_t divisor_bits(std::uint64_t divisor);

}  // namespace kernlink
