#pragma once

#include "ops/image/filter.hpp"

namespace kernlink::image {

/// What warping and resizing share: one pass over two axes that lie side by side.
struct Resampling {
  /// The axes are `column_axis` and the one before it, or with `flat` all that are before it.
  Resampling(const Subject& own, const Array& samples, int column_axis, bool flat, bool linear,
             const Padding& padding = {});

  /// What the kernel reads, which is addressable.
  Array input;
  Job job;
  Volume volume;
  /// The values in a pixel.
  std::int64_t depth = 1;
  bool linear;
  /// The channels of a pixel whose colour is to be weighed by its alpha, or 0.
  std::int64_t weighed_channels = 0;

  /// With the macros of filter.kl, and `DEPTH`, `LINEAR`, `ALPHA`, `TILE_ROWS` and `TILE_COLUMNS`.
  Builtin kernel(std::string_view file, const Finish& finish, int tile_rows, int tile_columns) const;
  /// For so many tiles down and across each page.
  FilterArguments arguments(const Finish& finish, std::int64_t down, std::int64_t across) const;
};

/// How a kernel writes the subject's values: float16 as float32.
Finish resampled_finish(const Subject& own);
/// Throws ArgumentError unless each extent of an input and of its result is at least 1.
void require_pixels(const Subject& own, const std::vector<int>& axes, const Shape& shape);

}  // namespace kernlink::image
