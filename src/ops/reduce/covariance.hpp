#pragma once

#include "kernlink/statistics.hpp"

namespace kernlink {

/// `average`, and the sum of the weights in the same shape.
std::pair<Array, Array> average_and_weight(const Array& array, const AverageOptions& options);

}  // namespace kernlink
