#include "kernlink/nan.hpp"

#include <cmath>

#include "ops/compose.hpp"

namespace kernlink {
namespace {

Array replacing_nan(const Array& array, const Scalar& value) {
  return is_inexact(array.dtype()) ? where(isnan(array), value, array) : array;
}

/// `options` with NaN left out of the elements that count.
template <class Options>
Options without_nan(const Array& array, Options options) {
  if (is_inexact(array.dtype()))
    options.where = options.where ? *options.where && !isnan(array) : !isnan(array);
  return options;
}

Array nan_extreme(std::string_view function, const Array& array, const ReduceOptions& options) {
  return ufunc::reduce(function, array, {options.axis, options.keepdims, {}, options.initial, options.where});
}

/// The first position of `extreme`, which is NaN only for a line of nothing else.
Array position_of_extreme(const Array& array, const Array& extreme, const ReduceOptions& options,
                          std::string_view name) {
  if (any(isnan(extreme)).item<bool>()) fail("{}: there is nothing but NaN to choose from", name);
  return argmax(array == extreme, options);
}

}  // namespace

Array nansum(const Array& a, const SumOptions& options) { return sum(replacing_nan(a, 0), options); }

Array nanprod(const Array& a, const SumOptions& options) { return prod(replacing_nan(a, 1), options); }

Array nanmean(const Array& a, const SumOptions& options) { return mean(a, without_nan(a, options)); }

Array nanvar(const Array& a, const VarianceOptions& options) {
  if (!is_inexact(a.dtype())) return var(a, options);
  // With no degrees of freedom left it is NaN, where `var` may be infinite.
  const VarianceOptions masked = without_nan(a, options);
  const Array count = sum(broadcast_to(*masked.where, a.shape()), {options.axis, options.keepdims});
  return where(count > options.ddof, var(a, masked), NAN);
}

Array nanstd(const Array& a, const VarianceOptions& options) { return sqrt(nanvar(a, options)); }

Array nanmin(const Array& a, const ReduceOptions& options) { return nan_extreme("fmin", a, options); }

Array nanmax(const Array& a, const ReduceOptions& options) { return nan_extreme("fmax", a, options); }

Array nanargmin(const Array& a, const ReduceOptions& options) {
  if (!is_inexact(a.dtype())) return argmin(a, options);
  return position_of_extreme(a, nanmin(a, {options.axis, true}), options, "nanargmin");
}

Array nanargmax(const Array& a, const ReduceOptions& options) {
  if (!is_inexact(a.dtype())) return argmax(a, options);
  return position_of_extreme(a, nanmax(a, {options.axis, true}), options, "nanargmax");
}

Array nancumsum(const Array& a, const ScanOptions& options) { return cumsum(replacing_nan(a, 0), options); }

Array nancumprod(const Array& a, const ScanOptions& options) { return cumprod(replacing_nan(a, 1), options); }

}  // namespace kernlink
