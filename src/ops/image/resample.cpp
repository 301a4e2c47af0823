#include "ops/image/resample.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink::image {

Resampling::Resampling(const Subject& own, const Array& samples, int column_axis, bool flat, bool linear,
                       const Padding& padding)
    : input(addressable(own.context(), samples.dtype() == float16 ? samples.astype(float32) : samples)),
      job{own.context(), own.operation, Combine::sum, input.dtype(), padding.mode(), padding.value()},
      linear(linear) {
  own.require_fits(padding);
  if (linear) job.sum = fits_float32(job.sum) ? float32 : supported_type(float64, &job.context);
  const Shape& shape = samples.shape();
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    (axis > column_axis                ? depth
     : axis == column_axis             ? volume.extent[2]
     : flat || axis == column_axis - 1 ? volume.extent[1]
                                       : volume.pages) *= shape[axis];
  }
}

Builtin Resampling::kernel(std::string_view file, const Finish& finish, int tile_rows,
                           int tile_columns) const {
  Builtin kernel =
      filter_kernel(job, file, job.context.work_shape().group, volume, input.dtype(), job.sum, finish);
  kernel.spell("DEPTH", depth <= 4 ? std::to_string(depth) : "job.depth").define("LINEAR", linear);
  kernel.define("ALPHA", weighed_channels);
  kernel.define("TILE_ROWS", tile_rows).define("TILE_COLUMNS", tile_columns);
  return kernel;
}

FilterArguments Resampling::arguments(const Finish& finish, std::int64_t down, std::int64_t across) const {
  FilterArguments arguments = filter_arguments(job, volume, job.sum, finish);
  arguments.grid.tiles[1] = static_cast<std::uint32_t>(down);
  arguments.grid.tiles[2] = static_cast<std::uint32_t>(across);
  return arguments;
}

Finish resampled_finish(const Subject& own) {
  Finish finish = own.finish();
  if (finish.type == float16) finish.type = float32;
  return finish;
}

void require_pixels(const Subject& own, const std::vector<int>& axes, const Shape& shape) {
  if (shape.size() != axes.size() || std::ranges::min(shape) < 1) {
    fail("{}: `shape` needs an extent of at least 1 for each of {} axes, but is {}", own.operation,
         axes.size(), shape_text(shape));
  }
  if (own.samples.size() == 0)
    fail("{}: shape {} has no values to take", own.operation, shape_text(own.shape));
}

}  // namespace kernlink::image
