// Quantiles, which are read from sorted lines.
#include <cmath>

#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/reduce.hpp"

namespace kernlink {
namespace {

/// Where the shares `q` lie among `count` sorted elements, counted from 0. A fraction lies between two.
Array quantile_places(const Array& q, const Array& count, QuantileMethod method) {
  const auto plotted = [&](double alpha, double beta) {
    return count * q + (alpha + q * (1 - alpha - beta)) - 1;
  };
  Array linear = (count - 1) * q;
  const Array stepped = count * q - 1;
  switch (method) {
    case QuantileMethod::linear: return linear;
    case QuantileMethod::lower: return floor(linear);
    case QuantileMethod::higher: return ceil(linear);
    case QuantileMethod::nearest: return round(linear);
    case QuantileMethod::midpoint: return (floor(linear) + ceil(linear)) / 2;
    case QuantileMethod::inverted_cdf: return ceil(stepped);
    case QuantileMethod::averaged_inverted_cdf: return (ceil(stepped) + floor(stepped) + 1) / 2;
    case QuantileMethod::closest_observation: return round(count * q) - 1;
    case QuantileMethod::interpolated_inverted_cdf: return plotted(0, 1);
    case QuantileMethod::hazen: return plotted(0.5, 0.5);
    case QuantileMethod::weibull: return plotted(0, 0);
    case QuantileMethod::median_unbiased: return plotted(1.0 / 3, 1.0 / 3);
    default: return plotted(3.0 / 8, 3.0 / 8);
  }
}

bool picks_an_element(QuantileMethod method) {
  constexpr std::array methods{QuantileMethod::lower, QuantileMethod::higher, QuantileMethod::nearest,
                               QuantileMethod::inverted_cdf, QuantileMethod::closest_observation};
  return std::ranges::count(methods, method) > 0;
}

struct QuantileCall {
  std::string_view name;
  /// The `q` that stands for all the elements.
  double whole = 1;
  bool skips_nan = false;
};

/// `q` as a column of shares from 0 to 1.
Array checked_shares(const Operand& q, const QuantileCall& call, Context& context) {
  std::vector<double> shares =
      q.array() != nullptr ? q.array()->get<double>() : std::vector{as_double(*q.scalar(), call.name)};
  for (double& share : shares) {
    if (!(share >= 0 && share <= call.whole))
      fail("{}: `q` must be from 0 to {}, not {}", call.name, call.whole, share);
    share /= call.whole;
  }
  const ArrayOptions options{DType::Kind::real, context.device()};
  return shares.size() == 1 ? full({1, 1}, shares[0], options)
                            : load({shares, {std::ssize(shares), 1}}, options);
}

Array quantiles_of(const Array& array, const Operand& q, const QuantileOptions& options,
                   const QuantileCall& call) {
  require_numbers(array, call.name, false);
  Context& context = settled_home(array, call.name);
  const std::vector<int> axes = resolve_axes(options.axis, array.shape(), call.name);
  const Array shares = checked_shares(q, call, context);
  Shape shape = q.array() != nullptr ? q.array()->shape() : Shape{};
  std::ranges::copy(reduced_shape(array.shape(), axes, options.keepdims), std::back_inserter(shape));
  DType type = picks_an_element(options.method) ? array.dtype() : inexact_type(array.dtype(), context);
  if (!picks_an_element(options.method) && q.array() != nullptr)
    type = result_type(type, inexact_type(q.array()->dtype(), context));
  const std::int64_t length = extent_of(array.shape(), axes);
  if (length == 0) return full(shape, NAN, {inexact_type(type, context), context.device()});
  if (element_count(shape) == 0) return zeros(shape, {type, context.device()});

  // Each column of this is sorted, with NaN last, and each quantile picks a row.
  const Array sorted = transpose(sort(moved_last(array, axes).reshape({array.size() / length, length})));
  const bool may_hold_nan = array.dtype().is_floating();
  const Array count = call.skips_nan && may_hold_nan ? sum(!isnan(sorted), {0}).astype(shares.dtype())
                                                     : full({}, length, {shares.dtype()});
  const Array places = clip(quantile_places(shares, count, options.method), 0, maximum(count - 1, 0));
  const auto rows_at = [&](const Array& whole) {
    return along_axis(sorted, minimum(whole.astype(int64), length - 1), 0, call.name).read();
  };
  Array result = rows_at(floor(places));
  if (!picks_an_element(options.method)) {
    const DType working = working_type_of(type);
    result = map("a == b ? a : isinf(b - a) ? a * (1 - t) + b * t : t < 0.5 ? a + (b - a) * t : b - (b - a) "
                 "* (1 - t)",
                 {{"a", result.astype(working)},
                  {"b", rows_at(ceil(places)).astype(working)},
                  {"t", (places - floor(places)).astype(working)}})
                 .astype(type);
  }
  if (const Array last = sorted.slice(-1); may_hold_nan && !call.skips_nan)
    result = where(isnan(last), last, result);
  evaluate(result);
  return result.reshape(shape);
}

}  // namespace

Array quantile(const Array& a, const Operand& q, const QuantileOptions& options) {
  return quantiles_of(a, q, options, {"quantile"});
}

Array percentile(const Array& a, const Operand& q, const QuantileOptions& options) {
  return quantiles_of(a, q, options, {"percentile", 100});
}

Array median(const Array& a, const ReduceOptions& options) {
  require_every_element(options, "median");
  return quantiles_of(a, 0.5, {options.axis, options.keepdims}, {"median"});
}

Array nanquantile(const Array& a, const Operand& q, const QuantileOptions& options) {
  return quantiles_of(a, q, options, {"nanquantile", 1, true});
}

Array nanpercentile(const Array& a, const Operand& q, const QuantileOptions& options) {
  return quantiles_of(a, q, options, {"nanpercentile", 100, true});
}

Array nanmedian(const Array& a, const ReduceOptions& options) {
  require_every_element(options, "nanmedian");
  return quantiles_of(a, 0.5, {options.axis, options.keepdims}, {"nanmedian", 1, true});
}

}  // namespace kernlink
