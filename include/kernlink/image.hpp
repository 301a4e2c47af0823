#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernlink/array.hpp"

// These take images and plain arrays of real numbers, and keep the image properties, and the size unless they
// are given one. An integer result is rounded to nearest, ties to even, and clipped to its range. They throw
// ArgumentError for anything that does not fit. Those that mix neighbours weigh colour by alpha.
#pragma GCC visibility push(default)
namespace kernlink::image {

/// @python *
struct Options {
  /// Where to write the result, which has its shape and type. It may be an input.
  std::optional<Array> out = {};
};

/// A view of `values` with the properties of `model`, an image of the same shape. It makes an image again of
/// the plain array that arithmetic gives.
/// @makes
Array like(const Array& values, const Array& model);
/// The positions of an image's axes of these names, such as "ZYX", for a function's `axes`.
/// @native
std::vector<int> axes_named(const Array& image, std::string_view names);

// These are lazy, and fuse with each other. The result has the type and the alpha of `a`. `b` may have one
// channel, or be one number for each. Two pictures are matched by range. Otherwise nothing is rescaled: `b`
// is in the units of `a`, or is a plain factor.

/// a + b in a's type. Two pictures are matched by range; any other b is in a's units.
Array add(const Array& a, const Operand& b, const Options& options = {});
/// a - b in a's type. Two pictures are matched by range; any other b is in a's units.
Array subtract(const Array& a, const Operand& b, const Options& options = {});
/// a * b in a's type. Where both are pictures, b's white counts as 1; any other b is a factor.
Array multiply(const Array& a, const Operand& b, const Options& options = {});
/// a / b, as for `multiply`. For integers, x / 0 is white and 0 / 0 is 0.
Array divide(const Array& a, const Operand& b, const Options& options = {});
/// (1 - t) a + t b. `t` may be a picture, whose white is 1. Two images' alphas are blended too.
Array blend(const Array& a, const Operand& b, const Operand& t, const Options& options = {});
/// White minus each value. Alpha stays.
Array negate(const Array& image, const Options& options = {});
/// Rec. 601 luma. Alpha stays.
Array grayscale(const Array& image, const Options& options = {});

/// @python low, high
struct ClampOptions {
  std::optional<Scalar> low = {};
  std::optional<Scalar> high = {};
  std::optional<Array> out = {};
};
/// The values held to the bounds that are given, or with neither between 0 and white.
Array clamp(const Array& image, const ClampOptions& options = {});

/// Whether each value is above `level`, or with none above `otsu_level`.
Array threshold(const Array& image, std::optional<Scalar> level = {}, const Options& options = {});
/// The level that best splits the finite values, less alpha, into two classes. For integers it is the
/// greatest value of the lower class, and for floats it is midway between the classes.
Scalar otsu_level(const Array& image);

/// What lies beyond the edges: "edge", "reflect", "symmetric", "wrap" or a number, as `numpy.pad` means them.
class Padding {
 public:
  enum class Mode { edge, reflect, symmetric, wrap, constant };

  Padding() = default;
  Padding(std::string_view name);
  Padding(const char* name) : Padding(std::string_view(name)) {}
  Padding(const std::string& name) : Padding(std::string_view(name)) {}
  Padding(Scalar value) : mode_(Mode::constant), value_(value) {}
  template <Element T>
  Padding(T value) : Padding(Scalar(value)) {}

  Mode mode() const { return mode_; }
  const Scalar& value() const { return value_; }

 private:
  Mode mode_ = Mode::edge;
  Scalar value_ = 0;
};

/// One number for all axes, or one for each.
struct PerAxis {
  PerAxis(double all) : values{all} {}
  PerAxis(std::initializer_list<double> each) : values(each) {}
  PerAxis(std::vector<double> each) : values(std::move(each)) {}

  std::vector<double> values;
};

/// The axes that a filter runs along: their positions, or an image's names for them, such as "ZYX". By
/// default they are an image's height and width. For a plain array they are all axes at rank 1 or 2, and the
/// first two where a third has at most 4 entries.
struct FilterAxes {
  FilterAxes() = default;
  FilterAxes(std::initializer_list<int> positions) : positions(positions) {}
  FilterAxes(std::vector<int> positions) : positions(std::move(positions)) {}
  FilterAxes(const char* names) : names(names) {}

  bool is_default() const { return positions.empty() && names.empty(); }

