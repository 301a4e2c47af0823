#pragma once

#include <variant>

#include "ops/image/filter.hpp"

namespace kernlink::image {

/// How values between pixels are found.
enum class Sampling { nearest, linear, cubic, lanczos };
/// Throws ArgumentError for a `filter` that names none.
Sampling sampling_named(const Subject& own, std::string_view filter);

/// It maps (depth, row, column, 1) of a result to those of the input, times any factor.
using SpaceMatrix = std::array<std::array<double, 4>, 4>;

/// The samples at the places along up to three `axes` that a matrix gives, or an array with coordinates for
/// each axis. `size` takes the place of those axes, or if it has another rank comes after all but the
/// channels.
Array sampled(const Subject& own, const std::vector<int>& axes,
              const std::variant<SpaceMatrix, Array>& places, const Shape& size, Sampling sampling,
              const Padding& padding);

/// The samples with `shape`, by a cubic spline or by Lanczos's filter.
Array resized_smoothly(const Subject& own, const std::vector<int>& axes, const Shape& shape,
                       Sampling sampling);

}  // namespace kernlink::image
