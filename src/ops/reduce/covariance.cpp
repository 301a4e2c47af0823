// Weighted means, covariances and correlations.
#include "ops/reduce/covariance.hpp"

#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// Weights that have only the axes that are reduced, laid along those.
Array weights_over(const Array& array, const Array& weights, const Axes& axes) {
  if (weights.shape() == array.shape()) return weights;
  const std::vector<int> ascending = resolve_axes(axes, array.shape(), "average");
  Shape wanted, laid(array.ndim(), 1);
  std::vector<int> order(ascending.size());
  for (const int given : axes.list.value_or(std::vector<int>())) {
    const int axis = resolve_axis(given, array.shape(), "average");
    order[std::ranges::find(ascending, axis) - ascending.begin()] = static_cast<int>(wanted.size());
    wanted.push_back(laid[axis] = array.shape()[axis]);
  }
  if (!axes.list || weights.shape() != wanted) {
    fail("average: weights of shape {} fit neither shape {} nor its `axis`", shape_text(weights.shape()),
         shape_text(array.shape()));
  }
  return transpose(weights, order).reshape(laid);
}

/// A row for each variable.
Array variables_of(const Array& array, bool rowvar) {
  if (array.ndim() > 2) fail("cov: shape {} has more than two axes", shape_text(array.shape()));
  return rowvar || array.ndim() < 2 ? atleast_2d(array) : transpose(array);
}

Array checked_weights(const Array& weights, std::int64_t count, std::string_view name) {
  if (weights.shape() != Shape{count})
    fail("cov: `{}` has shape {}, but there are {} observations", name, shape_text(weights.shape()), count);
  if (any(weights < 0).item<bool>()) fail("cov: `{}` must not be negative", name);
  return as_inexact(weights);
}

}  // namespace

std::pair<Array, Array> average_and_weight(const Array& array, const AverageOptions& options) {
  if (!options.weights) {
    const Array plain_mean = mean(array, {options.axis, options.keepdims});
    const std::int64_t count = extent_of(array.shape(), resolve_axes(options.axis, array.shape(), "average"));
    return {plain_mean, full_like(plain_mean, full({}, count))};
  }
  const Array weights = weights_over(array, *options.weights, options.axis);
  const DType type = supported_beside(array, result_type(as_inexact(array).dtype(), weights.dtype()));
  const Array total = sum(weights, {options.axis, options.keepdims, type});
  const Array result =
      sum(as_type(array, type) * as_type(weights, type), {options.axis, options.keepdims}) / total;
  evaluate(total, result);
  if (!all(total).item<bool>()) fail("average: the weights sum to zero");
  return {result, full_like(result, total)};
}

Array average(const Array& a, const AverageOptions& options) { return average_and_weight(a, options).first; }

Array cov(const Array& m, const CovarianceOptions& options) {
  Array x = variables_of(m, options.rowvar);
  if (options.y) x = concat({x, variables_of(*options.y, options.rowvar)});
  x = as_type(x, options.dtype.value_or(supported_beside(x, result_type(x.dtype(), float64))));
  const std::int64_t count = x.shape()[1];
  const std::int64_t ddof = options.ddof.value_or(options.bias ? 0 : 1);
  std::optional<Array> weights;
  if (options.fweights) {
    weights = checked_weights(*options.fweights, count, "fweights");
    if (any(*weights != round(*weights)).item<bool>()) fail("cov: `fweights` must be whole numbers");
  }
  if (options.aweights) {
    const Array importance = checked_weights(*options.aweights, count, "aweights");
    weights = weights ? *weights * importance : importance;
  }
  const Array centred = x - average(x, {1, weights, true});
  Array freedom = full({}, count - ddof);
  if (weights) {
    const Array total = sum(*weights);
    freedom = total - ddof * (options.aweights ? sum(*weights * *options.aweights) / total : full({}, 1));
  }
  const Array products = matmul(centred, transpose(conjugated(weights ? centred * *weights : centred)));
  return squeeze(as_type(products / maximum(freedom, 0).astype(real_type_of(products.dtype())), x.dtype()));
}

Array corrcoef(const Array& x, const CovarianceOptions& options) {
  const Array covariance = cov(x, options);
  if (covariance.ndim() == 0) return divide(covariance, covariance);
  const Array deviations = sqrt(real(diagonal(covariance)));
  Array result = covariance / expand_dims(deviations, {1}) / deviations;
  // Rounding may take a part just past 1.
  const Array parts = result.dtype().is_complex() ? result.components() : result;
  parts.assign(clip(parts, -1, 1));
  return result;
}

}  // namespace kernlink
