#pragma once

#include <optional>

#include "ops/linalg/dense.hpp"

namespace kernlink {

/// The product of two float32 matrices on tensor cores, with no more error than the plain routine has. None
/// where that would be no quicker, or where a value is so large or small, or so special, that it might
/// differ. It waits for the device, to learn that.
std::optional<Array> product_of_parts(Context& context, const Array& a, const Array& b,
                                      std::string_view name);

}  // namespace kernlink
