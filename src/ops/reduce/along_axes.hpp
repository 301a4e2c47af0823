#pragma once

#include "graph/operators.hpp"
#include "ops/axes.hpp"

namespace kernlink {

struct Reduction {
  std::string_view name;
  const Operator& combine;
  /// What changes no value by being combined with it.
  double identity;
  /// Whether the result is the position of the least or greatest value, rather than that value.
  bool finds = false;
};

/// Reduces ascending `axes` of an array that is not empty, in `type`, which is not float16.
Array reduce_along(const Array& array, std::span<const int> axes, DType type, const Reduction& reduction);

}  // namespace kernlink
