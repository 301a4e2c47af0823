#include <algorithm>
#include <cmath>

#include "group.hpp"
#include "kernlink/mpi/halos.hpp"

namespace kernlink::mpi::image {
namespace {

namespace whole = kernlink::image;

/// The longest along any axis, which is enough for the rows. The filter itself refuses a bad number.
double longest(const PerAxis& lengths) {
  double most = 0;
  for (const double length : lengths.values) most = length > most ? length : most;
  return most;
}

double half_of(const std::optional<Array>& window) {
  return window ? std::floor(longest(std::vector<double>(window->shape().begin(), window->shape().end())) / 2)
                : 0;
}

template <class Options>
SplitArray filtered(const SplitArray& array, double reach, const Options& options,
                    const std::function<Array(const Array&)>& function) {
  const auto checked = [&](const Array& piece) {
    if (options.out) refuse("a filter of a split array takes no `out`");
    return function(piece);
  };
  const bool wrap = options.padding.mode() == whole::Padding::Mode::wrap;
  // Unless it wraps, no halo is longer than the array.
  const double most = wrap ? 0x1p62 : static_cast<double>(array.shape()[0]);
  return filter(array, static_cast<std::int64_t>(std::min(std::ceil(reach), most)), checked, {wrap});
}

}  // namespace

#define KERNLINK_MORPHOLOGY(name, passes)                                                             \
  SplitArray name(const SplitArray& array, const PerAxis& radius, const MorphologyOptions& options) { \
    return filtered(array, (passes) * longest(radius), options,                                       \
                    [&](const Array& piece) { return whole::name(piece, radius, options); });         \
  }                                                                                                   \
  SplitArray name(const SplitArray& array, const MorphologyOptions& options) {                        \
    return filtered(array, (passes) * half_of(options.mask), options,                                 \
                    [&](const Array& piece) { return whole::name(piece, options); });                 \
  }
KERNLINK_MORPHOLOGY(erode, 1)
KERNLINK_MORPHOLOGY(dilate, 1)
KERNLINK_MORPHOLOGY(opening, 2)
KERNLINK_MORPHOLOGY(closing, 2)
#undef KERNLINK_MORPHOLOGY

SplitArray convolve(const SplitArray& array, const Array& kernel, const ConvolveOptions& options) {
  return filtered(array, half_of(kernel), options,
                  [&](const Array& piece) { return whole::convolve(piece, kernel, options); });
}

SplitArray gaussian(const SplitArray& array, const PerAxis& sigma, const ConvolveOptions& options) {
  return filtered(array, 4 * longest(sigma), options,
                  [&](const Array& piece) { return whole::gaussian(piece, sigma, options); });
}

SplitArray box_filter(const SplitArray& array, const PerAxis& radius, const BoxOptions& options) {
  return filtered(array, longest(radius), options,
                  [&](const Array& piece) { return whole::box_filter(piece, radius, options); });
}

}  // namespace kernlink::mpi::image
