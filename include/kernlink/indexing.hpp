#pragma once

#include <optional>
#include <vector>

#include "kernlink/error.hpp"
#include "kernlink/views.hpp"

// Reading and writing by positions and masks. These wait for the device to count a mask, and to check
// positions whose range the host does not know. A position outside its axis is an IndexError.
#pragma GCC visibility push(default)
namespace kernlink {

/// NumPy's `array[picks]`. It is a copy if any pick is an array, and otherwise a view.
/// @native
Array gather(const Array& array, const std::vector<Pick>& picks);
/// NumPy's `array[picks] = value`. Where a position is repeated, its last value is kept.
/// @native
void scatter(const Array& array, const std::vector<Pick>& picks, const Operand& value);

/// What becomes of a position outside its axis: an error, its remainder, or the nearer end.
enum class IndexMode { raise, wrap, clip };

struct TakeOptions {
  /// With none, `take` reads the array as one row, and `take_along_axis` takes the last axis.
  std::optional<int> axis = {};
  IndexMode mode = IndexMode::raise;
};
/// The entries at `indices` along an axis, or of all as one row.
/// @method @python a, indices, axis, out, mode
Array take(const Array& a, const Array& indices, const TakeOptions& options = {});
/// The elements that `indices`, such as `argsort` gives, name along an axis. Its other axes broadcast.
Array take_along_axis(const Array& a, const Array& indices, const TakeOptions& options = {});
/// Writes `v`, repeated as needed, at row-major positions.
/// @writes @method @python a, ind|indices, v|values
void put(const Array& a, const Array& ind, const Array& v, IndexMode mode = IndexMode::raise);
/// Writes the elements that `take_along_axis` would read. With no axis, `arr` is taken as one row.
/// @writes
void put_along_axis(const Array& arr, const Array& indices, const Operand& values, std::optional<int> axis);

/// For each axis, the positions of the elements that are not zero.
/// @method
std::vector<Array> nonzero(const Array& a);
/// The row-major positions of the elements that are not zero.
Array flatnonzero(const Array& a);
/// A row of coordinates for each element that is not zero.
Array argwhere(const Array& a);
/// The entries of an axis, or the elements, for which a row of conditions is true.
/// @python condition, a, axis, out
Array compress(const Array& condition, const Array& a, std::optional<int> axis = {});
/// The elements of `arr` for which `condition` is true, as one row.
Array extract(const Array& condition, const Array& arr);
/// Writes the first of `vals` where `mask` is first true, the second where it is next, and so on round.
/// @writes
void place(const Array& arr, const Array& mask, const Array& vals);
/// Where `mask` is true, writes the element of `values` at the same position, repeating them as needed.
/// @writes
void putmask(const Array& a, const Array& mask, const Array& values);

/// For each element, its value in the array of `choices` that `a` names.
/// @method @python a, choices, out, mode
Array choose(const Array& a, const std::vector<Operand>& choices, IndexMode mode = IndexMode::raise);
/// For each element, its value in the first choice whose condition is true, or else `default`.
Array select(const std::vector<Array>& condlist, const std::vector<Operand>& choicelist,
             const Operand& default_ = 0);

/// Rows of positions, or masks, laid along different axes, so that together they index every combination.
/// @makes @python *rows
std::vector<Array> ix_(const std::vector<Array>& rows);
/// The coordinates of positions in an array of `shape`.
std::vector<Array> unravel_index(const Array& indices, const Shape& shape, Order order = Order::C);
struct RavelIndexOptions {
  /// One for all axes, or one for each.
  std::vector<IndexMode> mode = {IndexMode::raise};
  Order order = Order::C;
};
/// The positions of coordinates in an array of the shape `dims`.
Array ravel_multi_index(const std::vector<Array>& multi_index, const Shape& dims,
                        const RavelIndexOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
