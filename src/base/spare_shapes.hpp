#pragma once

#include <utility>

#include "kernlink/host_array.hpp"

// Each array has a shape and strides, and a loop makes and drops an array with every statement. So a thread
// keeps the memory of a few shapes for the next ones.
namespace kernlink {

/// It is empty, and probably has room for `rank` axes.
Shape spare_shape(std::size_t rank);
/// The part of `keep_spare` that is not inline.
void add_to_spares(Shape&& shape) noexcept;
/// Takes the shape's memory, if it has any.
inline void keep_spare(Shape&& shape) noexcept {
  if (shape.capacity() > 0) add_to_spares(std::move(shape));
}

inline Shape spare_copy(const Shape& shape) {
  Shape copy = spare_shape(shape.size());
  for (const std::int64_t extent : shape) copy.push_back(extent);
  return copy;
}

}  // namespace kernlink
