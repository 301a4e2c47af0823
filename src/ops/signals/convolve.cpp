// Convolution of rows, as sums over sliding windows, and the usual window functions.
#include <cmath>
#include <numbers>

#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// For each place where `weights` lies wholly on `row`, the sum of their products.
Array sliding_sums(const Array& row, const Array& weights) {
  return sum(sliding_window_view(row, weights.shape()) * weights, {.axis = 1, .dtype = row.dtype()});
}

/// The same for the last `count` places where `weights` starts before `row`. What lies outside is left out,
/// since a zero there would turn an infinite weight into NaN.
Array leading_sums(const Array& row, const Array& weights, std::int64_t count) {
  const std::int64_t width = weights.size();
  const Array start = concat({zeros({count}, {row.dtype()}), row({0, width})});
  const Array is_inside = counter_array({count, width}, {1, 1}, nullptr) >= count;
  const Array products = sliding_window_view(start, {width})({0, count}) * weights;
  return sum(products, {.axis = 1, .dtype = row.dtype(), .where = is_inside});
}

/// `is_mirrored` flips the result, which is then that of the operands in the other order.
Array correlation(const Array& longer, const Array& shorter, Overlap mode, bool is_mirrored = false) {
  Context& context = settled_home(std::array{longer, shorter}, "convolve");
  const DType type = supported_type(result_type(longer.dtype(), shorter.dtype()), &context);
  const Array row = as_type(longer, working_type_of(type)), weights = shorter.astype(row.dtype());
  evaluate(row, weights);
  Array result = sliding_sums(row, weights);
  if (const std::int64_t overhang = weights.size() - 1; mode != Overlap::valid && overhang > 0) {
    const std::int64_t before = mode == Overlap::full ? overhang : weights.size() / 2;
    const std::int64_t after = mode == Overlap::full ? overhang : overhang - before;
    result = concat(
        {leading_sums(row, weights, before), result, flip(leading_sums(flip(row), flip(weights), after))});
  }
  return is_mirrored ? flip(result).astype(type) : as_type(result, type);
}

Array checked_signal(const Array& array, std::string_view parameter, std::string_view name) {
  Array row = atleast_1d(array);
  require_row(row, parameter, name);
  if (row.size() == 0) fail("{}: `{}` is empty", name, parameter);
  return row;
}

/// The places of a window's points, from -1 to 1. A single point is in the middle.
Array window_places(std::int64_t count) {
  return (2 * arange(count) - (count - 1)) / std::max<std::int64_t>(count - 1, 1);
}

}  // namespace

Array convolve(const Array& a, const Array& v, Overlap mode) {
  const Array first = checked_signal(a, "a", "convolve"), second = checked_signal(v, "v", "convolve");
  return first.size() >= second.size() ? correlation(first, flip(second), mode)
                                       : correlation(second, flip(first), mode);
}

Array correlate(const Array& a, const Array& v, Overlap mode) {
  const Array first = checked_signal(a, "a", "correlate"),
              second = conjugated(checked_signal(v, "v", "correlate"));
  return first.size() >= second.size() ? correlation(first, second, mode)
                                       : correlation(second, first, mode, true);
}

Array hanning(std::int64_t M) { return 0.5 + 0.5 * cos(std::numbers::pi * window_places(M)); }

Array hamming(std::int64_t M) { return 0.54 + 0.46 * cos(std::numbers::pi * window_places(M)); }

Array blackman(std::int64_t M) {
  const Array angles = std::numbers::pi * window_places(M);
  return 0.42 + 0.5 * cos(angles) + 0.08 * cos(2 * angles);
}

Array bartlett(std::int64_t M) { return 1 - abs(window_places(M)); }

Array kaiser(std::int64_t M, double beta) {
  return i0(beta * sqrt(1 - square(window_places(M)))) / i0(full({}, beta));
}

}  // namespace kernlink
