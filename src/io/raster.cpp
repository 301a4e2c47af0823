#include "io/raster.hpp"

#include <algorithm>
#include <functional>

#include "base/convert.hpp"
#include "base/text.hpp"

namespace kernlink::io {

void check_pixel_count(const InputFile& file, std::int64_t width, std::int64_t height) {
  if (width * height > max_pixels) {
    file.refuse("it is too large: {} x {} pixels, and the limit is {} in all", width, height, max_pixels);
  }
}

HostArray blank_image(std::int64_t width, std::int64_t height, int channels, int depth) {
  const DType type = depth > 8 ? uint16 : uint8;
  Shape shape{height, width};
  if (channels > 1) shape.push_back(channels);
  ImageProperties properties = plain_image_properties(shape, type, "read");
  properties.depth = depth;
  return {type, std::move(shape), properties};
}

Raster::Raster(const std::filesystem::path& path, const HostView& data, const WriteOptions& options) {
  const std::string operation = "cannot write " + path.string();
  const Shape& shape = data.shape();
  if (data.size() == 0) fail("{}: shape {} has no pixels", operation, shape_text(shape));
  const std::optional<ImageProperties>& own = data.image();
  const ImageProperties image = own ? *own : plain_image_properties(shape, data.dtype(), operation);
  const std::int64_t count = (image.channel_axis ? shape.back() : 1) * data.dtype().width();
  if (count > 4) fail("{}: an image has 1 to 4 channels, not {}", operation, count);
  if (image.page_axis && shape[0] != 1) {
    fail(
        "{}: shape {} is {} pages, but the file holds one picture of 1 to 4 channels; write .tif or .npy "
        "instead",
        operation, shape_text(shape), shape[0]);
  }
  height = shape[image.page_axis ? 1 : 0];
  width = shape[image.page_axis ? 2 : 1];
  channels = static_cast<int>(count);
  depth = image.depth;
  range = image.range;
  if (options.dtype) {
    const DType type = options.dtype->component();
    if (type != uint8 && type != uint16) {
      fail("{}: a picture's samples are uint8 or uint16, not {}; .npy holds any type", operation,
           type.name());
    }
    depth = static_cast<int>(type.size()) * 8;
  }
}

Samples::Samples(const std::filesystem::path& path, const HostView& data, const Raster& raster, bool clip)
    : first_(static_cast<const std::uint8_t*>(data.data())), row_bytes_(raster.row_bytes()) {
  const DType type = raster.sample_type();
  const double white = natural_range(type);
  if (data.dtype().component() == type && raster.range == white) return;
  HostArray& out = converted_.emplace(type, Shape{raster.height, raster.width, raster.channels});
  try {
    convert(data.data(), data.dtype(), out.data(), type, out.size(),
            {.operation = "cannot write " + path.string(),
             .from_range = raster.range,
             .to_range = white,
             .round = true,
             .clip = clip});
  } catch (const ArgumentError& error) {
    if (clip) throw;
    fail("{}; this data runs from 0 (black) to {} (white), and `clip` holds other values to that range",
         error.what(), raster.range);
  }
  first_ = static_cast<const std::uint8_t*>(out.data());
  const auto is_blank = [](const HostView& bytes) {
    return std::ranges::none_of(std::span(static_cast<const char*>(bytes.data()), bytes.nbytes()),
                                std::identity());
  };
  if (!clip && raster.range > white && data.dtype().is_integer() && !data.image() && is_blank(out) &&
      !is_blank(data)) {
    fail(
        "cannot write {}: it would be all black, since white is the largest {}; make it uint8, or give it a "
        "range with as_image",
        path.string(), data.dtype().component().name());
  }
}

}  // namespace kernlink::io