  std::vector<int> positions;
  std::string names;
};

/// @python *
struct MorphologyOptions {
  /// In place of a radius: the places, of any shape, that are not zero. It has one axis for each of `axes`.
  std::optional<Array> mask = {};
  FilterAxes axes = {};
  Padding padding = "edge";
  std::optional<Array> out = {};
};

/// The least value in a window of 2 radius + 1 a side, or under a mask. NaN is carried.
Array erode(const Array& image, const PerAxis& radius, const MorphologyOptions& options = {});
Array erode(const Array& image, const MorphologyOptions& options);
/// The greatest value in a window of 2 radius + 1 a side, or under the mirrored mask.
Array dilate(const Array& image, const PerAxis& radius, const MorphologyOptions& options = {});
Array dilate(const Array& image, const MorphologyOptions& options);
/// The dilation of the erosion, which removes small bright details.
Array opening(const Array& image, const PerAxis& radius, const MorphologyOptions& options = {});
Array opening(const Array& image, const MorphologyOptions& options);
/// The erosion of the dilation, which removes small dark details.
Array closing(const Array& image, const PerAxis& radius, const MorphologyOptions& options = {});
Array closing(const Array& image, const MorphologyOptions& options);

/// The image less its opening, which leaves the small bright details.
Array white_tophat(const Array& image, const PerAxis& radius, const MorphologyOptions& options = {});
Array white_tophat(const Array& image, const MorphologyOptions& options);
/// The closing less the image, which leaves the small dark details.
Array black_tophat(const Array& image, const PerAxis& radius, const MorphologyOptions& options = {});
Array black_tophat(const Array& image, const MorphologyOptions& options);
/// The middle value in a window of 2 radius + 1 a side, or under a mask. Of an even count it is the upper of
/// the two. NaN counts as the greatest value.
Array median(const Array& image, const PerAxis& radius, const MorphologyOptions& options = {});
Array median(const Array& image, const MorphologyOptions& options);
/// The same for the value that has `percentile` in a hundred of the window's values before it.
Array percentile_filter(const Array& image, double percentile, const PerAxis& radius,
                        const MorphologyOptions& options = {});
Array percentile_filter(const Array& image, double percentile, const MorphologyOptions& options);
/// A bool mask of the pixels within `radius` of the centre. Two radii give an ellipse.
Array disk(const PerAxis& radius);
/// The same in three axes.
Array ball(const PerAxis& radius);

enum class Method { automatic, direct, fft };

/// @python *
struct ConvolveOptions {
  FilterAxes axes = {};
  Padding padding = "edge";
  /// Another type for the result, which is then clipped only to that type. Nothing is rescaled, and a picture
  /// in another integer type is a plain array.
  std::optional<DType> dtype = {};
  Method method = Method::automatic;
  std::optional<Array> out = {};
};
/// True convolution, not normalised, with `kernel[n / 2]` over each value. The kernel has one axis for each
/// of `axes`. One with a negative weight leaves alpha as it is.
Array convolve(const Array& image, const Array& kernel, const ConvolveOptions& options = {});
/// A Gaussian blur, whose kernel reaches 4 sigma and has a sum of 1.
Array gaussian(const Array& image, const PerAxis& sigma, const ConvolveOptions& options = {});

/// @python normalize
struct BoxOptions {
  /// False gives the sums, in a type that holds them. A picture's sums are a plain array.
  bool normalize = true;
  FilterAxes axes = {};
  Padding padding = "edge";
  std::optional<DType> dtype = {};
  std::optional<Array> out = {};
};
/// The mean of a window of 2 radius + 1 a side.
Array box_filter(const Array& image, const PerAxis& radius, const BoxOptions& options = {});

/// @python *
struct WarpOptions {
  /// "linear", "nearest", "cubic", which is SciPy's spline of order 3, or "lanczos".
  std::string filter = "linear";
  Padding padding = "edge";
  /// The result's extents along `axes`, which are the input's by default.
  Shape shape = {};
  /// Two of them, by default as a filter's, or three for a volume.
  FilterAxes axes = {};
  std::optional<Array> out = {};
  /// For `rotate`: whether the result is made large enough to hold the whole image.
  bool expand = false;
};
/// The image turned counterclockwise about its centre.
Array rotate(const Array& image, double degrees, const WarpOptions& options = {});
/// The result at (row, column) is the input at `matrix` times (row, column, 1), as in SciPy's
/// `affine_transform`. The matrix is 2 x 2, 2 x 3, or 3 x 3 for a perspective. For a volume it has a row
/// and a column more.
/// @without expand
Array warp(const Array& image, const Array& matrix, const WarpOptions& options = {});
/// The values at `coordinates`, which has an array of places for each axis, as in SciPy's `map_coordinates`.
/// @without expand shape
Array remap(const Array& image, const Array& coordinates, const WarpOptions& options = {});

/// @python *
struct ResizeOptions {
  /// "linear", which along an axis that shrinks takes the mean of what a pixel covers, "nearest", "cubic"
  /// or "lanczos".
  std::string filter = "linear";
  /// By default all, if `shape` has as many, and otherwise as a filter's.
  FilterAxes axes = {};
  std::optional<Array> out = {};
};
/// The image at another height and width, or at other extents along `axes`.
Array resize(const Array& image, const Shape& shape, const ResizeOptions& options = {});

}  // namespace kernlink::image
#pragma GCC visibility pop
