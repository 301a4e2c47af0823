#include "base/shape.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.hpp"
#include "base/spare_shapes.hpp"
#include "base/text.hpp"

namespace kernlink {

std::int64_t checked_size(const Shape& shape, DType type) {
  if (shape.size() > max_rank) fail("a shape has at most {} axes, not {}", max_rank, shape.size());
  std::int64_t bytes = type.size();
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail("shape {} has a negative extent", shape_text(shape));
    // A zero extent is skipped, since the strides of the other axes must not wrap either.
    if (extent > 0 && (__builtin_mul_overflow(bytes, extent, &bytes) || bytes > max_bytes)) {
      fail("shape {} of {} is too large: an array has at most 2^56 bytes", shape_text(shape), type.name());
    }
  }
  return element_count(shape);
}

void set_contiguous_strides(Shape& extents, int width) {
  std::int64_t stride = width;
  for (std::size_t axis = extents.size(); axis-- > 0;)
    stride *= std::max<std::int64_t>(std::exchange(extents[axis], stride), 1);
}

Shape contiguous_strides(const Shape& shape, int width) {
  Shape strides = spare_copy(shape);
  set_contiguous_strides(strides, width);
  return strides;
}

Shape broadcast_shapes(const Shape& a, const Shape& b, std::string_view operation) {
  Shape result = spare_copy(a.size() >= b.size() ? a : b);
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    std::int64_t& extent = result[result.size() - back];
    const std::int64_t other = shorter[shorter.size() - back];
    if (extent == 1) {
      extent = other;
    } else if (other != 1 && other != extent) {
      fail("{}: shapes {} and {} do not broadcast; from the last axis, extents must be equal or 1", operation,
           shape_text(a), shape_text(b));
    }
  }
  return result;
}

bool stretches(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::int64_t own, std::int64_t wanted) { return own == 1 || own == wanted; });
}

Shape reshaped(const Shape& from, Shape to) {
  const Shape given = std::ranges::count(to, -1) > 0 ? to : Shape();
  const auto asked = [&] { return shape_text(given.empty() ? to : given); };
  const std::int64_t count = element_count(from);
  if (const auto open = std::ranges::find(to, -1); open != to.end()) {
    if (std::ranges::count(to, -1) > 1) fail("reshape: only one extent of {} may be -1", asked());
    *open = 1;
    const std::int64_t rest = checked_size(to, uint8);
    if (rest == 0) fail("reshape: the -1 in {} could be any extent", asked());
    *open = count / rest;
  }
  if (checked_size(to, uint8) != count) {
    fail("reshape: shape {} has {} elements, which do not fill {}", shape_text(from), count, asked());
  }
  return to;
}

std::int64_t divisor_bits(std::uint64_t divisor) {
  const std::uint64_t shift = std::bit_width(divisor - 1);
  const std::uint64_t multiplier = (((std::uint64_t{1} << shift) - divisor) << 32) / divisor + 1;
  return static_cast<std::int64_t>(shift << 32 | multiplier);
}

}  // namespace kernlink
