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

/// An order of the elements: row-major, column-major, column-major only if the array lies so, or as they lie
/// in memory.
enum class Order { C, F, A, K };

struct ReshapeOptions {
  Order order = Order::C;
  /// With none, it copies only where it must. With false, having to copy is an error.
  std::optional<bool> copy = {};
};
/// A view where the strides allow one, otherwise a copy. One extent may be -1.
/// @python a, shape|newshape
Array reshape(const Array& a, Shape shape, const ReshapeOptions& options = {});
/// All the elements as one row: a view if they lie in that order with no gaps, and otherwise a copy.
/// @method
Array ravel(const Array& a, Order order = Order::C);
/// A view of the same bytes as another type. If its size differs, so does the last axis.
Array view_as(const Array& a, DType dtype);

/// A view that repeats the elements, and so cannot be written.
/// @python array|a, shape, subok
Array broadcast_to(const Array& array, const Shape& shape);
/// A view of each array in the shape that they broadcast to.
/// @python *arrays, subok
std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);
/// The shape that arrays of these shapes broadcast to.
/// @python *shapes
Shape broadcast_shapes(const std::vector<Shape>& shapes);
/// A view with axes of one entry at these places of the result.
Array expand_dims(const Array& a, std::vector<int> axis = {0});
/// A view without these axes of one entry, or without all of them.
/// @method
Array squeeze(const Array& a, const Axes& axis = {});
/// A view with at least one axis.
Array atleast_1d(const Array& a);
/// A view with at least two axes, in which a row of n has the shape (1, n).
Array atleast_2d(const Array& a);
/// A view with at least three axes, in which a row of n has the shape (1, n, 1), and a matrix a last axis.
Array atleast_3d(const Array& a);

/// A view with its axes in the order given, or reversed.
/// @also permute_dims
Array transpose(const Array& a, const Axes& axes = {});
/// A view with the last two axes exchanged.
/// @also linalg.matrix_transpose
Array matrix_transpose(const Array& a);
/// A view with two axes exchanged.
/// @method
Array swapaxes(const Array& a, int axis1, int axis2);
/// A view with each axis of `source` at its place in `destination`. The other axes keep their order.
Array moveaxis(const Array& a, std::vector<int> source, std::vector<int> destination);
/// A view in which `axis` comes just before the axis that was at `start`.
Array rollaxis(const Array& a, int axis, int start = 0);
/// A view that runs backwards along the axes given, or along all.
/// @python m|a, axis
Array flip(const Array& m, const Axes& axis = {});
/// A view that runs backwards along the second axis.
Array fliplr(const Array& m);
/// A view that runs backwards along the first axis.
Array flipud(const Array& m);
/// A view turned by `k` quarter turns, from the first of `axes` towards the second.
Array rot90(const Array& m, std::int64_t k = 1, std::vector<int> axes = {0, 1});

struct DiagonalOptions {
  /// How far the diagonal lies above the main one.
  std::int64_t offset = 0;
  int axis1 = 0;
  int axis2 = 1;
};
/// A view without two axes, and with their diagonal as its last axis.
/// @method
Array diagonal(const Array& a, const DiagonalOptions& options = {});
/// A view of every window of these extents along the axes given, or along all. The axes of a window come
/// last. Windows that overlap cannot be written.
/// @python x, window_shape, axis, *, subok, writeable
Array sliding_window_view(const Array& x, const Shape& window_shape, const Axes& axis = {});
/// A view with any shape, and any strides in bytes. It must stay within the memory that `x` is a view of.
/// @python x, shape, strides, subok, writeable
Array as_strided(const Array& x, std::optional<Shape> shape = {}, std::optional<Shape> strides = {});

/// A number of parts, or the positions at which each part after the first starts.
using Sections = std::variant<std::int64_t, std::vector<std::int64_t>>;
/// Views of so many equal parts along an axis, or of the parts between these positions.
/// @list
std::vector<Array> split(const Array& ary, const Sections& indices_or_sections, int axis = 0);
/// As `split`, but the first parts are longer by one where their number does not divide the axis.
/// @list
std::vector<Array> array_split(const Array& ary, const Sections& indices_or_sections, int axis = 0);
/// `split` along the first axis.
/// @list
std::vector<Array> vsplit(const Array& ary, const Sections& indices_or_sections);
/// `split` along the second axis, or a row's only one.
/// @list
std::vector<Array> hsplit(const Array& ary, const Sections& indices_or_sections);
/// `split` along the third axis.
/// @list
std::vector<Array> dsplit(const Array& ary, const Sections& indices_or_sections);
/// A view of each entry along an axis, without that axis.
std::vector<Array> unstack(const Array& x, int axis = 0);

struct ImageOptions {
  /// The value of white. By default an image's own, 1 for floats and bool, and an integer type's maximum.
  std::optional<double> range = {};
};
/// A view that is a picture, and so is rescaled to meet other pictures and a format's depth. In a plain
/// array, a last axis of at most 4 entries, after two others, holds the channels.
/// @makes
Array as_image(const Array& data, const ImageOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
