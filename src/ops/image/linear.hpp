#pragma once

#include "ops/image/filter.hpp"

namespace kernlink::image {

/// A Gaussian that reaches 4 sigma, or its derivative of `order` 1 or 2.
Pass gaussian_pass(int axis, double sigma, int order = 0);

/// Whether `convolve` would take a kernel of up to float32's accuracy as one pass for each axis.
bool is_separable(const Stencil& kernel);

/// The samples after each of `passes`, which have weights, in a floating `type`. Alpha is one more channel.
Array filtered_by(const Subject& own, std::vector<Pass> passes, const Padding& padding, DType type);

}  // namespace kernlink::image
