#include "io/orientation.hpp"

#include <cstring>
#include <numeric>

#include "base/image_properties.hpp"
#include "kernlink/create.hpp"
#include "kernlink/views.hpp"

namespace kernlink::io {

HostArray upright(HostArray image, int code) {
  if (code <= 1 || code > 8) return image;
  const int rows = *find_axis(*image.image(), 'Y'), columns = *find_axis(*image.image(), 'X');
  const DType type = image.dtype();
  Array view = load(std::move(image), {.dtype = type});
  std::vector<int> order(view.ndim());
  std::iota(order.begin(), order.end(), 0);
  if (code >= 5) std::swap(order[rows], order[columns]);
  view = transpose(view, order);
  if (code % 4 >= 2) view = flip(view, {columns});
  if (code % 4 == 3 || code % 4 == 0) view = flip(view, {rows});
  return view.get();
}

Orientation::Orientation(int code, std::int64_t width, std::int64_t height)
    : width_(width),
      height_(height),
      transposed_(code >= 5),
      x_step_(transposed_ ? height : 1),
      y_step_(transposed_ ? 1 : width) {
  if (code == 2 || code == 3 || code == 7 || code == 8) {
    origin_ += (width - 1) * x_step_;
    x_step_ = -x_step_;
  }
  if (code == 3 || code == 4 || code == 6 || code == 7) {
    origin_ += (height - 1) * y_step_;
    y_step_ = -y_step_;
  }
}

template <int channels>
void Orientation::place(const std::uint8_t* rows, std::int64_t first, std::int64_t count,
                        std::uint8_t* upright) const {
  // Copies, since a store of bytes could alias the members and have them reloaded for each pixel.
  const std::int64_t width = width_, x_step = x_step_, y_step = y_step_, origin = origin_ + first * y_step_;
  const auto copy = [=](std::int64_t x, std::int64_t y) {
    std::memcpy(upright + (origin + x * x_step + y * y_step) * channels, rows + (y * width + x) * channels,
                channels);
  };
  // The inner loop runs along an upright row.
  if (transposed_) {
    for (std::int64_t x = 0; x < width; ++x) {
      for (std::int64_t y = 0; y < count; ++y) copy(x, y);
    }
  } else {
    for (std::int64_t y = 0; y < count; ++y) {
      for (std::int64_t x = 0; x < width; ++x) copy(x, y);
    }
  }
}

void Orientation::place(const std::uint8_t* rows, std::int64_t first, std::int64_t count, int channels,
                        std::uint8_t* upright) const {
  if (channels == 1) {
    place<1>(rows, first, count, upright);
  } else {
    place<3>(rows, first, count, upright);
  }
}

}  // namespace kernlink::io
