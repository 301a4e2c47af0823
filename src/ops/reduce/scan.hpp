#pragma once

#include "base/shape.hpp"
#include "lower/generate.hpp"
#include "ops/axes.hpp"

namespace kernlink {

/// An array's lines along an axis, or the whole of it as one line.
struct Course {
  Course(const Array& array, std::optional<int> along, std::string_view name)
      : axis(along ? resolve_axis(*along, array.shape(), name) : 0),
        shape(along ? array.shape() : Shape{array.size()}),
        lines{element_count({shape.begin(), shape.begin() + axis}), shape[axis],
              element_count({shape.begin() + axis + 1, shape.end()}) * array.dtype().width()} {}

  const int axis;
  const Shape shape;
  const Lines lines;
};

/// The running values, or with `last` the last of each line, in an axis of one entry.
Array scanned(const Array& array, const Course& course, DType type, const Combiner& combiner, bool last,
              std::string_view name);

/// The type in which `array`'s elements are summed or multiplied, unless the caller has `asked` for one.
DType total_type(const Array& array, const std::optional<DType>& asked, std::string_view operation);

/// The row-major positions of the true elements of a bool array. It waits for the device, to count them.
Array positions_of(const Array& mask, std::string_view operation);

}  // namespace kernlink
