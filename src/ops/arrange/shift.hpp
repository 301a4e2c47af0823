#pragma once

#include "array/lazy.hpp"

namespace kernlink {

/// The coordinates along one axis of `shape`, in an array that broadcasts to it.
Array coordinates_along(const Shape& shape, int axis, Context& context);

}  // namespace kernlink
