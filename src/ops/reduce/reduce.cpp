#include "kernlink/reduce.hpp"

#include <cmath>

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/reduce/along_axes.hpp"
#include "ops/reduce/products.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink {
namespace {

/// The result is in `type`'s working type.
Array reduced(const Array& array, const ReduceOptions& options, DType type, const Reduction& reduction) {
  const View& view = View::of(array, reduction.name);
  const std::vector<int> axes = resolve_axes(options.axis, view.shape, reduction.name);
  if (reduction.combine.code_for(type).empty())
    fail("{} does not take {}, which has no order", reduction.name, view.dtype.name());
  if (view.size == 0) {
    if (std::isinf(reduction.identity) && extent_of(view.shape, axes) == 0) {
      fail("{0}: the array, of shape {1}, is empty, and there is no {0} of nothing", reduction.name,
           shape_text(view.shape));
    }
    return full(reduced_shape(view.shape, axes, options.keepdims),
                std::isinf(reduction.identity) ? 0 : reduction.identity,
                {.dtype = reduction.finds ? int64.vector(type.width()) : working_type_of(type),
                 .device = view.home() != nullptr ? std::optional(array.device()) : std::nullopt});
  }
  const Array result = reduce_along(array, axes, working_type_of(type), reduction);
  return options.keepdims && !axes.empty() ? expand_dims(result, axes) : result;
}

Array totalled(const Array& array, const SumOptions& options, const Reduction& reduction) {
  const DType type = total_type(array, options.dtype, reduction.name);
  return as_type(reduced(array, {options.axis, options.keepdims}, type, reduction), type);
}

Array extreme(const Array& array, const ReduceOptions& options, const Reduction& reduction) {
  const DType type = View::of(array, reduction.name).dtype;
  const Array result = reduced(array, options, type, reduction);
  return reduction.finds ? result : as_type(result, type);
}

Array tested(const Array& array, const ReduceOptions& options, const Reduction& reduction) {
  require_numbers(array, reduction.name);
  return reduced(array, options, bool_, reduction);
}

double count_along(const Array& array, const Axes& axes, std::string_view name) {
  return static_cast<double>(extent_of(array.shape(), resolve_axes(axes, array.shape(), name)));
}

}  // namespace

Array sum(const Array& array, const SumOptions& options) {
  return totalled(array, options, {"sum", operators::add, 0});
}

Array prod(const Array& array, const SumOptions& options) {
  const DType type = total_type(array, options.dtype, "prod");
  if (Operator::category(type) < 2 || array.size() == 0)
    return totalled(array, options, {"prod", operators::multiply, 1});
  const std::vector<int> axes = resolve_axes(options.axis, array.shape(), "prod");
  return products_of(array, type, [&](const Array& factors, const Operator& multiply) {
    return reduced(factors, {axes, options.keepdims}, factors.dtype(), {"prod", multiply, 1});
  });
}

Array mean(const Array& array, const SumOptions& options) {
  const DType type = options.dtype ? total_type(array, options.dtype, "mean")
                                   : inexact_type(View::of(array, "mean").dtype, settled_home(array, "mean"));
  const Array total = reduced(array, {options.axis, options.keepdims}, type, {"mean", operators::add, 0});
  return as_type(total / count_along(array, options.axis, "mean"), type);
}

Array min(const Array& array, const ReduceOptions& options) {
  return extreme(array, options, {"min", operators::minimum, INFINITY});
}

Array max(const Array& array, const ReduceOptions& options) {
  return extreme(array, options, {"max", operators::maximum, -INFINITY});
}

Array argmin(const Array& array, const ReduceOptions& options) {
  return extreme(array, options, {"argmin", operators::minimum, INFINITY, true});
}

Array argmax(const Array& array, const ReduceOptions& options) {
  return extreme(array, options, {"argmax", operators::maximum, -INFINITY, true});
}

Array any(const Array& array, const ReduceOptions& options) {
  return tested(array, options, {"any", operators::logical_or, 0});
}

Array all(const Array& array, const ReduceOptions& options) {
  return tested(array, options, {"all", operators::logical_and, 1});
}

}  // namespace kernlink
