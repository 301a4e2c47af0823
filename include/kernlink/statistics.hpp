#pragma once

#include <optional>
#include <utility>

#include "kernlink/reduce.hpp"

// As NumPy has them, for real numbers. Sums of weights are `real`, and the same from run to run.
#pragma GCC visibility push(default)
namespace kernlink {

struct BincountOptions {
  std::optional<Array> weights = {};
  std::int64_t minlength = 0;
};
/// How often each of 0, 1, 2... occurs in an array of any shape. Throws ArgumentError for a negative value.
Array bincount(const Array& array, const BincountOptions& options = {});

struct HistogramOptions {
  /// How many equal bins, or an array of their rising edges.
  Operand bins = 10;
  /// What equal bins span. By default the least and greatest elements, which must then be finite.
  std::optional<std::pair<double, double>> range = {};
  std::optional<Array> weights = {};
  /// Whether the counts are scaled so that their integral is 1.
  bool density = false;
};
struct Histogram {
  Array counts;
  Array edges;
};
/// A bin holds its lower edge, and the last its upper one too. NaN and what lies outside are not counted.
Histogram histogram(const Array& array, const HistogramOptions& options = {});

/// What a quantile between two elements is.
enum class QuantileMethod { linear, lower, higher, nearest, midpoint };
struct QuantileOptions {
  Axes axis = {};
  bool keepdims = false;
  QuantileMethod method = QuantileMethod::linear;
};
/// `q` is from 0 to 1, and its axes come first in the result. It is NaN where any element is.
Array quantile(const Array& array, const Operand& q, const QuantileOptions& options = {});
Array median(const Array& array, const ReduceOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
