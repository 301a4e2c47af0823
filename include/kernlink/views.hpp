#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "kernlink/array.hpp"

// NumPy's view functions. A view shares its elements with the array, so a write to either shows in both, and
// making one moves no data. They throw ArgumentError for an axis that is absent and for shapes that do not
// fit.
#pragma GCC visibility push(default)
namespace kernlink {

/// A view that repeats the elements, and so cannot be written.
Array broadcast_to(const Array& array, const Shape& shape);
/// Each array broadcast to the shape that they have in common.
std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);
/// A view with axes of one entry at these places of the result.
Array expand_dims(const Array& array, std::vector<int> axes = {0});
/// A view without these axes of one entry, or without all of them.
Array squeeze(const Array& array, std::vector<int> axes = {});
/// These add axes of one entry until there are so many. In three axes a row of n has the shape (1, n, 1), and
/// a matrix gets a last axis.
Array atleast_1d(const Array& array);
Array atleast_2d(const Array& array);
Array atleast_3d(const Array& array);
/// All the elements as one row: a view if they lie in row-major order with no gaps, and otherwise a copy.
Array ravel(const Array& array);

/// A view with the last two axes exchanged.
Array matrix_transpose(const Array& array);
Array swapaxes(const Array& array, int first, int second);
/// A view with each axis of `source` at its place in `destination`. The other axes keep their order.
Array moveaxis(const Array& array, std::vector<int> source, std::vector<int> destination);
/// A view in which `axis` comes just before the axis that was at `start`.
Array rollaxis(const Array& array, int axis, int start = 0);
/// These flip the second axis, and the first.
Array fliplr(const Array& array);
Array flipud(const Array& array);
/// A view turned by so many quarter turns, from the first of two axes towards the second.
Array rot90(const Array& array, std::int64_t turns = 1, std::vector<int> axes = {0, 1});

struct DiagonalOptions {
  /// How far the diagonal lies above the main one.
  std::int64_t offset = 0;
  /// The axes of the rows and of the columns.
  int axis1 = 0;
  int axis2 = 1;
};
/// A view without those two axes, and with their diagonal as its last axis.
Array diagonal(const Array& array, const DiagonalOptions& options = {});
/// Every window of these extents along `axes`, or along all. The axes of a window come last. Windows that
/// overlap cannot be written.
Array sliding_window_view(const Array& array, const Shape& window, std::vector<int> axes = {});

/// A number of parts, or the positions at which each part after the first starts.
using Sections = std::variant<std::int64_t, std::vector<std::int64_t>>;
/// Views of consecutive parts along an axis. A number of parts must divide its extent.
std::vector<Array> split(const Array& array, const Sections& sections, int axis = 0);
/// The same, but the first parts are longer by one where the number does not divide the extent.
std::vector<Array> array_split(const Array& array, const Sections& sections, int axis = 0);
/// `split` along the first axis, the second (or a row's only one), and the third.
std::vector<Array> vsplit(const Array& array, const Sections& sections);
std::vector<Array> hsplit(const Array& array, const Sections& sections);
std::vector<Array> dsplit(const Array& array, const Sections& sections);
/// A view of each entry along an axis, without that axis.
std::vector<Array> unstack(const Array& array, int axis = 0);

}  // namespace kernlink
#pragma GCC visibility pop
