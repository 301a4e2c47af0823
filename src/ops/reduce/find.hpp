#pragma once

#include "ops/reduce/along_axes.hpp"

namespace kernlink {

/// The position of the first least or greatest value of each line, in `type`, of shape (outer, 1, inner).
/// `earlier` has the places of `array`'s values, if they are the extremes of chunks themselves.
Array places_of_extremes(const Array& array, DType type, const Lines& lines, const Reduction& reduction,
                         const Array& earlier = {});

}  // namespace kernlink
