#pragma once

#include <functional>

#include "ops/image/subject.hpp"

// A pixel's colour counts only as far as the pixel is opaque, so a function that mixes neighbours multiplies
// colour by alpha first, and divides by the mixed alpha afterwards. The resampling kernels do that
// themselves, with alpha.kl.
namespace kernlink::image {

/// Whether `own` has alpha, and mixing along `axes` leaves its channels apart.
bool mixes_alpha(const Subject& own, const std::vector<int>& axes);

/// Mixes plain floats that are laid out as a subject's samples, and gives floats.
using Mix = std::function<Array(const Subject& weighted)>;

/// `mix` of the samples, with colour weighed by alpha. The weights of `mix` are not negative, and add up to
/// `gain`, which scales the colours but not the alpha.
Array weighed_by_alpha(const Subject& own, const Padding& padding, const Finish& finish, double gain,
                       const Mix& mix);

/// `colours`, with the last channel taken from `alpha`.
Array with_alpha_of(const Array& alpha, const Array& colours);

}  // namespace kernlink::image
