#pragma once

#include "ops/axes.hpp"

namespace kernlink {

/// A row of `totals`, each plus the `values` whose key is its position. Other keys are left out. `keys` are
/// integers from 0 up, of the shape of `values`, which is not empty.
///
/// It is for GPUs, whose atomic additions of floats would round differently in each run. This adds integers,
/// so no sum is rounded before it is whole. For floats it waits for the device. It gives nothing unless they
/// are finite, and their magnitudes span few enough digits for the memory that it may take.
std::optional<Array> with_exact_sums(const Array& totals, const Array& keys, const Array& values,
                                     std::string_view operation);

}  // namespace kernlink
