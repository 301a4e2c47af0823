#pragma once

#include <optional>
#include <vector>

#include "kernlink/array.hpp"

// Sorting, searching and sets. NaN comes last. Vectors and complex numbers are ordered by their first
// component, then by the next. A function whose result's length depends on the values waits for the device.
#pragma GCC visibility push(default)
namespace kernlink {

/// @python axis, kind, order, *, stable
struct SortOptions {
  /// With none, the array is taken as one row.
  std::optional<int> axis = -1;
  bool descending = false;
};
/// A sorted copy. Equal elements keep their order and NaN comes last, in both directions.
Array sort(const Array& a, const SortOptions& options = {});
/// The positions that `sort` takes its elements from.
/// @method
Array argsort(const Array& a, const SortOptions& options = {});
/// A sorted copy, as complex numbers.
Array sort_complex(const Array& a);
/// The positions that sort by the last of `keys`, with ties decided by the one before, and so on.
Array lexsort(const std::vector<Array>& keys, int axis = -1);
/// A copy that has the elements at `kth` where a sort would put them, with none greater before and none less
/// after.
/// @python a, kth, axis, kind, order
Array partition(const Array& a, const Shape& kth, std::optional<int> axis = -1);
/// The positions that `partition` takes its elements from.
/// @method @python a, kth, axis, kind, order
Array argpartition(const Array& a, const Shape& kth, std::optional<int> axis = -1);

enum class Extremes { largest, smallest };
struct TopOptions {
  int axis = -1;
  Extremes mode = Extremes::largest;
};
struct Top {
  Array values;
  Array indices;
};
/// The `k` largest or smallest elements along an axis, the most extreme first, and their positions.
/// @python a, k, axis, mode, *, sorted
Top top_k(const Array& a, std::int64_t k, const TopOptions& options = {});

/// Which end of a run of equal elements.
enum class Side { left, right };
struct SearchOptions {
  Side side = Side::left;
  /// The positions that sort `a`, if it is not sorted itself.
  std::optional<Array> sorter = {};
};
/// Where each of `v` would be inserted to keep the row `a` sorted.
/// @method
Array searchsorted(const Array& a, const Operand& v, const SearchOptions& options = {});
/// The bin of each element, among edges that rise or fall. A bin holds its upper edge only if `right`.
Array digitize(const Array& x, const Array& bins, bool right = false);

struct UniqueOptions {
  /// The axis whose entries are compared. With none, the elements are.
  std::optional<int> axis = {};
  /// Whether all NaNs count as one value.
  bool equal_nan = true;
};
struct UniqueAll {
  Array values;
  /// Where each value first occurs.
  Array indices;
  /// For each element, the position of its value.
  Array inverse_indices;
  Array counts;
};
struct UniqueCounts {
  Array values;
  Array counts;
};
struct UniqueInverse {
  Array values;
  Array inverse_indices;
};
/// The distinct values, sorted.
Array unique(const Array& ar, const UniqueOptions& options = {});
/// The distinct values, sorted. As in the array API, each NaN is distinct.
Array unique_values(const Array& x);
/// `unique_values`, and how often each occurs.
UniqueCounts unique_counts(const Array& x);
/// `unique_values`, and the position among them of each element.
UniqueInverse unique_inverse(const Array& x);
/// `unique_values`, where each first occurs, the position among them of each element, and their counts.
UniqueAll unique_all(const Array& x);

/// Whether each element is one of `test_elements`, or with `invert` is not.
/// @python element, test_elements, assume_unique, invert, *, kind
Array isin(const Array& element, const Array& test_elements, bool invert = false);
/// The distinct values that are in both arrays, sorted.
Array intersect1d(const Array& ar1, const Array& ar2);
/// The distinct values that are in either array, sorted.
Array union1d(const Array& ar1, const Array& ar2);
/// The distinct values of `ar1` that are not in `ar2`. With `assume_unique` they keep their order, and are
/// otherwise sorted.
Array setdiff1d(const Array& ar1, const Array& ar2, bool assume_unique = false);
/// The distinct values that are in just one of the arrays, sorted.
/// @python ar1, ar2, assume_unique
Array setxor1d(const Array& ar1, const Array& ar2);

}  // namespace kernlink
#pragma GCC visibility pop
