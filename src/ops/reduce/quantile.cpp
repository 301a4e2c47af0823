#include <cmath>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "kernlink/statistics.hpp"
#include "ops/arrange/selection.hpp"

namespace kernlink {
namespace {

/// Where each quantile lies in a sorted row: `fraction` of the way from `below` to `above`.
struct Between {
  Between(const std::vector<double>& quantiles, std::int64_t length, QuantileMethod method,
          std::string_view name) {
    for (const double q : quantiles) {
      if (!(q >= 0 && q <= 1)) fail("{}: `q` must be from 0 to 1, not {}", name, q);
      double at = q * static_cast<double>(length - 1);
      if (method == QuantileMethod::lower) at = std::floor(at);
      if (method == QuantileMethod::higher) at = std::ceil(at);
      if (method == QuantileMethod::nearest) at = std::nearbyint(at);
      if (method == QuantileMethod::midpoint) at = (std::floor(at) + std::ceil(at)) / 2;
      below.push_back(static_cast<std::int64_t>(at));
      above.push_back(static_cast<std::int64_t>(std::ceil(at)));
      fraction.push_back(at - std::floor(at));
    }
  }

  Shape below, above;
  std::vector<double> fraction;
};

Array quantiles_of(const Array& array, const Operand& q, const QuantileOptions& options,
                   std::string_view name) {
  require_numbers(array, name, false);
  Context& context = settled_home(array, name);
  const std::vector<int> axes = resolve_axes(options.axis, array.shape(), name);
  const std::int64_t length = extent_of(array.shape(), axes);
  if (length == 0)
    fail("{0}: the array, of shape {1}, is empty, and there is no {0} of nothing", name,
         shape_text(array.shape()));
  double one = 0;
  if (q.scalar() != nullptr && !encode(*q.scalar(), float64, &one))
    fail("{}: `q` must be real, not {}", name, scalar_text(*q.scalar()));
  const Between between(q.array() != nullptr ? q.array()->get<double>() : std::vector{one}, length,
                        options.method, name);

  // Each column of this is sorted, and each quantile picks a row.
  const Array sorted = transpose(sort(moved_last(array, axes).reshape({array.size() / length, length})));
  const Shape column{std::ssize(between.below), 1};
  const auto rows_at = [&](const Shape& positions) {
    return along_axis(sorted, load({positions, column}), 0, name).read();
  };
  Array result = rows_at(between.below);
  if (options.method == QuantileMethod::linear || options.method == QuantileMethod::midpoint) {
    const DType type = inexact_type(array.dtype(), context), working = working_type_of(type);
    const Array low = result.astype(working), high = rows_at(between.above).astype(working);
    const Array part = load({between.fraction, column}, {working});
    result = map("a == b ? a : isinf(b - a) ? a * (1 - t) + b * t : t < 0.5 ? a + (b - a) * t : b - (b - a) "
                 "* (1 - t)",
                 {{"a", low}, {"b", high}, {"t", part}})
                 .astype(type);
  }
  if (const Array last = part_along(sorted, 0, -1); array.dtype().is_floating())
    result = where(isnan(last), last, result);
  Shape shape = q.array() != nullptr ? q.array()->shape() : Shape{};
  for (const std::int64_t extent : reduced_shape(array.shape(), axes, options.keepdims))
    shape.push_back(extent);
  evaluate(result);
  return result.reshape(shape);
}

}  // namespace

Array quantile(const Array& array, const Operand& q, const QuantileOptions& options) {
  return quantiles_of(array, q, options, "quantile");
}

Array median(const Array& array, const ReduceOptions& options) {
  return quantiles_of(array, 0.5, {options.axis, options.keepdims}, "median");
}

}  // namespace kernlink
