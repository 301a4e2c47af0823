#pragma once

#include "array/lazy.hpp"
#include "kernlink/reduce.hpp"

namespace kernlink {

/// Reduces any axes of any array in `type`, with all of the options. An identity that is not finite stands
/// for none, so that an empty axis, or `where`, needs `initial`.
Array reduced_by(const Array& array, const ReduceOptions& options, DType type, const Reduction& reduction);
/// Throws ArgumentError if `initial` or `where` is given.
void require_every_element(const ReduceOptions& options, std::string_view operation);
/// `mask`, which must be of bool, in the shape of `array`.
Array mask_over(const Array& array, const Array& mask, std::string_view operation);

}  // namespace kernlink
