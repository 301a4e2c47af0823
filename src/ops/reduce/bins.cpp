// The edges of a histogram's bins.
#include "ops/reduce/bins.hpp"

#include <cmath>
#include <numbers>

#include "base/convert.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

BinRange range_of_bins(const Array& array, const std::optional<BinRange>& given, DType type) {
  BinRange range = given.value_or(BinRange(0, 1));
  if (!given && array.size() > 0) {
    const Array least = min(array).astype(type), greatest = max(array).astype(type);
    evaluate(least, greatest);
    range = {least.item<double>(), greatest.item<double>()};
  }
  const auto [low, high] = range;
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    fail("histogram: {} from {} to {}; give a `range` that is finite and rises",
         given ? "the range is" : "the values run", low, high);
  }
  return low == high ? BinRange(low - 0.5, high + 0.5) : range;
}

/// The width that a rule gives the bins of a row of floats. It is 0 where the rule cannot tell.
double width_by_rule(const Array& values, std::string_view rule) {
  const auto count = static_cast<double>(values.size());
  const auto span = ptp(values).item<double>();
  if (rule == "sqrt") return span / std::sqrt(count);
  if (rule == "sturges") return span / (std::log2(count) + 1);
  if (rule == "rice") return span / (2 * std::pow(count, 1.0 / 3));
  if (rule == "fd")
    return 2 * ptp(quantile(values, load({0.25, 0.75}))).item<double>() / std::pow(count, 1.0 / 3);
  if (rule == "auto") {
    const double by_quartiles = std::max(width_by_rule(values, "fd"), width_by_rule(values, "sqrt") / 2);
    return std::min(by_quartiles, width_by_rule(values, "sturges"));
  }
  const auto deviation = kernlink::std(values).item<double>();
  if (rule == "scott") return std::cbrt(24 * std::sqrt(std::numbers::pi) / count) * deviation;
  if (count <= 2 || deviation == 0) return 0;
  const auto skew = mean(pow((values - mean(values)) / deviation, 3)).item<double>();
  const double skew_error = std::sqrt(6 * (count - 2) / ((count + 1) * (count + 3)));
  return span / (1 + std::log2(count) + std::log2(1 + std::abs(skew) / skew_error));
}

Scalar count_by_rule(const Array& array, const std::string& rule, const HistogramOptions& options,
                     BinRange range) {
  choice_of(rule, {"auto", "fd", "doane", "rice", "scott", "sqrt", "sturges"}, "histogram: `bins`");
  if (options.weights) fail("histogram: the rule '{}' takes no weights; give a number of bins", rule);
  Array values = flat(array).astype(DType::Kind::real);
  if (options.range) values = values(values >= range.first && values <= range.second);
  const double width = values.size() > 0 ? width_by_rule(values, lowercase(rule)) : 0;
  if (width == 0) return 1;
  return std::ceil((range.second - range.first) / (is_inexact(array.dtype()) ? width : std::max(width, 1.0)));
}

Array equal_edges(const Scalar& count, BinRange range, const ArrayOptions& options) {
  std::int64_t bins = 0;
  if (!encode(count, int64, &bins) || bins < 1 || bins > max_bins)
    fail("histogram: `bins` must be a count from 1 to {}, or the edges, not {}", max_bins,
         scalar_text(count));
  const auto [low, high] = range;
  HostArray edges(float64, {bins + 1});
  const std::span<double> values = edges.values<double>();
  const double step = (high - low) / static_cast<double>(bins);
  if (!std::isfinite(step)) fail("histogram: the range from {} to {} is too wide for float64", low, high);
  for (std::int64_t at = 0; at < bins; ++at) values[at] = static_cast<double>(at) * step + low;
  values[bins] = high;
  return load(edges, options);
}

}  // namespace

Array histogram_bin_edges(const Array& a, const HistogramOptions& options) {
  require_numbers(a, "histogram", false);
  const auto* bins = std::get_if<Operand>(&options.bins);
  const Array* given = bins != nullptr ? bins->array() : nullptr;
  std::vector<Array> arrays{a};
  if (given != nullptr) arrays.push_back(*given);
  if (options.weights) arrays.push_back(*options.weights);
  Context& context = settled_home(arrays, "histogram");
  const DType type = working_type_of(inexact_type(a.dtype(), context));
  if (given != nullptr && given->ndim() > 0) {
    require_numbers(*given, "histogram", false);
    if (given->ndim() > 1 || given->size() < 2 || given->size() > max_bins ||
        !all(given->slice(Slice{1}) >= given->slice(Slice{0, -1})).item<bool>()) {
      fail("histogram: the edges, of shape {}, must be a row of at least two that rise",
           shape_text(given->shape()));
    }
    return copied(*given);
  }
  const BinRange range = range_of_bins(a, options.range, type);
  const ArrayOptions made{type, context.device()};
  if (bins == nullptr)
    return equal_edges(count_by_rule(a, std::get<std::string>(options.bins), options, range), range, made);
  return equal_edges(given != nullptr ? given->item() : *bins->scalar(), range, made);
}

}  // namespace kernlink
