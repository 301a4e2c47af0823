#pragma once

#include "array/lazy.hpp"

namespace kernlink {

/// The coordinates along one axis of `shape`, in an array that broadcasts to it.
Array coordinates_along(const Shape& shape, int axis, Context& context);

/// `shift`, which is `shift_around` or one of its like in graph/all_functions.def, of some coordinates.
Array shifted(const Operator& shift, const Array& coordinates, std::int64_t by, std::int64_t length);

}  // namespace kernlink
