#pragma once

#include <functional>

#include "graph/operators.hpp"
#include "ops/axes.hpp"

namespace kernlink {

/// Combines an array's elements in their own type, as a reduction or a scan does, by an operator whose
/// identity is 1.
using Multiplying = std::function<Array(const Array& factors, const Operator& multiply)>;

/// The products of floats or complex numbers that `multiplying` takes, in `type`.
///
/// A parallel product is taken in parts, and a part may overflow or underflow where the whole does not: the
/// second half of (0, 1, 2, ... 1000) is infinite, which would make the whole NaN. So each part carries a
/// wider exponent. Products of two parts near 1 also round down more often than up, which over a line of
/// great `length` would add up, so that is multiplied in float64.
Array products_of(const Array& array, DType type, std::int64_t length, const Multiplying& multiplying);

}  // namespace kernlink
