// Whether two strided sets of elements can meet. An exact answer is an integer program, but two tests settle
// the boxes that slices make: a[:, 0] and a[:, 1] span the same bytes, yet differ modulo the length of a row.
#include <cstdlib>

#include "schedule/kernel.hpp"

namespace kernlink::ir {
namespace {

/// The bytes from `low` up to `end`.
struct ByteSpan {
  std::int64_t low;
  std::int64_t end;
};

/// The span of `map` over `shape`, leaving out the axes whose steps are whole multiples of `modulus` bytes.
ByteSpan span_of(const IndexMap& map, const Dims& shape, std::int64_t modulus) {
  const std::int64_t size = map.type.size();
  ByteSpan span{map.offset * size, (map.offset + 1) * size};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t step = map.strides[axis] * size;
    if (modulus != 0 && step % modulus == 0) continue;
    if (step < 0) {
      span.low += step * (shape[axis] - 1);
    } else {
      span.end += step * (shape[axis] - 1);
    }
  }
  return span;
}

/// Whether the two are apart on a circle of `modulus` bytes.
bool are_apart_modulo(const ByteSpan& a, const ByteSpan& b, std::int64_t modulus) {
  const std::int64_t from_a_to_b = ((b.low - a.low) % modulus + modulus) % modulus;
  return a.end - a.low <= from_a_to_b && from_a_to_b + (b.end - b.low) <= modulus;
}

}  // namespace

bool may_overlap(const Reference& a, const Dims& a_shape, const Reference& b, const Dims& b_shape) {
  if (a.buffer != b.buffer || a.buffer == none) return false;
  if (a.indirect || b.indirect) return true;
  const ByteSpan whole_a = span_of(a.map, a_shape, 0), whole_b = span_of(b.map, b_shape, 0);
  if (whole_a.end <= whole_b.low || whole_b.end <= whole_a.low) return false;
  for (const IndexMap* map : {&a.map, &b.map}) {
    for (const std::int64_t stride : map->strides) {
      if (std::abs(stride) <= 1) continue;
      const std::int64_t modulus = std::abs(stride) * map->type.size();
      if (are_apart_modulo(span_of(a.map, a_shape, modulus), span_of(b.map, b_shape, modulus), modulus))
        return false;
    }
  }
  return true;
}

}  // namespace kernlink::ir
