// Quantiles, which are selected from their lines, or read from sorted ones.
#include <cmath>

#include "array/apply.hpp"
#include "ops/arrange/ranks.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/reduce.hpp"

namespace kernlink {
namespace {

/// Where the shares `q` lie among `count` sorted elements, counted from 0. A fraction lies between two.
/// `Number` is an array or a double.
template <class Number>
Number quantile_places(const Number& q, const Number& count, QuantileMethod method) {
  using std::ceil, std::floor, std::rint;
  const auto plotted = [&](double alpha, double beta) {
    return count * q + (alpha + q * (1 - alpha - beta)) - 1;
  };
  Number linear = (count - 1) * q;
  const Number stepped = count * q - 1;
  switch (method) {
    case QuantileMethod::linear: return linear;
    case QuantileMethod::lower: return floor(linear);
    case QuantileMethod::higher: return ceil(linear);
    case QuantileMethod::nearest: return rint(linear);
    case QuantileMethod::midpoint: return (floor(linear) + ceil(linear)) / 2;
    case QuantileMethod::inverted_cdf: return ceil(stepped);
    case QuantileMethod::averaged_inverted_cdf: return (ceil(stepped) + floor(stepped) + 1) / 2;
    case QuantileMethod::closest_observation: return rint(count * q) - 1;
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

/// `q` as shares from 0 to 1.
std::vector<double> checked_shares(const Operand& q, const QuantileCall& call) {
  std::vector<double> shares =
      q.array() != nullptr ? q.array()->get<double>() : std::vector{as_double(*q.scalar(), call.name)};
  for (double& share : shares) {
    if (!(share >= 0 && share <= call.whole))
      fail("{}: `q` must be from 0 to {}, not {}", call.name, call.whole, share);
    share /= call.whole;
  }
  return shares;
}

/// For each quantile and line, the elements on either side of its place in the sorted line.
struct Neighbours {
  Array lower, upper;
  /// How far the place is from the lower one.
  Operand fraction = 0;
  /// For each line, whether it has a NaN. It is empty where none counts, or where its neighbours are then
  /// NaN.
  Array has_nan = {};
};

/// Each row of `places` has one for each of the `lines`, or one for all.
Neighbours selected_around(const Array& lines, const Array& places, std::string_view name) {
  const Shape shape{places.shape()[0], lines.shape()[0]};
  const std::vector<double> known = broadcast_to(places, shape).get<double>();
  std::vector<Array> lower, upper;
  for (std::int64_t index = 0; index < std::ssize(known); ++index) {
    const auto rank_of = [&](double whole) {
      return std::min(static_cast<std::int64_t>(whole), lines.shape()[1] - 1);
    };
    const Array part = sorted_part(lines(index % shape[1]), rank_of(std::floor(known[index])),
                                   rank_of(std::ceil(known[index])), name);
    lower.push_back(part(0));
    upper.push_back(part(-1));
  }
  return {stack(lower).reshape(shape), stack(upper).reshape(shape)};
}

/// Each column of `sorted` is a line.
Neighbours read_around(const Array& sorted, const Array& places, std::string_view name) {
  const auto rows_at = [&](const Array& whole) {
    return along_axis(sorted, minimum(whole.astype(int64), sorted.shape()[0] - 1), 0, name).read();
  };
  return {rows_at(floor(places)), rows_at(ceil(places))};
}

/// For one share of lines in which every element counts. Its place is known on the host.
Neighbours around_share(const Array& lines, double share, QuantileMethod method, std::string_view name) {
  const auto count = static_cast<double>(lines.shape()[1]);
  const double place = std::clamp(quantile_places(share, count, method), 0.0, count - 1);
  const double fraction = place - std::floor(place);
  const auto [at, next] = around_rank(lines, static_cast<std::int64_t>(place), name);
  return {at, next, fraction};
}

Neighbours neighbours_in(Array lines, const std::vector<double>& shares, QuantileMethod method,
                         const QuantileCall& call) {
  const std::int64_t length = lines.shape()[1], share_count = std::ssize(shares);
  const bool may_hold_nan = lines.dtype().is_floating(), skips_nan = may_hold_nan && call.skips_nan;
  // Each quantile is a search of its own, with its own waits.
  const bool selects = share_count <= 4 && is_worth_selecting(lines, length / (share_count * share_count));
  if (share_count == 1 && !selects && !skips_nan) return around_share(lines, shares[0], method, call.name);

  if (selects) evaluate(lines = View::of(lines, call.name).contiguous ? lines : lines.clone());
  if (!selects) lines = sort(lines);
  // A sort puts NaN last.
  Array has_nan;
  if (may_hold_nan && !skips_nan) has_nan = selects ? any(isnan(lines), {1}) : isnan(lines(Slice{}, -1));
  const ArrayOptions reals{DType::Kind::real, lines.device()};
  const Array column =
      share_count == 1 ? full({1, 1}, shares[0], reals) : load({shares, {share_count, 1}}, reals);
  const Array count =
      skips_nan ? sum(!isnan(lines), {1}).astype(column.dtype()) : full({}, length, {column.dtype()});
  const Array places = clip(quantile_places(column, count, method), 0, maximum(count - 1, 0));
  const Neighbours found =
      selects ? selected_around(lines, places, call.name) : read_around(transpose(lines), places, call.name);
  return {found.lower, found.upper, places - floor(places), has_nan};
}

Array interpolated(const Array& lower, const Array& upper, const Operand& fraction, DType type) {
  if (fraction.scalar() != nullptr && as_double(*fraction.scalar(), {}) == 0) return lower;
  const DType working = working_type_of(type);
  const Operand low = as_type(lower, working), high = as_type(upper, working);
  const Operand part = fraction.array() != nullptr ? as_type(*fraction.array(), working) : fraction;
  return apply_operator(operators::interpolate, {&low, &high, &part});
}

Array quantiles_of(const Array& array, const Operand& q, const QuantileOptions& options,
                   const QuantileCall& call) {
  require_numbers(array, call.name, false);
  Context& context = settled_home(array, call.name);
  const std::vector<int> axes = resolve_axes(options.axis, array.shape(), call.name);
  const std::vector<double> shares = checked_shares(q, call);
  Shape shape = q.array() != nullptr ? q.array()->shape() : Shape{};
  std::ranges::copy(reduced_shape(array.shape(), axes, options.keepdims), std::back_inserter(shape));
  DType type = picks_an_element(options.method) ? array.dtype() : inexact_type(array.dtype(), context);
  if (!picks_an_element(options.method) && q.array() != nullptr)
    type = result_type(type, inexact_type(q.array()->dtype(), context));
  const std::int64_t length = extent_of(array.shape(), axes);
  if (length == 0) return full(shape, NAN, {inexact_type(type, context), context.device()});
  if (element_count(shape) == 0) return zeros(shape, {type, context.device()});

  auto [result, upper, fraction, has_nan] = neighbours_in(
      moved_last(array, axes).reshape({array.size() / length, length}), shares, options.method, call);
  if (!picks_an_element(options.method)) result = as_type(interpolated(result, upper, fraction, type), type);
  if (!View::is_empty_handle(has_nan)) result = where(has_nan, NAN, result);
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
