#include "ops/texture/palette.hpp"

#include <algorithm>
#include <cmath>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

/// Rows of red, green, blue and opacity.
std::vector<double> transfer_rows(const std::variant<std::string, Array>& transfer) {
  if (const auto* name = std::get_if<std::string>(&transfer)) {
    const std::array<std::vector<double>, 3> named{{
        {0, 0, 0, 0, 1, 1, 1, 1},
        {0, 0, 0, 0, .6, .25, .2, 0, .85, .5, .4, .08, .95, .85, .7, .6, 1, 1, .95, 1, 1, 1, 1, 1},
        {0, 0, 0, 0, .5, 0, .1, .04, 1, .3, 0, .2, 1, .8, .1, .55, 1, 1, .9, 1},
    }};
    return named[choice_of(*name, {"gray", "bone", "fire"}, "render_volume: `transfer`")];
  }
  const HostArray table = std::get<Array>(transfer).get();
  if (table.shape().size() != 2 || table.shape()[0] < 2 || table.shape()[1] != 4) {
    fail("render_volume: `transfer` is two or more rows of red, green, blue and opacity, not of shape {}",
         shape_text(table.shape()));
  }
  std::vector<double> rows = table.get<double>();
  const double white = table.dtype().size() <= 2 ? natural_range(table.dtype()) : 1;
  for (double& value : rows) {
    if (!(value >= 0 && value <= white))
      fail("render_volume: `transfer` holds {}, which is not from 0 to {}", value, white);
    value /= white;
  }
  return rows;
}

}  // namespace

HostArray palette_for(const RenderOptions& options, std::optional<double> depth) {
  const std::vector<double> rows = transfer_rows(options.transfer);
  const auto last = std::ssize(rows) / 4 - 1;
  HostArray palette(float32, {palette_entries + 1, 4});
  const std::span<float> values = palette.values<float>();
  std::ranges::fill(values, 0.0F);
  for (std::int64_t entry = 0; entry < palette_entries; ++entry) {
    const double place = static_cast<double>(entry * last) / (palette_entries - 1);
    const std::int64_t row = std::min(static_cast<std::int64_t>(place), last - 1);
    const auto part = [&](int channel) {
      return std::lerp(rows[4 * row + channel], rows[4 * row + 4 + channel],
                       place - static_cast<double>(row));
    };
    const double opacity = depth ? -std::expm1(-part(3) * *depth) : 1;
    for (int channel = 0; channel < 4; ++channel)
      values[4 * entry + channel] =
          static_cast<float>(opacity * (channel < 3 ? part(channel) * options.brightness : 1));
  }
  return palette;
}

}  // namespace kernlink
