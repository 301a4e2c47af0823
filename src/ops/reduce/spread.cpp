// The variance and the standard deviation, which are right wherever their type can hold them. One pass finds
// a centre and a scale for the values, and a second sums their scaled distances from that centre.
#include <cfloat>
#include <cmath>

#include "ops/compose.hpp"
#include "ops/reduce/along_axes.hpp"
#include "ops/reduce/pairs.hpp"
#include "ops/reduce/reduce.hpp"

namespace kernlink {
namespace {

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
      return without_axes(as_type(in_one_pass(array, root), type));
    const Array survey = centre_and_scale(array, type);
    // Huge values shrink before the subtraction and tiny ones grow after it, so that neither step overflows.
    const Array shrink = minimum(imag(survey), 1), grow = maximum(imag(survey), 1);
    const Array distances = (as_type(array, type) * shrink - real(survey) * shrink) * grow;
    const Array sums = total(paired(distances, square(distances)));
    // The distances would sum to 0 but for the centre's rounding, whose share is taken out here.
    const Array squares = maximum(imag(sums) - real(sums) * (real(sums) / count_), 0);
    const Array scaled_variance = squares / divisor_, scale = imag(survey);
    return without_axes(root ? sqrt(scaled_variance) / scale : scaled_variance / scale / scale);
  }

  /// The shape of the results.
  Shape reduced(const Shape& shape) const { return reduced_shape(shape, axes_, keepdims_); }

 private:
  Array without_axes(const Array& result) const {
    return keepdims_ || axes_.empty() ? result : squeeze(result, axes_);
  }

  /// Measured from one of the values, the two sums cancel by a factor of at most their count. float64 has
  /// that many digits, and the range, to spare beside float32.
  Array in_one_pass(const Array& array, bool root) const {
    const Array distances = as_type(array, float64) - as_type(first_along_axes(array), float64);
    const Array sums = total(paired(distances, square(distances)));
    const Array variance = maximum(imag(sums) - real(sums) * (real(sums) / count_), 0) / divisor_;
    return root ? sqrt(variance) : variance;
  }

  /// The sum over the axes, which stay with one entry each.
  Array total(const Array& terms) const {
    const Array sums = reduce_along(terms, axes_, terms.dtype(), {name_, operators::add, 0});
    return axes_.empty() ? sums : expand_dims(sums, axes_);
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

  /// Pairs of the mean, and the power of two that brings the distances from it near 1. The values are
  /// measured from the first of them, which makes the mean of equal values exact.
  Array centre_and_scale(const Array& array, DType type) const {
    const Array first = as_type(first_along_axes(array), type);
    // No sum of offsets overflows once each is multiplied by this.
    const double share = std::exp2(-std::ceil(std::log2(count_)) - 2);
    const Array offsets = as_type(array, type) * share - first * share;
    const Array sums = total(paired(offsets, abs(offsets)));

    const Array half_shift = real(sums) / (2 * share * count_);
    const Array mean_distance = imag(sums) / (share * count_);
    const int widest = (type == float32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
    const Array scale = exp2(clip(-round(log2(mean_distance)), -widest, widest));
    return paired(first + half_shift + half_shift, scale);
  }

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
