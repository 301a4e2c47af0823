#include <cmath>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "kernlink/statistics.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/builtin.hpp"
#include "ops/reduce/in_pieces.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink {
namespace {

constexpr std::int64_t max_bins = INT32_MAX - 1;

/// The count of each bin, or with `each` the bin of each element. With no `edges` an element is its own bin.
Array binned(const Array& array, std::int64_t bins, const Array& edges, bool each, std::string_view name) {
  Context& context = settled_home(array, name);
  const Array out =
      each ? View::fresh(uint32, {array.size()}, &context) : zeros({bins}, {int64, context.device()});
  if (array.size() == 0) return out;
  const bool has_edges = !View::is_empty_handle(edges);
  const std::int64_t group = context.work_shape().group, units = context.info().compute_units;
  const std::int64_t room = bins <= 1024 ? 1024 : group == 1 ? 65537 : 6144;
  const std::int64_t least = group == 1 ? 65536 : 32 * group;
  struct {
    std::int64_t count, span, bins;
  } const arguments{array.size(),
                    least * std::clamp<std::int64_t>(array.size() / (least * units * 8), 1, 1024), bins};
  const DType type = has_edges ? edges.dtype() : int32;
  Builtin(context, name, "ops/reduce/count.kl", static_cast<int>(group))
      .input(array, type, vector_for(context, array, type, 4))
      .define("HAS_EDGES", has_edges)
      .define("Guess", has_edges && edges.dtype() == float64 ? float64 : float32)
      .define("WRITES_BINS", each)
      .define("OWN_BINS", !each && bins <= room ? room : 0)
      .launch(divided_up(arguments.count, arguments.span),
              {{out, each ? Access::overwrite : Access::write}, {edges}}, arguments);
  return out;
}

Array counts_in(const Array& array, std::int64_t bins, const Array& edges, std::string_view name) {
  return Pieces::choose(
      array.size() > 0 && needs_pieces(array, name), [&] { return binned(array, bins, edges, false, name); },
      [&] {
        Array counts = zeros({bins}, {int64, array.device()});
        const auto add = [&](const Array& piece, const Box&) {
          counts += binned(piece, bins, edges, false, name);
          return std::vector<Array>();
        };
        totals_of_pieces(array, resolve_axes(Axes(), array.shape(), name), array.dtype(), {}, false, name,
                         add);
        return counts;
      });
}

/// Atomic additions of floats would come in another order each time, so the weights are sorted by bin.
Array counted(const Array& array, std::int64_t bins, const Array& edges, const std::optional<Array>& weights,
              std::string_view name) {
  if (!weights) return counts_in(array, bins, edges, name);
  require_numbers(*weights, name);
  Context& context = settled_home(std::array{array, *weights}, name);
  if (weights->shape() != array.shape()) {
    fail("{}: the weights have shape {}, but the array has shape {}", name, shape_text(weights->shape()),
         shape_text(array.shape()));
  }
  const DType type = supported_type(result_type(weights->dtype(), float64), &context);
  if (array.size() == 0) return zeros({bins}, {type, context.device()});
  const Array each = binned(array, bins, edges, true, name);
  const Array ordered = picked(weights->reshape({-1}), order_of(each, bins + 1, name), name);
  return segment_sums(bounds_of(part_along(binned(each, bins + 1, {}, false, name), 0, Slice{0, bins})),
                      as_type(ordered, type), name);
}

Array equal_edges(const Array& array, std::int64_t bins, const HistogramOptions& options, DType type) {
  auto [low, high] = options.range      ? *options.range
                     : array.size() > 0 ? std::pair(min(array).astype(type).item<double>(),
                                                    max(array).astype(type).item<double>())
                                        : std::pair(0.0, 1.0);
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    fail("histogram: {} from {} to {}; give a `range` that is finite and rises",
         options.range ? "the range is" : "the values run", low, high);
  }
  if (low == high) low -= 0.5, high += 0.5;
  HostArray edges(float64, {bins + 1});
  const std::span<double> values = edges.values<double>();
  const double step = (high - low) / static_cast<double>(bins);
  if (!std::isfinite(step)) fail("histogram: the range from {} to {} is too wide for float64", low, high);
  for (std::int64_t at = 0; at <= bins; ++at)
    values[at] = at < bins ? static_cast<double>(at) * step + low : high;
  return load(edges, {type, array.device()});
}

}  // namespace

Array bincount(const Array& array, const BincountOptions& options) {
  require_numbers(array, "bincount", false);
  if (array.dtype().is_floating() && array.size() > 0)
    fail("bincount takes integers, not {}; use histogram", array.dtype().name());
  if (options.minlength < 0 || options.minlength > max_bins)
    fail("bincount: `minlength` must be from 0 to {}, not {}", max_bins, options.minlength);
  if (options.weights) settled_home(std::array{array, *options.weights}, "bincount");
  std::int64_t bins = options.minlength;
  if (array.size() > 0) {
    // A negative value becomes a huge one, so one pass finds both faults.
    const auto highest = max(array.astype(uint64)).item<std::uint64_t>();
    if (highest >= max_bins) {
      fail("bincount: the values must be from 0 to {}, but one is {}", max_bins - 1,
           array.dtype().is_signed_integer() ? std::to_string(static_cast<std::int64_t>(highest))
                                             : std::to_string(highest));
    }
    bins = std::max(bins, static_cast<std::int64_t>(highest) + 1);
  }
  return counted(array, bins, {}, options.weights, "bincount");
}

Array counts_of(const Array& array, std::int64_t bins, std::string_view operation) {
  return counts_in(array, bins, {}, operation);
}

Histogram histogram(const Array& array, const HistogramOptions& options) {
  require_numbers(array, "histogram", false);
  const Array* given = options.bins.array();
  std::vector<Array> arrays{array};
  if (given != nullptr) arrays.push_back(*given);
  if (options.weights) arrays.push_back(*options.weights);
  Context& context = settled_home(arrays, "histogram");
  DType type = working_type_of(inexact_type(array.dtype(), context));
  Array edges;
  if (given != nullptr && given->ndim() > 0) {
    require_numbers(*given, "histogram", false);
    if (given->ndim() > 1 || given->size() < 2 || given->size() > max_bins ||
        !all(given->slice(Slice{1}) >= given->slice(Slice{0, -1})).item<bool>()) {
      fail("histogram: the edges, of shape {}, must be a row of at least two that rise",
           shape_text(given->shape()));
    }
    // Floats would round large integers, such as times in nanoseconds.
    const DType exact = result_type(array.dtype(), given->dtype());
    edges = given->astype(exact.is_integer() ? exact : supported_type(result_type(type, exact), &context));
  } else {
    const Scalar number = given != nullptr ? given->item() : *options.bins.scalar();
    std::int64_t bins = 0;
    if (!encode(number, int64, &bins) || bins < 1 || bins > max_bins)
      fail("histogram: `bins` must be a count from 1 to {}, or the edges, not {}", max_bins,
           scalar_text(number));
    edges = equal_edges(array, bins, options, type);
  }
  Array counts = counted(array, edges.size() - 1, edges, options.weights, "histogram");
  if (options.density) {
    const Array wide = edges.dtype().is_integer() ? edges.astype(uint64) : edges;
    counts = counts / (wide.slice(Slice{1}) - wide.slice(Slice{0, -1})) / sum(counts);
  }
  return {counts, edges};
}

}  // namespace kernlink
