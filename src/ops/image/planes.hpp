#pragma once

#include "kernlink/arrange.hpp"
#include "ops/image/filter.hpp"

namespace kernlink::image {

/// An array seen as a `Volume`, whose depth, height and width are up to three of its axes.
class Planes {
 public:
  /// The other axes become pages, but with `keeps_channels` a short last one stays last. Throws ArgumentError
  /// for more than three `axes`.
  Planes(const Subject& own, const std::vector<int>& axes, bool keeps_channels = false);

  Volume volume;
  /// How many axes it was given.
  int rank;

  /// A view, with the axes in the volume's order, of an array that has those of the samples.
  Array arranged(const Array& array) const;
  /// The inverse of that, as a contiguous array.
  Array restored(const Array& array) const;
  /// That of the arranged samples.
  const Shape& shape() const { return shape_; }
  bool keeps_channels() const { return std::ssize(last_) > rank; }
  /// The place among the depth, the height and the width of the axis that was given at `index`.
  int place_of(int index) const { return 3 - rank + index; }

 private:
  std::vector<int> last_;
  Shape shape_;
};

/// The axes in which objects lie: by default an image's depth, height and width, or all of a plain array's.
std::vector<int> spatial_axes(const Subject& own, const FilterAxes& given);
/// Those of a filter whose mask or kernel has `rank` axes. Three stand for a volume.
std::vector<int> axes_for_rank(const Subject& own, const FilterAxes& given, int rank);

/// `samples` with `padding` around them, as far as `widths` says for each axis. It is lazy.
Array padded(const Array& samples, const std::vector<PadWidth>& widths, const Padding& padding);

/// float32 for a type whose values that holds, and otherwise the widest float of the subject's device.
DType floats_for(const Subject& own);

}  // namespace kernlink::image
