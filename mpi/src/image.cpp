#include <algorithm>
#include <cmath>

#include "kernlink/mpi/halos.hpp"
#include "traffic.hpp"

namespace kernlink::mpi::image {
namespace {

namespace whole = kernlink::image;

/// A filter's radii or sigmas, or else its kernel or mask.
struct Window {
  std::vector<double> lengths = {};
  std::optional<Array> weights = {};

  /// The longest along any axis, which is enough for the rows. The filter itself refuses a bad number.
  double reach() const {
    double most = 0;
    for (const double length : lengths) most = length > most ? length : most;
    for (const std::int64_t extent : weights ? weights->shape() : Shape())
      most = std::max(most, std::floor(static_cast<double>(extent) / 2));
    return most;
  }
};

/// Its halo is so many `times` the window's reach.
template <class Options>
SplitArray filtered(std::string_view name, const SplitArray& array, const Window& window, int times,
                    const Options& options, const std::function<Array(const Array&)>& function) {
  Group& group = Group::of(array.communicator());
  const bool wrap = options.padding.mode() == whole::Padding::Mode::wrap;
  const std::int64_t reach = group.together(name, [&] {
    if (options.out) refuse("{}: a filter of a split array takes no `out`", name);
    group.agree(name,
                fmt::format("the window {} along the axes {}{}, and padding of kind {} with {}",
                            window.weights ? digest_of(*window.weights) : fmt::to_string(window.lengths),
                            options.axes.positions, options.axes.names,
                            static_cast<int>(options.padding.mode()), digest_of(options.padding.value())));
    // Unless it wraps, no halo is longer than the array.
    const double most = wrap ? 0x1p62 : static_cast<double>(array.shape()[0]);
    return static_cast<std::int64_t>(std::min(std::ceil(times * window.reach()), most));
  });
  return filter(array, reach, function, {wrap});
}

}  // namespace

#define KERNLINK_MORPHOLOGY(name, passes)                                                             \
  SplitArray name(const SplitArray& array, const PerAxis& radius, const MorphologyOptions& options) { \
    return filtered(#name, array, {radius.values}, passes, options,                                   \
                    [&](const Array& piece) { return whole::name(piece, radius, options); });         \
  }                                                                                                   \
  SplitArray name(const SplitArray& array, const MorphologyOptions& options) {                        \
    return filtered(#name, array, {.weights = options.mask}, passes, options,                         \
                    [&](const Array& piece) { return whole::name(piece, options); });                 \
  }
KERNLINK_MORPHOLOGY(erode, 1)
KERNLINK_MORPHOLOGY(dilate, 1)
KERNLINK_MORPHOLOGY(opening, 2)
KERNLINK_MORPHOLOGY(closing, 2)
#undef KERNLINK_MORPHOLOGY

SplitArray convolve(const SplitArray& array, const Array& kernel, const ConvolveOptions& options) {
  return filtered("convolve", array, {.weights = kernel}, 1, options,
                  [&](const Array& piece) { return whole::convolve(piece, kernel, options); });
}

SplitArray gaussian(const SplitArray& array, const PerAxis& sigma, const ConvolveOptions& options) {
  return filtered("gaussian", array, {sigma.values}, 4, options,
                  [&](const Array& piece) { return whole::gaussian(piece, sigma, options); });
}

SplitArray box_filter(const SplitArray& array, const PerAxis& radius, const BoxOptions& options) {
  return filtered("box", array, {radius.values}, 1, options,
                  [&](const Array& piece) { return whole::box_filter(piece, radius, options); });
}

}  // namespace kernlink::mpi::image
