#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "kernlink/array.hpp"
#include "kernlink/error.hpp"
#include "kernlink/views.hpp"

// Joins, gathers and sorting, as NumPy has them. They throw ArgumentError for an axis that is absent
// and for shapes that do not fit.
#pragma GCC visibility push(default)
namespace kernlink {

/// An index does not fit an array.
class IndexError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

struct JoinOptions {
  int axis = 0;
};
/// Joins along an axis that the arrays have, or along a new one. Their types are promoted.
Array concat(const std::vector<Array>& arrays, const JoinOptions& options = {});
Array stack(const std::vector<Array>& arrays, const JoinOptions& options = {});
/// A copy moved along each axis by its shift, wrapping round. With no axes the array is moved as one row.
Array roll(const Array& array, Shape shift, std::vector<int> axes = {});

/// How many entries are added before an axis, and after it.
struct PadWidth {
  PadWidth(std::int64_t both) : before(both), after(both) {}
  PadWidth(std::int64_t before, std::int64_t after) : before(before), after(after) {}

  std::int64_t before;
  std::int64_t after;
};
struct PadValues {
  Scalar before = 0;
  Scalar after = before;
};
/// What lies past the end of `a b c`: a constant, `c c`, `a b`, `b a`, or `c b`.
enum class PadMode { constant, edge, wrap, reflect, symmetric };
struct PadOptions {
  PadMode mode = PadMode::constant;
  /// The constants, for each axis or for all.
  std::vector<PadValues> values = {PadValues{}};
};
/// A copy with entries added at the ends of its axes. There is a width for each axis, or one for all.
Array pad(const Array& array, std::vector<PadWidth> widths, const PadOptions& options = {});

/// An `Index`, an array of positions along one axis, or a bool mask over as many axes as it has.
using Pick = std::variant<std::int64_t, Slice, NewAxis, Array>;

// These wait for the device to count a mask, and to check positions whose range the host does not know. A
// position outside its axis is an IndexError.

/// NumPy's `array[picks]`. It is a copy if any pick is an array, and otherwise a view.
Array gather(const Array& array, const std::vector<Pick>& picks);
/// NumPy's `array[picks] = value`. Where a position is repeated, its last value is kept.
void scatter(const Array& array, const std::vector<Pick>& picks, const Operand& value);

struct TakeOptions {
  /// With none, `take` reads the array as one row, and `take_along_axis` takes the last axis.
  std::optional<int> axis = {};
};
Array take(const Array& array, const Array& indices, const TakeOptions& options = {});
/// `indices` has the array's rank, as `argsort`'s result does, and its other axes broadcast.
Array take_along_axis(const Array& array, const Array& indices, const TakeOptions& options = {});
/// For each axis, the positions of the elements that are not zero.
std::vector<Array> nonzero(const Array& array);

struct SortOptions {
  int axis = -1;
  bool descending = false;
};
/// Equal elements keep their order and NaN comes last, in both directions. Vectors and complex numbers are
/// ordered by their first component, then by the next.
Array sort(const Array& array, const SortOptions& options = {});
Array argsort(const Array& array, const SortOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
