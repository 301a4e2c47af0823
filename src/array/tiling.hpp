#pragma once

#include <algorithm>

#include "base/shape.hpp"
#include "kernlink/array.hpp"

namespace kernlink {

/// A range along each axis of a shape.
struct Box {
  Shape start;
  Shape extents;

  /// The part of `array`, which broadcasts to that shape, that lies under the box.
  Array of(const Array& array) const {
    const Box own = within(array.shape());
    std::vector<Index> slices;
    slices.reserve(own.start.size());
    for (std::size_t axis = 0; axis < own.start.size(); ++axis)
      slices.emplace_back(Slice{own.start[axis], own.start[axis] + own.extents[axis]});
    return array.slice(slices);
  }

  Box within(const Shape& shape) const {
    Box own{Shape(start.end() - std::ssize(shape), start.end()),
            Shape(extents.end() - std::ssize(shape), extents.end())};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) own.start[axis] = 0, own.extents[axis] = 1;
    }
    return own;
  }
};

/// A shape cut into boxes of `steps`, which are counted in row-major order.
struct Tiling {
  explicit Tiling(const Shape& shape) : shape(shape), steps(shape) {}

  /// Halves the steps, one axis of `order` after another, until they `fit` or are down to `least`.
  template <class Fits>
  void shrink(const std::vector<int>& order, const Shape& least, const Fits& fit) {
    for (const int axis : order) {
      while (steps[axis] > least[axis] && !fit(steps))
        steps[axis] = std::max(divided_up(steps[axis], 2), least[axis]);
    }
  }

  /// How many boxes lie along each axis.
  Shape counts() const {
    Shape counts(shape.size());
    std::ranges::transform(shape, steps, counts.begin(), divided_up);
    return counts;
  }
  std::int64_t count() const { return element_count(counts()); }

  Box box(std::int64_t index) const {
    Box box{steps, steps};
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      const std::int64_t along = divided_up(shape[axis], steps[axis]);
      box.start[axis] *= index % along;
      box.extents[axis] = std::min(steps[axis], shape[axis] - box.start[axis]);
      index /= along;
    }
    return box;
  }

  Shape shape;
  Shape steps;
};

}  // namespace kernlink
