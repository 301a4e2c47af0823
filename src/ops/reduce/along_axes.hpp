#pragma once

#include "array/lazy.hpp"
#include "ops/axes.hpp"

namespace kernlink {

/// Reduces ascending `axes` of an array that is not empty, in `type`, which is not float16.
Array reduce_along(const Array& array, std::span<const int> axes, DType type, const Reduction& reduction);

}  // namespace kernlink
