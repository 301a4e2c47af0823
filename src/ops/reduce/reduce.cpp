#include "ops/reduce/reduce.hpp"

#include <cmath>

#include "base/convert.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/along_axes.hpp"
#include "ops/reduce/products.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink {
namespace {

/// As in NumPy, the first and the last axis of an array that has none stand for all of it.
std::vector<int> reduced_axes(const Axes& axes, const Shape& shape, std::string_view name) {
  if (shape.empty() && (axes.list == std::vector{0} || axes.list == std::vector{-1})) return {};
  return resolve_axes(axes, shape, name);
}

/// The result is in `type`'s working type.
Array reduced(const Array& array, const ReduceOptions& options, DType type, const Reduction& reduction) {
  const View& view = View::of(array, reduction.name);
  const std::vector<int> axes = reduced_axes(options.axis, view.shape, reduction.name);
  if (reduction.combine.code_for(type).empty())
    fail("{} does not take {}, which has no order", reduction.name, view.dtype.name());
  if (view.size == 0) {
    const bool has_identity = std::isfinite(reduction.identity);
    if (!has_identity && !options.initial && extent_of(view.shape, axes) == 0) {
      fail("{0}: the array, of shape {1}, is empty, and there is no {0} of nothing", reduction.name,
           shape_text(view.shape));
    }
    const DType result = reduction.finds ? int64.vector(type.width()) : working_type_of(type);
    return full(reduced_shape(view.shape, axes, options.keepdims),
                nearest(reduction.identity, result.component()), beside(array, result));
  }
  const Array result = reduce_along(array, axes, working_type_of(type), reduction);
  return options.keepdims && !axes.empty() ? expand_dims(result, axes) : result;
}

/// Whether `value` is among the first few of a large mask. Only a CPU looks, and only at what is stored.
bool starts_with_some(const Array& mask, bool value) {
  const View& view = View::of(mask, {});
  if (view.dtype != bool_ || view.size < 1 << 17 || !view.contiguous || view.storage->pending()) return false;
  if (view.home() == nullptr || view.home()->info().gpu) return false;
  const auto first = flat(mask).slice(Slice{0, 256}).get<std::uint8_t>();
  return std::ranges::find(first, value) != first.end();
}

Array tested(const Array& array, const ReduceOptions& options, const Reduction& reduction) {
  require_numbers(array, reduction.name);
  const bool decisive = reduction.identity == 0;
  const bool is_plain = !options.axis.list && !options.keepdims && !options.where && !options.initial;
  if (is_plain && starts_with_some(array, decisive)) return full({}, decisive, beside(array, bool_));
  return reduced_by(array, options, bool_, reduction);
}

Array found(const Array& array, const ReduceOptions& options, const Reduction& reduction) {
  require_every_element(options, reduction.name);
  return reduced(array, options, View::of(array, reduction.name).dtype, reduction);
}

ReduceOptions without_type(const SumOptions& options) {
  return {options.axis, options.keepdims, options.initial, options.where};
}

Array running_with_start(Array (*scan)(const Array&, const ScanOptions&), int start, const Array& array,
                         const CumulativeOptions& options, std::string_view name) {
  if (!options.axis && array.ndim() > 1)
    fail("{}: shape {} needs an `axis`", name, shape_text(array.shape()));
  Array running = scan(atleast_1d(array), {options.axis, options.dtype});
  if (!options.include_initial) return running;
  const int axis = resolve_axis(options.axis.value_or(0), running.shape(), name);
  return concat({full(with_extent(running.shape(), axis, 1), start, {running.dtype()}), running}, {axis});
}

}  // namespace

Array mask_over(const Array& array, const Array& mask, std::string_view operation) {
  if (mask.dtype() != bool_) fail("{}: `where` must be of bool, not {}", operation, mask.dtype().name());
  return broadcast_to(mask, array.shape());
}

void require_every_element(const ReduceOptions& options, std::string_view operation) {
  if (options.initial || options.where) fail("{} takes neither `initial` nor `where`", operation);
}

