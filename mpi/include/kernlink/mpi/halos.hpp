#pragma once

#include "kernlink/image.hpp"
#include "kernlink/mpi/split_array.hpp"

// Work on a row that needs the rows around it. All of this is collective. A halo may reach past any number of
// ranks, and has at most 2^20 rows.
#pragma GCC visibility push(default)
namespace kernlink::mpi {

struct Traffic;

/// A handle to a split array with `reach` more rows on each side of every rank's own, for a stencil kernel.
class HaloArray {
 public:
  /// Copies `array`, and fills the halos. `padding` says what lies before the first row and after the last.
  HaloArray(const SplitArray& array, std::int64_t reach, const kernlink::image::Padding& padding = {});

  /// This rank's rows between their halos, in one contiguous array.
  const Array& padded() const { return padded_; }
  /// A view without the halos.
  const SplitArray& inner() const { return inner_; }
  /// Fills the halos again, from the rows as they are now.
  void exchange() const;

 private:
  std::int64_t reach_;
  kernlink::image::Padding padding_;
  SplitArray inner_;
  Array padded_;
  std::shared_ptr<const Traffic> traffic_;
};

struct FilterOptions {
  /// Whether the first row follows the last. Otherwise a halo stops there, and the filter's own padding
  /// counts.
  bool wrap = false;
};
/// Calls `function` with each rank's rows and their halos, and keeps the rows of its result that are that
/// rank's. It must keep the number of rows, and compute each from those within `reach` of it.
SplitArray filter(const SplitArray& array, std::int64_t reach,
                  const std::function<Array(const Array&)>& function, const FilterOptions& options = {});

/// The built-in filters. They take no `out`.
namespace image {

using kernlink::image::BoxOptions, kernlink::image::ConvolveOptions, kernlink::image::MorphologyOptions,
    kernlink::image::PerAxis;

SplitArray erode(const SplitArray& array, const PerAxis& radius, const MorphologyOptions& options = {});
SplitArray erode(const SplitArray& array, const MorphologyOptions& options);
SplitArray dilate(const SplitArray& array, const PerAxis& radius, const MorphologyOptions& options = {});
SplitArray dilate(const SplitArray& array, const MorphologyOptions& options);
SplitArray opening(const SplitArray& array, const PerAxis& radius, const MorphologyOptions& options = {});
SplitArray opening(const SplitArray& array, const MorphologyOptions& options);
SplitArray closing(const SplitArray& array, const PerAxis& radius, const MorphologyOptions& options = {});
SplitArray closing(const SplitArray& array, const MorphologyOptions& options);
SplitArray convolve(const SplitArray& array, const Array& kernel, const ConvolveOptions& options = {});
SplitArray gaussian(const SplitArray& array, const PerAxis& sigma, const ConvolveOptions& options = {});
SplitArray box_filter(const SplitArray& array, const PerAxis& radius, const BoxOptions& options = {});

}  // namespace image
}  // namespace kernlink::mpi
#pragma GCC visibility pop
