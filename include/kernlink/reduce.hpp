#pragma once

#include <optional>
#include <string_view>

#include "kernlink/array.hpp"

// Reductions and scans compute a pending array in the kernel that reads it, and give the same bits from run
// to run. A vector type's components are reduced apart. They throw ArgumentError for an axis that is absent.
#pragma GCC visibility push(default)
namespace kernlink {

/// @python axis, out, keepdims, initial, where
struct ReduceOptions {
  Axes axis = {};
  /// Whether each reduced axis stays, with one entry.
  bool keepdims = false;
  /// For `min` and `max`: one more value to compare, which `where` needs.
  std::optional<Scalar> initial = {};
  /// For those, `any` and `all`: which elements count.
  std::optional<Array> where = {};
};

/// @python axis, dtype, out, keepdims, initial, where
struct SumOptions {
  Axes axis = {};
  bool keepdims = false;
  /// The result's type, to which the elements are converted first.
  std::optional<DType> dtype = {};
  /// One more term or factor.
  std::optional<Scalar> initial = {};
  /// Which elements count.
  std::optional<Array> where = {};
};

/// The sum over the axes given, or all. Integers and bool are summed in 64 bits.
/// @method
Array sum(const Array& a, const SumOptions& options = {});
/// The product over the axes given, or all.
/// @method
Array prod(const Array& a, const SumOptions& options = {});
/// The mean over the axes given, or all. It is `real` for integers and bool, and NaN for no elements.
/// @method @without initial
Array mean(const Array& a, const SumOptions& options = {});

/// The least element over the axes given, or all. It is NaN if any is. An empty axis is an error.
/// @method @also amin
Array min(const Array& a, const ReduceOptions& options = {});
/// The greatest element over the axes given, or all. It is NaN if any is. An empty axis is an error.
/// @method @also amax
Array max(const Array& a, const ReduceOptions& options = {});
/// The greatest element less the least.
/// @without initial where
Array ptp(const Array& a, const ReduceOptions& options = {});
/// The row-major position of the first least element, or of the first NaN.
/// @method @without initial where
Array argmin(const Array& a, const ReduceOptions& options = {});
/// The row-major position of the first greatest element, or of the first NaN.
/// @method @without initial where
Array argmax(const Array& a, const ReduceOptions& options = {});

/// Whether any element is not zero.
/// @method @without initial
Array any(const Array& a, const ReduceOptions& options = {});
/// Whether no element is zero.
/// @method @without initial
Array all(const Array& a, const ReduceOptions& options = {});
/// How many elements are not zero.
/// @without out initial where
Array count_nonzero(const Array& a, const ReduceOptions& options = {});

/// @python axis, dtype, out, ddof|correction, keepdims
struct VarianceOptions {
  Axes axis = {};
  bool keepdims = false;
  /// What is taken from the count before it divides: 1 for a sample's variance.
  double ddof = 0;
  std::optional<DType> dtype = {};
  /// Which elements count.
  std::optional<Array> where = {};
  /// The centre to measure from, in the shape that `keepdims` gives.
  std::optional<Array> mean = {};
};
/// The variance, divided by the count less `ddof`, which is also called `correction`.
/// @method
Array var(const Array& a, const VarianceOptions& options = {});
/// The root of `var`.
/// @method
Array std(const Array& a, const VarianceOptions& options = {});

/// @python axis, dtype, out
struct ScanOptions {
  /// With none, the array is taken as one row.
  std::optional<int> axis = {};
  std::optional<DType> dtype = {};
};
/// The running sum along an axis, or over all as one row. Its type is as for `sum`.
/// @method
Array cumsum(const Array& a, const ScanOptions& options = {});
/// The running product along an axis, or over all as one row.
/// @method
Array cumprod(const Array& a, const ScanOptions& options = {});

/// @python axis, dtype, out
struct CumulativeOptions {
  /// It may be left out only for a row.
  std::optional<int> axis = {};
  std::optional<DType> dtype = {};
  /// Whether the result starts with the total of no elements.
  bool include_initial = false;
};
/// The array API's `cumsum`.
Array cumulative_sum(const Array& x, const CumulativeOptions& options = {});
/// The array API's `cumprod`.
Array cumulative_prod(const Array& x, const CumulativeOptions& options = {});

struct FoldOptions {
  /// With none, the array is taken as one row.
  std::optional<int> axis = {};
};
/// Combines `initial` and the elements in order by `formula`, which is as for `map`, with `a` for what came
/// before and `b` for what comes next. It must be associative, and need not be commutative.
Array fold(std::string_view formula, const Operand& initial, const Array& x, const FoldOptions& options = {});
/// The `fold` of what comes before each element, so the first is `initial`.
Array fold_list(std::string_view formula, const Operand& initial, const Array& x,
                const FoldOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
