// Convolution of rows, as sums over sliding windows, and the usual window functions.
#include <cmath>
#include <numbers>

#include "array/pieces.hpp"
#include "ops/builtin.hpp"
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

/// The sums at all places, from `before` the row to `after` it, by statements that fuse and stream.
Array sums_by_statements(const Array& row, const Array& weights, std::int64_t before, std::int64_t after) {
  Array inside = sliding_sums(row, weights);
  if (before + after == 0) return inside;
  return concat(
      {leading_sums(row, weights, before), inside, flip(leading_sums(flip(row), flip(weights), after))});
}

/// The same by a GPU's kernel, which reads each input once for several outputs.
Array sums_in_registers(Context& context, const Array& row, const Array& weights, std::int64_t before,
                        std::int64_t after) {
  constexpr int group = 64, block = 8;
  const std::int64_t outputs = row.size() - weights.size() + 1 + before + after;
  // Few outputs fill the device only if each long sum is cut into parts.
  const std::int64_t parts =
      std::clamp<std::int64_t>(std::min((1 << 22) / outputs, weights.size() / 256), 1, 32);
  const struct {
    std::int64_t length, taps, before, outputs, parts;
  } arguments{row.size(), weights.size(), before, outputs, parts};
  const Array out = View::fresh(row.dtype(), {parts, outputs}, &context);
  Builtin(context, "convolve", "ops/signals/sliding.kl", group)
      .define("Number", row.dtype())
      .define("BLOCK", block)
      .launch(divided_up(outputs, group * block) * parts,
              {{out, Access::overwrite}, {addressable(context, row)}, {addressable(context, weights)}},
              arguments);
  return parts == 1 ? flat(out) : sum(out, {0});
}

/// `is_mirrored` flips the result, which is then that of the operands in the other order.
Array correlation(const Array& longer, const Array& shorter, Overlap mode, bool is_mirrored = false) {
  Context& context = settled_home(std::array{longer, shorter}, "convolve");
  const DType type = supported_type(result_type(longer.dtype(), shorter.dtype()), &context);
  const Array row = as_type(longer, working_type_of(type)), weights = shorter.astype(row.dtype());
  evaluate(row, weights);
  const std::int64_t overhang = mode == Overlap::valid ? 0 : weights.size() - 1;
  const std::int64_t before = mode == Overlap::same ? weights.size() / 2 : overhang;
  const std::int64_t after = mode == Overlap::same ? overhang - before : overhang;
  const bool suits_registers = context.work_shape().group >= 64 && row.dtype().is_floating() &&
                               weights.size() >= 24 &&
                               row.size() - weights.size() + before + after >= 1 << 13;
  const auto by_statements = [&] { return sums_by_statements(row, weights, before, after); };
  const Array result =
      suits_registers
          ? Pieces::choose(
                Pieces::needed(context, std::array{row, weights}, row.nbytes()),
                [&] { return sums_in_registers(context, row, weights, before, after); }, by_statements)
          : by_statements();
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
