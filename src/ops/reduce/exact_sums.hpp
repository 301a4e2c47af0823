#pragma once

#include "ops/axes.hpp"

namespace kernlink {

/// For each of `bins`, the sum of the `values` whose key it is, in `type`. Other keys are left out. `keys`
/// are integers from 0 up, of the shape of `values`, which is not empty.
///
/// It is for GPUs, whose atomic additions of floats would round differently in each run. This adds integers,
/// so no sum is rounded before it is whole. For floats it waits for the device, and gives nothing unless they
/// are finite and their magnitudes span few enough digits.
std::optional<Array> exact_sums(const Array& keys, const Array& values, std::int64_t bins, DType type,
                                std::string_view operation);

}  // namespace kernlink
