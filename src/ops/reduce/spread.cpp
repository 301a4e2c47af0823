// The variance and the standard deviation, which are right wherever their type can hold them. One pass sums
// the distances from a centre, and their squares.
#include <cmath>

#include "array/apply.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/along_axes.hpp"
#include "ops/reduce/in_pieces.hpp"
#include "ops/reduce/pairs.hpp"
#include "ops/reduce/reduce.hpp"

namespace kernlink {
namespace {

Array scaled_difference(const Operand& a, const Operand& b, const Operand& scale) {
  return apply_operator(operators::scaled_difference, {&a, &b, &scale});
}

Array floored_square(const Operand& a, const Operand& least) {
  return apply_operator(operators::floored_square, {&a, &least});
}

class Spread {
 public:
  Spread(const Shape& shape, const VarianceOptions& options, std::string_view name)
      : name_(name),
        axes_(resolve_axes(options.axis, shape, name)),
        count_(static_cast<double>(extent_of(shape, axes_))),
        divisor_(std::max(count_ - options.ddof, 0.0)),
        keepdims_(options.keepdims) {}

  /// The variance, or its root, of an array of real numbers that is not empty, computed in `type`.
  Array of_reals(const Array& array, DType type, bool root) const {
    if (array.dtype().is_integer() && array.dtype().size() >= type.size())
      return of_reals(exact_offsets(array, type), type, root);
    if (type == float32 && count_ <= 1 << 27 && supported_beside(array, float64) == float64)
      return with_kept_axes(as_type(in_one_pass(array, root), type));
    return with_kept_axes(about_sample(as_type(array, type), root));
  }

  /// The shape of the results.
  Shape reduced(const Shape& shape) const { return reduced_shape(shape, axes_, keepdims_); }

 private:
  Array with_axes(const Array& totals) const { return axes_.empty() ? totals : expand_dims(totals, axes_); }
  Array with_kept_axes(const Array& result) const { return keepdims_ ? with_axes(result) : result; }

  /// Measured from one of the values, the two sums cancel by a factor of at most their count. float64 has
  /// that many digits, and the range, to spare beside float32.
  Array in_one_pass(const Array& array, bool root) const {
    const Array distances = as_type(array, float64) - as_type(first_along_axes(array), float64);
    const auto [sum, squares] = totals(distances, square(distances));
    const Array variance = variance_of(sum, squares);
    return root ? sqrt(variance) : variance;
  }

  /// From the sums of the distances from any centre, and of their squares.
  Array variance_of(const Operand& distances, const Operand& squares) const {
    const Operand count = count_;
    return apply_operator(operators::centred_squares, {&squares, &distances, &count}) / divisor_;
  }

  /// As in Blue's norm, the squares are summed at three scales, of which one neither overflows nor
  /// underflows.
  Array about_sample(const Array& values, bool root) const {
    const bool is_wide = values.dtype() == float64;
    const double shrink = is_wide ? 0x1p-560 : 0x1p-84, grow = is_wide ? 0x1p600 : 0x1p90;
    const double least_plain = is_wide ? 0x1p-900 : 0x1p-90;
    // What is smaller counts for nothing at that scale, and its square would be a subnormal, which is slow.
    const double least_shrunk = is_wide ? 0x1p-400 : 0x1p-60;
    const Array centre = sample_mean(values), distances = values - centre;
    const Array shrunk = scaled_difference(values, centre, shrink);
    const auto [sum, squares] = totals(distances, square(distances));
    const auto [shrunk_sum, shrunk_squares] = totals(shrunk, floored_square(shrunk, least_shrunk));
    const Array grown_squares = total(square(distances * grow));

    const Array fits = isfinite(squares), is_tiny = squares < least_plain;
    const Array scale = where(fits, as_type(where(is_tiny, grow, 1.0), values.dtype()), shrink);
    const Array variance = variance_of(where(fits, sum * scale, shrunk_sum),
                                       where(fits, where(is_tiny, grown_squares, squares), shrunk_squares));
    return root ? sqrt(variance) / scale : variance / scale / scale;
  }

  Array total(const Array& terms) const {
    return reduce_along(terms, axes_, terms.dtype(), {name_, operators::add, 0});
  }

