#pragma once

#include "ops/objects/scene.hpp"

namespace kernlink::image {

#include "ops/objects/kinds.kl"

/// `values` as a flood's kernels take them. Throws ArgumentError, which names `parameter`, for NaN.
Array as_heights(const Scene& scene, const Array& values, std::string_view parameter);

/// Runs descent.kl, which stamps the pixels if there are `stamps`, and gives its row of parents.
Array descents(const Scene& scene, const Array& heights, const Array& kinds, const Array& stamps = {});

/// How high the water must rise to reach each pixel: over all paths from a source, the least of the greatest
/// height on the path. With `seeds`, which are nowhere below the heights, it also starts from each pixel at
/// that height. Where it never comes, the result is of no use. The work is the same however the paths wind.
Array flood_levels(const Scene& scene, const Array& heights, const Array& kinds, const Array& seeds = {});

}  // namespace kernlink::image