Array reduced_by(const Array& array, const ReduceOptions& options, DType type, const Reduction& reduction) {
  Array terms = array;
  if (options.where) {
    if (!std::isfinite(reduction.identity) && !options.initial)
      fail("{}: `where` needs `initial`", reduction.name);
    terms = where(mask_over(array, *options.where, reduction.name), as_type(array, type),
                  nearest(reduction.identity, type.component()));
  }
  Array result = as_type(reduced(terms, options, type, reduction), type);
  if (!options.initial) return result;
  return detail::call(reduction.combine.name,
                      std::array<Operand, 2>{as_assigned(*options.initial, type), result});
}

Array sum(const Array& array, const SumOptions& options) {
  return reduced_by(array, without_type(options), total_type(array, options.dtype, "sum"),
                    {"sum", operators::add, 0});
}

Array prod(const Array& array, const SumOptions& options) {
  const DType type = total_type(array, options.dtype, "prod");
  if (Operator::category(type) < 2 || array.size() == 0)
    return reduced_by(array, without_type(options), type, {"prod", operators::multiply, 1});
  const std::vector<int> axes = reduced_axes(options.axis, array.shape(), "prod");
  const Array counted = options.where ? where(mask_over(array, *options.where, "prod"), array, true) : array;
  const Array result = products_of(
      counted, type, extent_of(array.shape(), axes), [&](const Array& factors, const Operator& multiply) {
        return reduced(factors, {axes, options.keepdims}, factors.dtype(), {"prod", multiply, 1});
      });
  return options.initial ? result * as_assigned(*options.initial, type) : result;
}

Array mean(const Array& array, const SumOptions& options) {
  if (options.initial) fail("mean takes no `initial`");
  const DType type = options.dtype ? total_type(array, options.dtype, "mean")
                                   : inexact_type(View::of(array, "mean").dtype, settled_home(array, "mean"));
  const Array total =
      reduced_by(array, without_type(options), working_type_of(type), {"mean", operators::add, 0});
  if (options.where) {
    const Array count = sum(mask_over(array, *options.where, "mean"), {options.axis, options.keepdims});
    return as_type(total / count.astype(real_type_of(as_inexact(total).dtype()).component()), type);
  }
  const std::int64_t count = extent_of(array.shape(), resolve_axes(options.axis, array.shape(), "mean"));
  return as_type(total / static_cast<double>(count), type);
}

Array min(const Array& array, const ReduceOptions& options) {
  return reduced_by(array, options, array.dtype(), {"min", operators::minimum, INFINITY});
}

Array max(const Array& array, const ReduceOptions& options) {
  return reduced_by(array, options, array.dtype(), {"max", operators::maximum, -INFINITY});
}

Array ptp(const Array& a, const ReduceOptions& options) {
  require_every_element(options, "ptp");
  return max(a, options) - min(a, options);
}

Array argmin(const Array& array, const ReduceOptions& options) {
  return found(array, options, {"argmin", operators::minimum, INFINITY, true});
}

Array argmax(const Array& array, const ReduceOptions& options) {
  return found(array, options, {"argmax", operators::maximum, -INFINITY, true});
}

Array any(const Array& array, const ReduceOptions& options) {
  return tested(array, options, {"any", operators::logical_or, 0});
}

Array all(const Array& array, const ReduceOptions& options) {
  return tested(array, options, {"all", operators::logical_and, 1});
}

Array count_nonzero(const Array& a, const ReduceOptions& options) {
  return sum(as_type(a, bool_), {options.axis, options.keepdims, int64, options.initial, options.where});
}

Array cumulative_sum(const Array& x, const CumulativeOptions& options) {
  return running_with_start(cumsum, 0, x, options, "cumulative_sum");
}

Array cumulative_prod(const Array& x, const CumulativeOptions& options) {
  return running_with_start(cumprod, 1, x, options, "cumulative_prod");
}

}  // namespace kernlink