  /// Two sums in one pass. They fuse by themselves, except in pieces.
  std::pair<Array, Array> totals(const Array& first, const Array& second) const {
    if (!needs_pieces(first, name_)) return {total(first), total(second)};
    const Array both = total(paired(first, second));
    return {real(both), imag(both)};
  }

  Array first_along_axes(const Array& array) const {
    std::vector<Index> corner(array.ndim(), Slice{});
    for (const int axis : axes_) corner[axis] = Slice{0, 1};
    return array.slice(corner);
  }

  /// Each integer less the first, in the floats of `type`. Those would round large integers, such as times in
  /// nanoseconds, so the subtraction comes first.
  Array exact_offsets(const Array& integers, DType type) const {
    const Array first = first_along_axes(integers);
    const Array difference = integers.astype(uint64) - first.astype(uint64);
    return where(integers >= first, difference.astype(type), -(-difference).astype(type));
  }

  /// The mean of some sixteenth of the values. About that, the two sums cancel by a factor of at most 16. The
  /// values are measured from the first of them, which makes the mean of equal values exact.
  Array sample_mean(const Array& values) const {
    Array first = first_along_axes(values);
    if (count_ <= sample_share) return first;
    const int axis = std::ranges::max(axes_, {}, [&](int each) { return values.shape()[each]; });
    const std::int64_t length = values.shape()[axis], taken = divided_up(length, sample_share);
    const Array sample = part_along(values, axis, Slice{(length - taken) / 2, (length + taken) / 2});
    // No sum of offsets overflows once each is multiplied by this.
    const double share = std::exp2(-std::ceil(std::log2(count_)) - 2);
    const auto count = static_cast<double>(extent_of(sample.shape(), axes_));
    const Array half_shift = with_axes(total(scaled_difference(sample, first, share))) / (2 * share * count);
    return first + half_shift + half_shift;
  }

  static constexpr int sample_share = 16;

  const std::string_view name_;
  const std::vector<int> axes_;
  const double count_;
  const double divisor_;
  const bool keepdims_;
};

/// The plain two passes, where only some elements count or the centre is given.
Array variance_of_some(const Array& array, const VarianceOptions& options, std::string_view name) {
  const Array values = as_inexact(array), wide = as_type(values, working_type_of(values.dtype()));
  const Array counts = options.where ? mask_over(array, *options.where, name) : ones(array.shape(), {bool_});
  const Array centre =
      options.mean ? *options.mean : mean(wide, {.axis = options.axis, .keepdims = true, .where = counts});
  const Array squares = sum(squared_magnitude(wide - centre),
                            {.axis = options.axis, .keepdims = options.keepdims, .where = counts});
  const Array freedom = sum(counts, {options.axis, options.keepdims}).astype(squares.dtype()) - options.ddof;
  return as_type(squares / maximum(freedom, 0), real_type_of(values.dtype()));
}

Array spread(const Array& array, const VarianceOptions& options, bool root, std::string_view name) {
  if (options.dtype) {
    VarianceOptions untyped = options;
    untyped.dtype.reset();
    const DType type = resolve_type(*options.dtype, Precision::automatic, View::of(array, name).home());
    return as_type(spread(as_type(array, result_type(array.dtype(), type)), untyped, root, name), type);
  }
  if (options.where || options.mean) {
    const Array variance = variance_of_some(array, options, name);
    return root ? sqrt(variance) : variance;
  }
  Context& context = settled_home(array, name);
  const Spread method(array.shape(), options, name);
  const DType inexact = inexact_type(array.dtype(), context);
  const DType type = real_type_of(inexact);
  if (array.size() == 0) return full(method.reduced(array.shape()), NAN, {type, context.device()});

  const OneStatement statement;
  const DType working = working_type_of(type.component());
  if (inexact.is_complex()) {
    const auto of_part = [&](int part) {
      return method.of_reals(part_along(array.components(), array.ndim(), part), working, root);
    };
    return statement.finish(root ? hypot(of_part(0), of_part(1)) : of_part(0) + of_part(1));
  }
  const auto of_reals = [&](const Array& reals) { return method.of_reals(reals, working, root); };
  return statement.finish(as_type(by_components(array, of_reals), type));
}

}  // namespace

Array var(const Array& array, const VarianceOptions& options) { return spread(array, options, false, "var"); }
Array std(const Array& array, const VarianceOptions& options) { return spread(array, options, true, "std"); }

}  // namespace kernlink
