#pragma once

#include <optional>
#include <span>

#include "kernlink/host_array.hpp"

// What becomes of an image's properties in a view of it. None means that the view is a plain array.
namespace kernlink {

/// The positions that a slice takes along one axis.
struct AxisPick {
  /// The axis's own extent.
  std::int64_t extent;
  std::int64_t start;
  std::int64_t count = 1;
  std::int64_t step = 1;
  /// Whether it is one position, which drops the axis.
  bool drops_axis = false;
};

/// `picks` has an entry for each axis.
std::optional<ImageProperties> sliced_image(ImageProperties image, std::span<const AxisPick> picks);
/// Axis i of the view is axis `order[i]` of the image.
std::optional<ImageProperties> transposed_image(ImageProperties image, std::span<const int> order);

}  // namespace kernlink
