#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "kernlink/reduce.hpp"

// Counts, quantiles and correlations, as NumPy has them. Sums of weights are the same from run to run.
#pragma GCC visibility push(default)
namespace kernlink {

struct BincountOptions {
  std::optional<Array> weights = {};
  std::int64_t minlength = 0;
};
/// How often each of 0, 1, 2... occurs in an array of any shape, or the sum of its weights.
Array bincount(const Array& a, const BincountOptions& options = {});

/// The least and the greatest value that bins span.
using BinRange = std::pair<double, double>;
/// @python bins, range, density, weights
struct HistogramOptions {
  /// How many equal bins, their rising edges, or a rule for their width: "auto", "fd", "doane", "rice",
  /// "scott", "sqrt" or "sturges".
  std::variant<Operand, std::string> bins = 10;
  /// What equal bins span. By default the least and greatest elements, which must then be finite.
  std::optional<BinRange> range = {};
  std::optional<Array> weights = {};
  /// Whether the counts are scaled so that their integral is 1.
  bool density = false;
};
struct Histogram {
  Array counts;
  Array edges;
};
/// The counts and the edges of bins. A bin holds its lower edge, and the last its upper one too. NaN and what
/// lies outside are not counted.
Histogram histogram(const Array& a, const HistogramOptions& options = {});
/// The edges that `histogram` would use.
/// @without density
Array histogram_bin_edges(const Array& a, const HistogramOptions& options = {});

struct GridHistogramOptions {
  /// For each axis, or once for all: how many equal bins, or their edges.
  std::vector<Operand> bins = {10};
  /// What equal bins span along each axis.
  std::vector<std::optional<BinRange>> range = {};
  bool density = false;
  std::optional<Array> weights = {};
};
struct GridHistogram {
  Array counts;
  std::vector<Array> edges;
};
/// A histogram of points in several dimensions, each of which is a row of `sample`.
GridHistogram histogramdd(const Array& sample, const GridHistogramOptions& options = {});
struct PlaneHistogram {
  Array counts;
  Array xedges;
  Array yedges;
};
/// A histogram of the points `(x, y)`. More than two `bins` are the edges along both axes.
PlaneHistogram histogram2d(const Array& x, const Array& y, const GridHistogramOptions& options = {});

/// What a quantile between two elements is. The last eight are Hyndman and Fan's other definitions.
enum class QuantileMethod {
  linear,
  lower,
  higher,
  nearest,
  midpoint,
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased
};
/// @python axis, out, overwrite_input, method, keepdims
struct QuantileOptions {
  Axes axis = {};
  bool keepdims = false;
  QuantileMethod method = QuantileMethod::linear;
};
/// The values that shares `q` of the elements lie below, from 0 to 1. The axes of `q` come first in the
/// result. It is NaN where any element is.
Array quantile(const Array& a, const Operand& q, const QuantileOptions& options = {});
/// `quantile`, with `q` from 0 to 100.
Array percentile(const Array& a, const Operand& q, const QuantileOptions& options = {});
/// The middle element, or the mean of the middle two.
/// @python a, axis, out, overwrite_input, keepdims @without initial where
Array median(const Array& a, const ReduceOptions& options = {});

struct AverageOptions {
  Axes axis = {};
  /// They have the shape of `a`, or of its axes that are reduced.
  std::optional<Array> weights = {};
  bool keepdims = false;
};
/// The weighted mean. With weights it waits for the device, since their sum must not be zero.
Array average(const Array& a, const AverageOptions& options = {});

struct CovarianceOptions {
  /// More variables.
  std::optional<Array> y = {};
  /// Whether a variable is a row, rather than a column.
  bool rowvar = true;
  /// Whether the default `ddof` is 0, rather than 1.
  bool bias = false;
  std::optional<std::int64_t> ddof = {};
  /// How often each observation occurs.
  std::optional<Array> fweights = {};
  /// How much each observation counts.
  std::optional<Array> aweights = {};
  std::optional<DType> dtype = {};
};
/// The covariance of each pair of variables.
Array cov(const Array& m, const CovarianceOptions& options = {});
/// Pearson's correlation of each pair of variables.
/// @without bias ddof fweights aweights
Array corrcoef(const Array& x, const CovarianceOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
