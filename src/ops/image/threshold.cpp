#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "expr/lazy.hpp"
#include "kernlink/create.hpp"
#include "kernlink/reduce.hpp"
#include "ops/image/subject.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink::image {
namespace {

/// How many of `values` lie in each bin. A value's bin is (value - low) * scale, rounded down.
std::vector<double> count_levels(Context& context, const Array& values, double low, double high, double scale,
                                 std::int64_t bins) {
  const DType real = values.dtype().size() <= 2 ? float32 : supported_type(float64, &context);
  const OneStatement statement;
  const Array value = values.astype(real), bin = minimum((value - low) * scale, bins - 1).astype(int32);
  const Array counts = counts_of(where(value >= low && value <= high, bin, bins), bins + 1, "otsu_level");
  return counts.slice(Slice{0, bins}).get<double>();
}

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
  if (whole && high - low < 65536 && std::max(-low, high) < 0x1p52) {
    const auto bins = static_cast<std::int64_t>(high - low) + 1;
    return static_cast<std::int64_t>(low) + best_split(count_levels(context, values, low, high, 1, bins));
  }
  const double width = high / 256 - low / 256;
  return low +
         (static_cast<double>(best_split(count_levels(context, values, low, high, 1 / width, 256))) + 0.5) *
             width;
}

Array threshold(const Array& image, std::optional<Scalar> level, const Options& options) {
  const Subject own(image, "threshold");
  if (!level) level = image.size() > 0 ? otsu_level(image) : 0;
  const OneStatement statement;
  std::optional<ImageProperties> properties = own.image;
  if (properties) {
    properties->depth = 1;
    properties->range = 1;
  }
  Array above = own.samples > *level;
  if (own.has_alpha()) {
    // The level is one of brightness, so what was mostly opaque stays so.
    const std::int64_t channels = own.samples.shape().back();
    above = where(arange(channels) == channels - 1, own.samples > own.white / 2, above);
  }
  return statement.finish(own.deliver(above, options.out, properties));
}

}  // namespace kernlink::image
