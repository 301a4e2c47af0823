#include "io/raster.hpp"

#include "base/convert.hpp"
#include "base/image_properties.hpp"
#include "base/text.hpp"
#include "io/display.hpp"
#include "io/samples.hpp"

namespace kernlink::io {
namespace {

/// The bits that hold counts as they are: those of their own file or type, or more if the values need them.
int depth_for_counts(const HostView& data, const Raster& raster, bool clip) {
  const DType type = data.dtype().component();
  const bool came_as_integers = data.image() && raster.image.depth <= 16;
  const bool is_deep = came_as_integers ? raster.image.depth > 8 : type == uint16;
  if (is_deep) return 16;
  if (raster.image.depth > 1 && (type == uint8 || (clip && came_as_integers))) return 8;
  const ValueSpan span(data);
  if (span.has_fractions && !came_as_integers) {
    fail(
        "{}: the format holds whole numbers, and these counts have fractions; write a .tif or .npy file, "
        "give a "
        "`dtype` to round them, or make them a picture with as_image(x, range=)",
        raster.operation);
  }
  if (raster.image.depth == 1 && raster.channels == 1 && span.high <= 1) return 1;
  return span.high < 255.5 ? 8 : 16;
}

}  // namespace

void check_pixel_count(const InputFile& file, std::int64_t width, std::int64_t height) {
  if (static_cast<double>(width) * static_cast<double>(height) > max_pixels) {
    file.refuse("it is too large: {} x {} pixels, and the limit is {} in all", width, height, max_pixels);
  }
}

ImageProperties picture_properties(int channels, int depth) {
  return {.channel_axis = channels > 1,
          .color_space = channels >= 3 ? ColorSpace::rgb : ColorSpace::gray,
          .alpha = channels % 2 == 0,
          .depth = depth,
          .range = natural_range(depth > 8 ? uint16 : uint8)};
}

HostArray blank_image(std::int64_t width, std::int64_t height, int channels, const ImageProperties& picture) {
  Shape shape{height, width};
  if (channels > 1) shape.push_back(channels);
  return {picture.depth > 8 ? uint16 : uint8, std::move(shape), picture};
}

Raster::Raster(const std::filesystem::path& path, const HostView& data, const WriteOptions& options)
    : operation("cannot write " + path.string()) {
  const Shape& shape = data.shape();
  if (data.size() == 0) fail("{}: shape {} has no pixels", operation, shape_text(shape));
  image = data.image() ? *data.image() : plain_image_properties(shape, data.dtype(), operation);
  const std::int64_t count = (image.channel_axis ? shape.back() : 1) * data.dtype().width();
  if (count > 4) fail("{}: an image has 1 to 4 channels, not {}", operation, count);
  channels = static_cast<int>(count);
  height = shape[*find_axis(image, 'Y')];
  width = shape[*find_axis(image, 'X')];
  if (const std::int64_t pages = data.size() * data.dtype().width() / (width * height * count); pages != 1) {
    fail(
        "{}: shape {} is {} pages, but the file holds one picture of 1 to 4 channels; write .tif or .npy "
        "instead",
        operation, shape_text(shape), pages);
  }
  if (image.counts && has_alpha() && !image.alpha) {
    fail(
        "{}: the format would make alpha of the last of these {} measured channels; write .tif or .npy "
        "instead",
        operation, channels);
  }

  keeps_values = data.image() ? image.counts && data.dtype() != bool_ : data.dtype().is_integer();
  if (options.dtype) {
    const DType type = options.dtype->component();
    if (type != uint8 && type != uint16) {
      fail("{}: a picture's samples are uint8 or uint16, not {}; .npy holds any type", operation,
           type.name());
    }
    depth = static_cast<int>(type.size()) * 8;
  } else {
    depth = keeps_values ? depth_for_counts(data, *this, options.clip) : image.depth;
  }
  range = image.range;
  // Counts of one bit are a mask, whose 1 is the file's white.
  if (keeps_values) range = depth == 1 ? 1 : natural_range(sample_type());
  if (depth == 1) keeps_values = false;
}

Samples::Samples(const HostView& data, const Raster& raster, bool clip)
    : first_(static_cast<const std::uint8_t*>(data.data())), row_bytes_(raster.row_bytes()) {
  const DType type = raster.sample_type();
  const double white = natural_range(type);
  if (data.dtype().component() == type && raster.range == white) return;
  if (raster.keeps_values) {
    converted_ = count_samples(data, type, clip, raster.operation);
  } else {
    converted_ = picture_samples(data, type, raster.range, white, clip, raster.operation);
  }
  first_ = static_cast<const std::uint8_t*>(converted_->data());
}

void Samples::apply_inverted_display(const Raster& raster) {
  if (!is_displayed_inverted(raster.image)) return;
  HostArray inverted(uint8, {raster.height * row_bytes_});
  const std::span levels = inverted.values<std::uint8_t>();
  for (std::int64_t index = 0; index < std::ssize(levels); ++index) {
    const bool is_alpha = raster.has_alpha() && (index + 1) % raster.channels == 0;
    levels[index] = is_alpha ? first_[index] : 255 - first_[index];
  }
  first_ = levels.data();
  converted_ = std::move(inverted);
}

}  // namespace kernlink::io
