#pragma once

#include "kernlink/image.hpp"
#include "kernlink/table.hpp"

// Finding, splitting and measuring the objects of 2-D images and 3-D volumes, with SciPy's and scikit-image's
// meanings. In a mask, what is not zero is an object. Results are the same in every run and on every device.
// These need the whole image on the device, and throw OutOfMemory, with the amount, if it has no room.
#pragma GCC visibility push(default)
namespace kernlink::image {

/// @python connectivity
struct ObjectOptions {
  /// Along how many axes at once a pixel touches its neighbours: 1 by faces, and up to 3 by corners too.
  int connectivity = 1;
  /// Up to three. By default an image's Z, Y and X, and all those of a plain array.
  FilterAxes axes = {};
};
/// Each connected object gets a number, from 1 in the order in which their first pixels come. It is int32.
Array label(const Array& mask, const ObjectOptions& options = {});
/// The mask with all background filled in that does not reach the border. `connectivity` is the background's.
Array fill_holes(const Array& mask, const ObjectOptions& options = {});
/// A bool mask, or integer labels, without the objects that have fewer than `min_size` pixels.
Array remove_small(const Array& objects, std::int64_t min_size, const ObjectOptions& options = {});

/// @python connectivity
struct CornerOptions {
  /// As for `label`. By default corners touch too.
  std::optional<int> connectivity = {};
  FilterAxes axes = {};
};
/// A mask or labels without the connected regions of one value that touch the border.
Array clear_border(const Array& objects, const CornerOptions& options = {});

enum class Outline { thick, inner, outer };
/// @python connectivity, mode
struct BoundaryOptions {
  int connectivity = 1;
  /// Whether a boundary lies on both sides of an object's edge, inside it, or outside it.
  Outline mode = Outline::thick;
  FilterAxes axes = {};
};
/// Whether each pixel touches one that has another label.
Array boundaries(const Array& labels, const BoundaryOptions& options = {});

/// @python *
struct SkeletonOptions {
  FilterAxes axes = {};
};
/// The mask thinned to lines, by Zhang and Suen's method in a plane and by Lee's in a volume.
Array skeletonize(const Array& mask, const SkeletonOptions& options = {});

/// @python properties
struct MeasureOptions {
  /// Some of "label", "area", "centroid", "box", "sum", "mean", "minimum", "maximum", "deviation",
  /// "perimeter", "axes" and "eccentricity". By default all that apply.
  std::vector<std::string> properties = {};
  /// The size of a pixel. By default the image's own, or else 1.
  std::optional<PerAxis> spacing = {};
  FilterAxes axes = {};
};
/// A table with a row for each label that occurs, in rising order. `intensity` has the shape of `labels`, or
/// one more axis of channels.
Table measure(const Array& labels, const std::optional<Array>& intensity = {},
              const MeasureOptions& options = {});

/// @python spacing
struct DistanceOptions {
  /// The size of a pixel.
  PerAxis spacing = 1;
  /// A floating type, which is `real` by default.
  std::optional<DType> dtype = {};
  FilterAxes axes = {};
};
/// The exact Euclidean distance from each pixel to the nearest that is zero, or infinity if none is.
Array distance(const Array& mask, const DistanceOptions& options = {});

/// @python radius
struct MaximaOptions {
  /// Keeps only the maxima that nothing exceeds within a window of 2 radius + 1 a side.
  std::optional<PerAxis> radius = {};
  /// Keeps only those that are above this value.
  std::optional<Scalar> level = {};
  /// Joins those that no dip of this depth parts, and gives all that is within it of their tops.
  std::optional<double> height = {};
  /// As for `label`. By default corners touch too.
  std::optional<int> connectivity = {};
  FilterAxes axes = {};
};
/// Whether each pixel is in a plateau, of one pixel or more, all of whose neighbours are lower.
Array local_maxima(const Array& image, const MaximaOptions& options = {});

enum class Growth { dilation, erosion };
/// @python method
struct ReconstructOptions {
  Growth method = Growth::dilation;
  /// As for `label`. By default corners touch too.
  std::optional<int> connectivity = {};
  FilterAxes axes = {};
};
/// `seed` dilated again and again, but never above `mask`, until it stays the same. By erosion it is never
/// below `mask`.
Array reconstruct(const Array& seed, const Array& mask, const ReconstructOptions& options = {});

/// @python connectivity
struct WatershedOptions {
  int connectivity = 1;
  /// What is flooded. The rest gets the label 0.
  std::optional<Array> mask = {};
  FilterAxes axes = {};
};
/// Floods the image from its markers, lowest values first, and gives each pixel the label that reaches it.
/// Markers are integer labels, or a bool mask whose objects are numbered, or by default the local minima.
Array watershed(const Array& image, const std::optional<Array>& markers = {},
                const WatershedOptions& options = {});

/// @python *
struct OverlayOptions {
  /// Whether only each object's outline is drawn.
  bool outlines = false;
  /// From 0 to 1. By default 0.4, and 1 for outlines.
  std::optional<double> opacity = {};
};
/// An 8-bit RGB picture of the image, on which each label has a colour. Counts are stretched to be seen.
/// @makes
Array overlay(const Array& image, const Array& labels, const OverlayOptions& options = {});

}  // namespace kernlink::image
#pragma GCC visibility pop
