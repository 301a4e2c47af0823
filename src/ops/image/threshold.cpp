#include <algorithm>
#include <cmath>
#include <numeric>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "kernlink/create.hpp"
#include "kernlink/reduce.hpp"
#include "ops/image/alpha.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink::image {
namespace {

constexpr std::int64_t most_bins = 65536;

/// Equal bins from the least finite value to the greatest.
struct Bins {
  double low;
  double high;
  std::int64_t count;
  /// Whether each bin is one integer.
  bool exact;

  /// Each value's bin, or `count` for a value that is not finite.
  Array of(Context& context, const Array& values) const {
    const DType real = values.dtype().size() <= 2 ? float32 : supported_type(float64, &context);
    const Array value = values.astype(real);
    // The difference of two halves cannot overflow.
    const Array place = exact ? value - low : (value * 0.5 - low / 2) / (high / 2 - low / 2) * count;
    return where(isfinite(value), minimum(place, count - 1).astype(int32), count);
  }
};

/// The last bin of the lower class, where the variance between the classes is greatest.
std::int64_t best_split(const std::vector<double>& counts) {
  double all = 0, all_moment = 0, below = 0, moment = 0, best = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    all += counts[bin];
    all_moment += counts[bin] * static_cast<double>(bin);
  }
  std::int64_t split = 0;
  for (std::int64_t bin = 0; bin < std::ssize(counts); ++bin) {
    below += counts[bin];
    moment += counts[bin] * static_cast<double>(bin);
    if (below == 0 || below == all) continue;
    const double gap = moment / below - (all_moment - moment) / (all - below);
    if (const double variance = below * (all - below) * gap * gap; variance > best)
      std::tie(best, split) = std::pair(variance, bin);
  }
  return split;
}

}  // namespace

Scalar otsu_level(const Array& image) {
  const Subject own(image, "otsu_level");
  Array values = own.samples;
  if (values.size() == 0) fail("otsu_level: the image is empty");
  if (own.has_alpha()) {
    std::vector<Index> colours(values.ndim(), Slice{});
    colours.back() = Slice{0, -1};
    values = values.slice(colours);
  }
  if (values.dtype() == float16) values = values.astype(float32);
  Context& context = own.context();
  const bool whole = !values.dtype().is_floating();
  const Scalar least = min(whole ? values : where(isfinite(values), values, INFINITY)).item();
  const auto high = max(whole ? values : where(isfinite(values), values, -INFINITY)).item<double>();
  double low = 0;
  encode(least, float64, &low);
  if (!(low < high)) return std::isinf(low) ? 0.0 : least;
  const bool exact = whole && high - low < most_bins && std::max(-low, high) < 0x1p52;
  const Bins bins{low, high, exact ? static_cast<std::int64_t>(high - low) + 1 : most_bins, exact};
  const OneStatement statement;
  const Array counts = counts_of(bins.of(context, values), bins.count + 1, "otsu_level");
  const std::int64_t split = best_split(counts.slice(Slice{0, bins.count}).get<double>());
  if (exact) return static_cast<std::int64_t>(low) + split;

  // A bin holds many values, so the level is found from the two that face each other across the split.
  const Array top_of_lower = max(where(bins.of(context, values) <= split, values, least));
  if (whole) return top_of_lower.item();
  const Array bin = bins.of(context, values);
  const auto below = top_of_lower.item<double>();
  const auto above = min(where(bin > split && bin < bins.count, values, high)).item<double>();
  double level = 0;
  encode(nearest(std::midpoint(below, above), own.dtype.component()), float64, &level);
  return level < above ? level : below;
}

Array threshold(const Array& image, std::optional<Scalar> level, const Options& options) {
  const Subject own(image, "threshold");
  if (!level) level = image.size() > 0 ? otsu_level(image) : 0;
  const OneStatement statement;
  std::optional<ImageProperties> properties = own.image;
  if (properties) properties = mask_properties(*properties);
  Array above = own.samples > *level;
  // The level is one of brightness, so what was mostly opaque stays so.
  if (own.has_alpha()) above = with_alpha_of(own.samples > own.white / 2, above);
  return statement.finish(own.deliver(above, options.out, properties));
}

}  // namespace kernlink::image
