#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "kernlink/array.hpp"

// Reductions and scans compute a pending array in the kernel that reads it, and give the same bits from run
// to run. A vector type's components are reduced apart. They throw ArgumentError for an axis that is absent.
#pragma GCC visibility push(default)
namespace kernlink {

/// One axis, a list of them, or by default all. Negative ones count from the end.
struct Axes {
  Axes() = default;
  Axes(int axis) : list(std::vector{axis}) {}
  Axes(std::initializer_list<int> axes) : list(axes) {}
  Axes(std::vector<int> axes) : list(std::move(axes)) {}

  std::optional<std::vector<int>> list;
};

struct ReduceOptions {
  Axes axis = {};
  /// Whether each reduced axis stays, with one entry.
  bool keepdims = false;
};

struct SumOptions {
  Axes axis = {};
  bool keepdims = false;
  /// The result's type, to which the elements are converted first.
  std::optional<DType> dtype = {};
};

/// Integers and bool are summed in 64 bits. The sum of nothing is 0, and the product 1.
Array sum(const Array& array, const SumOptions& options = {});
Array prod(const Array& array, const SumOptions& options = {});
/// `real` for integers and bool. The mean of nothing is NaN.
Array mean(const Array& array, const SumOptions& options = {});

/// These give NaN if any element is. They throw ArgumentError for an empty axis or a complex array.
Array min(const Array& array, const ReduceOptions& options = {});
Array max(const Array& array, const ReduceOptions& options = {});
/// Where the first of those lies, counted in row-major order over the reduced axes.
Array argmin(const Array& array, const ReduceOptions& options = {});
Array argmax(const Array& array, const ReduceOptions& options = {});

Array any(const Array& array, const ReduceOptions& options = {});
Array all(const Array& array, const ReduceOptions& options = {});

struct VarianceOptions {
  Axes axis = {};
  bool keepdims = false;
  /// What is taken from the count before it divides: 1 for a sample's variance.
  double ddof = 0;
};
Array var(const Array& array, const VarianceOptions& options = {});
Array std(const Array& array, const VarianceOptions& options = {});

struct ScanOptions {
  /// With none, the array is taken as one row.
  std::optional<int> axis = {};
  std::optional<DType> dtype = {};
};
/// Each result includes its own element. Types are as for `sum`.
Array cumsum(const Array& array, const ScanOptions& options = {});
Array cumprod(const Array& array, const ScanOptions& options = {});

struct FoldOptions {
  /// With none, the array is taken as one row.
  std::optional<int> axis = {};
};
/// Combines `initial` and the elements in order by `formula`, which is as for `map`, with `a` for what came
/// before and `b` for what comes next. It must be associative, and need not be commutative.
Array fold(std::string_view formula, const Operand& initial, const Array& array,
           const FoldOptions& options = {});
/// The fold of what comes before each element, so the first is `initial`.
Array fold_list(std::string_view formula, const Operand& initial, const Array& array,
                const FoldOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
