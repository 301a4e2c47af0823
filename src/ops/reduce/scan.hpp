#pragma once

#include "ops/axes.hpp"

namespace kernlink {

/// The type in which `array`'s elements are summed or multiplied, unless the caller has `asked` for one.
DType total_type(const Array& array, const std::optional<DType>& asked, std::string_view operation);

/// The row-major positions of the true elements of a bool array. It waits for the device, to count them.
Array positions_of(const Array& mask, std::string_view operation);

}  // namespace kernlink
