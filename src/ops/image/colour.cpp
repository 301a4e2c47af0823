// Conversions among sRGB, HSV and CIE Lab. They are all lazy.
#include "ops/compose.hpp"
#include "ops/image/planes.hpp"

namespace kernlink::image {
namespace {

using Colours = std::array<Array, 3>;
using Mixing = std::array<std::array<double, 3>, 3>;

/// From linear RGB to XYZ, for the primaries of ITU-R BT.709, and the XYZ of the white D65.
constexpr Mixing to_xyz{
    {{0.412453, 0.357580, 0.180423}, {0.212671, 0.715160, 0.072169}, {0.019334, 0.119193, 0.950227}}};
constexpr std::array<double, 3> daylight{0.95047, 1, 1.08883};

constexpr Mixing inverse_of(const Mixing& matrix) {
  const auto cofactor = [&](int row, int column) {
    const auto &next = matrix[(row + 1) % 3], &last = matrix[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] - next[(column + 2) % 3] * last[(column + 1) % 3];
  };
  const double determinant =
      matrix[0][0] * cofactor(0, 0) + matrix[0][1] * cofactor(0, 1) + matrix[0][2] * cofactor(0, 2);
  Mixing inverse{};
  for (int at = 0; at < 9; ++at) inverse[at / 3][at % 3] = cofactor(at % 3, at / 3) / determinant;
  return inverse;
}

template <class Function>
Colours for_each_channel(const Function& function) {
  return {function(0), function(1), function(2)};
}

Colours mixed_by(const Mixing& matrix, const Colours& from) {
  return for_each_channel([&](int row) {
    return matrix[row][0] * from[0] + matrix[row][1] * from[1] + matrix[row][2] * from[2];
  });
}

Colours hsv_of(const Colours& rgb) {
  const auto& [red, green, blue] = rgb;
  const Array value = maximum(maximum(red, green), blue), chroma = value - minimum(minimum(red, green), blue);
  const Array is_blue = blue == value, is_green = green == value;
  const Array turn = where(is_blue, red - green, where(is_green, blue - red, green - blue)) / chroma;
  const Array hue = where(is_blue, turn + 4, where(is_green, turn + 2, turn)) / 6;
  return {where(chroma == 0, 0, hue - floor(hue)), where(chroma == 0, 0, chroma / value), value};
}

Colours rgb_of_hsv(const Colours& hsv) {
  return for_each_channel([&](int channel) {
    const Array turns = hsv[0] + (5 - 2 * channel) / 6.0, sector = 6 * (turns - floor(turns));
    return hsv[2] * (1 - hsv[1] * clip(minimum(sector, 4 - sector), 0, 1));
  });
}

/// A power of positive values. Only the branch that has those is used.
Array raised(const Array& values, double power) { return exp(log(values) * power); }

Colours lab_of(const Colours& rgb) {
  const Colours xyz = mixed_by(to_xyz, for_each_channel([&](int at) {
                                 return where(rgb[at] > 0.04045, raised((rgb[at] + 0.055) * (1 / 1.055), 2.4),
                                              rgb[at] * (1 / 12.92));
                               }));
  const auto [x, y, z] = for_each_channel([&](int at) {
    const Array share = xyz[at] * (1 / daylight[at]);
    return where(share > 0.008856, raised(maximum(share, 0.008856), 1.0 / 3), 7.787 * share + 16.0 / 116);
  });
  return {116 * y - 16, 500 * (x - y), 200 * (y - z)};
}

Colours rgb_of_lab(const Colours& lab) {
  const Array y = (lab[0] + 16) / 116;
  const Colours roots{y + lab[1] / 500, y, maximum(y - lab[2] / 200, 0)};
  const Colours linear = mixed_by(
      inverse_of(to_xyz), for_each_channel([&](int at) {
        const Array& root = roots[at];
        return where(root > 0.2068966, root * root * root, (root - 16.0 / 116) / 7.787) * daylight[at];
      }));
  return for_each_channel([&](int at) {
    const Array bright = 1.055 * raised(maximum(linear[at], 0.0031308), 1 / 2.4) - 0.055;
    return clip(where(linear[at] > 0.0031308, bright, 12.92 * linear[at]), 0, 1);
  });
}

}  // namespace

Array convert(const Array& image, Space source, Space target) {
  const Subject own(image, "image.convert");
  const std::int64_t channels = own.samples.ndim() > 0 ? own.samples.shape().back() : 0;
  if (channels < 3 || channels > 4 || (own.image && !own.has_channels()))
    fail("image.convert: shape {} does not end in 3 channels, or 4 with alpha",
         shape_text(own.samples.shape()));
  if (source == Space::lab && !own.dtype.is_floating())
    fail("image.convert: Lab colours are floats, not {}", own.dtype.name());
  const DType real = floats_for(own);
  const OneStatement statement;
  const auto channel = [&](int index) {
    const Array values = along_last_axis(own.samples, index).astype(real);
    return own.white == 1 ? values : values / own.white;
  };
  Colours colours = for_each_channel(channel);
  if (source != target) {
    if (source != Space::rgb) colours = source == Space::hsv ? rgb_of_hsv(colours) : rgb_of_lab(colours);
    if (target != Space::rgb) colours = target == Space::hsv ? hsv_of(colours) : lab_of(colours);
  }
  std::vector<Array> all(colours.begin(), colours.end());
  if (channels == 4) all.push_back(channel(3));
  // Only RGB is a picture that a file or a screen would show rightly.
  std::optional<ImageProperties> properties = target == Space::rgb ? own.image : std::nullopt;
  if (properties) properties->range = 1;
  return statement.finish(own.deliver(stack(all, {-1}), {}, properties));
}

}  // namespace kernlink::image
