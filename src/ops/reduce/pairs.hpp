#pragma once

#include <functional>

#include "ops/axes.hpp"

// A reduction or a scan carries one number for each result. A method that needs two keeps them as the parts
// of a complex number.
namespace kernlink {

/// A pending array of complex numbers with these parts, which are both float32 or both float64.
Array paired(const Array& first, const Array& second);

/// What `function` makes of an array that may have a vector type, although there are no vectors of pairs. It
/// gets the components as one more last axis, which it must keep.
Array by_components(const Array& array, const std::function<Array(const Array&)>& function);

}  // namespace kernlink
