#include "ops/arrange/selection.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/builtin.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/bins.hpp"
#include "ops/reduce/exact_sums.hpp"
#include "ops/reduce/in_pieces.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink {
namespace {

/// The count of each bin, or with `each` the bin of each element. With no `edges` an element is its own bin.
Array binned(const Array& array, std::int64_t bins, const Array& edges, bool each, std::string_view name) {
  Context& context = settled_home(array, name);
  if (array.size() == 0) return zeros({each ? 0 : bins}, {each ? uint32 : int64, context.device()});
  const bool has_edges = !View::is_empty_handle(edges);
  const std::int64_t group = context.work_shape().group, units = context.info().compute_units;
  const std::int64_t room = bins <= 1024 || group == 1 ? 1024 : 6144;
  const std::int64_t least = group == 1 ? 65536 : 32 * group;
  struct {
    std::int64_t count, span, bins;
  } arguments{array.size(), least * std::clamp<std::int64_t>(array.size() / (least * units * 8), 1, 1024),
              bins};
  // A CPU's atomics take several times as long as plain additions, so each core counts in a table of its own,
  // unless there are too few elements beside the bins to give a quarter of the cores one.
  const std::int64_t affordable = std::clamp<std::int64_t>(array.size() / (2 * bins), 1, units);
  const bool has_tables = !each && bins > room && group == 1 && 4 * affordable >= units;
  const std::int64_t tables = has_tables ? affordable : 1;
  if (has_tables) arguments.span = divided_up(array.size(), tables);
  Array out = each ? View::fresh(uint32, {array.size()}, &context)
                   : zeros({tables * bins}, {int64, context.device()});
  const DType type = has_edges ? edges.dtype() : int32;
  Builtin(context, name, "ops/reduce/count.kl", static_cast<int>(group))
      .input(array, type, vector_for(context, array, type, 4))
      .define("HAS_EDGES", has_edges)
      .define("Guess", has_edges && edges.dtype() == float64 ? float64 : float32)
      .define("WRITES_BINS", each)
      .define("Written", each ? uint32 : uint64)
      .define("OWN_TABLE", has_tables)
      .define("OWN_BINS", !each && bins <= room ? room : 0)
      .launch(divided_up(arguments.count, arguments.span),
              {{out, each ? Access::overwrite : Access::write}, {edges}}, arguments);
  if (tables == 1) return out;
  Array counts = sum(out.reshape({tables, bins}), {0});
  evaluate(counts);
  return counts;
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

/// A CPU adds weights in order. A GPU adds them exactly if it can, and otherwise sorts them by bin.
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
  // With no edges, the values are known to be bins.
  const Array each = View::is_empty_handle(edges) ? flat(array) : binned(array, bins, edges, true, name);
  if (context.work_shape().group == 1) {
    const Array sums = zeros({bins + 1}, {type, context.device()});
    scatter_into(View::of(sums, name).storage, each, flat(*weights).astype(type), {&operators::add, true},
                 name);
    return copied(sums.slice(Slice{0, bins}));
  }
  if (auto sums = with_exact_sums(zeros({bins}, {type, context.device()}), each, flat(*weights), name))
    return *std::move(sums);
  const Array ordered = picked(weights->reshape({-1}), order_of(each, bins + 1, name), name);
  return segment_sums(bounds_of(part_along(binned(each, bins + 1, {}, false, name), 0, Slice{0, bins})),
                      as_type(ordered, type), name);
}

/// The bin of each coordinate, counted from 1. Those outside the edges have 0, and one more than the last
/// bin.
Array padded_bins(const Array& coordinates, const Array& edges) {
  return searchsorted(edges, coordinates, {Side::right}) - (coordinates == edges(-1));
}

GridHistogram grid_histogram(const std::vector<Array>& coordinates, const GridHistogramOptions& options,
                             std::string_view name) {
  const std::size_t rank = coordinates.size();
  if ((options.bins.size() != 1 && options.bins.size() != rank) ||
      (!options.range.empty() && options.range.size() != rank))
    fail("{}: `bins` and `range` need an entry for each of {} dimensions", name, rank);
  GridHistogram result;
  Shape padded;
  Array cells = zeros({}, {int64});
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const HistogramOptions along{options.bins[axis % options.bins.size()],
                                 options.range.empty() ? std::nullopt : options.range[axis]};
    const Array& edges = result.edges.emplace_back(histogram_bin_edges(coordinates[axis], along));
    padded.push_back(edges.size() + 1);
    cells = cells * padded.back() + padded_bins(coordinates[axis], edges);
  }
  const std::int64_t count = checked_size(padded, int64);
  if (count > max_bins) fail("{}: {} bins are more than the limit of {}", name, count, max_bins);
  const Array all = counted(cells, count, {}, options.weights, name).reshape(padded);
  result.counts = as_inexact(copied(all.slice(std::vector<Index>(rank, Slice{1, -1}))));
  if (!options.density) return result;
  result.counts = result.counts / sum(result.counts);
  for (int axis = 0; axis < result.counts.ndim(); ++axis)
    result.counts = result.counts / laid_along(diff(result.edges[axis]), axis, result.counts.ndim());
  return result;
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
  const Array bin_edges = histogram_bin_edges(array, options);
  // Floats would round large integers, such as times in nanoseconds.
  const DType exact = result_type(array.dtype(), bin_edges.dtype());
  const DType rounded = result_type(working_type_of(as_inexact(array).dtype()), exact);
  const Array edges = as_type(bin_edges, exact.is_integer() ? exact : supported_beside(array, rounded));
  Array counts = counted(array, edges.size() - 1, edges, options.weights, "histogram");
  if (options.density) {
    const Array wide = edges.dtype().is_integer() ? edges.astype(uint64) : edges;
    counts = counts / (wide.slice(Slice{1}) - wide.slice(Slice{0, -1})) / sum(counts);
  }
  return {counts, bin_edges};
}

GridHistogram histogramdd(const Array& sample, const GridHistogramOptions& options) {
  if (sample.ndim() > 2 || (sample.ndim() == 2 && sample.shape()[1] == 0))
    fail("histogramdd: shape {} does not have a row of coordinates for each point",
         shape_text(sample.shape()));
  return grid_histogram(sample.ndim() == 2 ? unstack(sample, 1) : std::vector{flat(sample)}, options,
                        "histogramdd");
}

PlaneHistogram histogram2d(const Array& x, const Array& y, const GridHistogramOptions& options) {
  require_row(x, "x", "histogram2d");
  if (x.shape() != y.shape())
    fail("histogram2d: shapes {} and {} differ", shape_text(x.shape()), shape_text(y.shape()));
  GridHistogramOptions plane = options;
  if (options.bins.size() > 2) {
    std::vector<Array> edges;
    std::ranges::transform(options.bins, std::back_inserter(edges), as_array);
    plane.bins = {stack(edges)};
  }
  const DType type = supported_beside(x, result_type(x.dtype(), y.dtype()));
  const auto [counts, edges] = grid_histogram({as_type(x, type), as_type(y, type)}, plane, "histogram2d");
  return {counts, edges[0], edges[1]};
}

}  // namespace kernlink
