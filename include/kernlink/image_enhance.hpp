#pragma once

#include "kernlink/image.hpp"

// Edges, contrast, colour spaces, restoring and aligning, with SciPy's and scikit-image's meanings. A result
// "in floats" is float32 for that type and for narrower ones, and otherwise float64, in the input's units.
#pragma GCC visibility push(default)
namespace kernlink::image {

/// @python sigma
struct GradientOptions {
  /// With one, it is that of a Gaussian blur, rather than Sobel's.
  std::optional<PerAxis> sigma = {};
  /// With one of `axes`, it is the signed derivative along that.
  FilterAxes along = {};
  FilterAxes axes = {};
  Padding padding = "edge";
};
/// The magnitude of Sobel's gradient, in floats.
Array gradient(const Array& image, const GradientOptions& options = {});

/// @python sigma
struct LaplacianOptions {
  /// With one, it is that of a Gaussian blur.
  std::optional<PerAxis> sigma = {};
  FilterAxes axes = {};
  Padding padding = "edge";
};
/// The sum of the second differences along each axis, in floats.
Array laplacian(const Array& image, const LaplacianOptions& options = {});

/// @python sigma, low, high
struct CannyOptions {
  double sigma = 1;
  /// An edge goes on while its gradient is at least this. By default a tenth of white.
  std::optional<double> low = {};
  /// An edge is kept if its gradient reaches this somewhere. By default a fifth of white.
  std::optional<double> high = {};
  /// Two of them, by default as a filter's.
  FilterAxes axes = {};
};
/// A mask of thin edges, by Canny's method, in each plane.
Array canny(const Array& image, const CannyOptions& options = {});

/// @python *
struct BilateralOptions {
  /// Of the window. By default 3 sigma, and at least 2.
  std::optional<PerAxis> radius = {};
  FilterAxes axes = {};
  Padding padding = "edge";
  std::optional<Array> out = {};
};
/// A Gaussian blur that keeps edges: a neighbour also weighs less as its value differs, by a Gaussian of
/// `value_sigma`. A pixel's channels are weighed together.
Array bilateral(const Array& image, const PerAxis& sigma, double value_sigma,
                const BilateralOptions& options = {});

enum class LocalMethod { gaussian, mean, median, niblack, sauvola };
/// @python method
struct LocalOptions {
  LocalMethod method = LocalMethod::gaussian;
  /// What is subtracted from the level.
  double offset = 0;
  /// The weight of the deviation, for Niblack's and Sauvola's methods.
  double k = 0.2;
  /// The greatest deviation, for Sauvola's method. By default half the range of the type.
  std::optional<double> r = {};
  FilterAxes axes = {};
  Padding padding = "edge";
};
/// A level for each pixel, in floats, from a window of 2 radius + 1 a side.
Array local_level(const Array& image, const PerAxis& radius, const LocalOptions& options = {});
/// Whether each value is above its `local_level`.
Array local_threshold(const Array& image, const PerAxis& radius, const LocalOptions& options = {});

/// @python tile
struct EqualizeOptions {
  /// With a size in pixels, each tile has a histogram of its own, and they are blended: CLAHE.
  std::optional<PerAxis> tile = {};
  /// The greatest share of a tile's pixels that one bin counts, or 0 for no limit.
  double clip = 0.01;
  /// Of a tile's histogram, and of a whole image of floats.
  std::int64_t bins = 256;
  FilterAxes axes = {};
  std::optional<Array> out = {};
};
/// The image with its values spread evenly from 0 to white.
Array equalize(const Array& image, const EqualizeOptions& options = {});

/// @python in_range, out_range
struct RescaleOptions {
  /// By default the least and the greatest finite value.
  std::optional<std::pair<double, double>> in_range = {};
  /// By default 0 and white. With one, and no `dtype`, the result is in floats.
  std::optional<std::pair<double, double>> out_range = {};
  /// In place of `in_range`, two percentiles of the values, such as (1, 99).
  std::optional<std::pair<double, double>> percentiles = {};
  std::optional<DType> dtype = {};
  std::optional<Array> out = {};
};
/// The values clipped to one range, and mapped linearly to another.
Array rescale(const Array& image, const RescaleOptions& options = {});

enum class Space { rgb, hsv, lab };
/// The colours in another space, in floats. RGB, which is sRGB, and HSV run from 0 to 1, and Lab is CIE's
/// for D65. An alpha stays, from 0 to 1.
Array convert(const Array& image, Space source, Space target);

/// @python iterations
struct DeconvolveOptions {
  int iterations = 50;
  FilterAxes axes = {};
  Padding padding = 0;
};
/// What the point-spread function `psf` has blurred, in floats, by Richardson and Lucy's method.
Array deconvolve(const Array& image, const Array& psf, const DeconvolveOptions& options = {});

/// @python upsample
struct RegisterOptions {
  /// Into how many steps a pixel is divided.
  int upsample = 100;
  /// Whether all frequencies count alike. False is plain correlation, which suits noisy images better.
  bool normalize = true;
};
/// How far `moving` must be shifted along each axis to lie on `reference`, by phase correlation.
Array register_(const Array& reference, const Array& moving, const RegisterOptions& options = {});

/// @python *
struct MatchOptions {
  /// With one, the result has the image's shape, and a match is at the pattern's centre.
  std::optional<Padding> padding = {};
  FilterAxes axes = {};
};
/// The correlation, from -1 to 1, of the pattern with the window that starts at each place where it fits.
Array match_template(const Array& image, const Array& pattern, const MatchOptions& options = {});

}  // namespace kernlink::image
#pragma GCC visibility pop
