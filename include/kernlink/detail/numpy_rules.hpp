#pragma once

#include <span>
#include <vector>

#include "kernlink/indexing.hpp"

// NumPy's rules on what shares memory with what, which the Python package follows. They may change in any
// release.
//
// Where NumPy gives a scalar, such as an element or a sum, Python gets an array with no axes that is marked
// as a number. A number is a value: `+=` makes a new one, and what would be a view of it is a copy.
#pragma GCC visibility push(default)
namespace kernlink::detail {

/// Where a view's elements lie in its storage, in bytes.
struct Placement {
  std::int64_t offset;
  Shape strides;
};
Placement placement_of(const Array& array);

bool is_number(const Array& array);
/// Marks an array that was just computed as a number, if it has no axes.
Array computed(Array array);

/// `view`, which was made of `source`, or a copy of it if `source` is a number.
Array view_or_copy(const Array& source, const Array& view);
/// What Python gets for a `result` that is not a view of an operand. It is in row-major order, so that
/// `reshape` and `ravel` give views of it.
Array new_result(const Array& result);
bool share_storage(const Array& a, const Array& b);

/// Views of the parts of complex numbers. A real array is its own real part, and has zeros that cannot be
/// written.
Array real_view(const Array& array);
Array imag_view(const Array& array);

/// Assigns the `result` of the operation `name` to `target`, by the rule on types that `update` has.
void write_in_place(const Array& target, std::string_view name, const Array& result);

/// `number` as an assignment takes it: without its fraction for integers, and for bool whether it is not
/// zero.
Scalar assignable(const Scalar& number, DType type);
/// Whether two handles are to the very same view.
bool is_same_view(const Array& a, const Array& b);
/// Whether the elements lie in that order with no gaps.
bool is_row_major(const Array& array);
bool is_column_major(const Array& array);
/// Whether it is all of its storage, and whether it can be written.
bool owns_storage(const Array& array);
bool is_writable(const Array& array);

/// What stands between Python's square brackets.
struct Subscript {
  /// With the slices that an ellipsis stands for.
  std::vector<Pick> picks;
  bool has_ellipsis = false;
  /// Whether one of the integers was an array with no axes, rather than a number.
  bool has_array = false;
};
/// Python's `array[subscript]`. An element is copied without waiting for the device.
Array subscripted(const Array& array, const Subscript& subscript);

/// The same for a subscript of only integers, slices and None, and `array[indices] = value`.
Array subscripted(const Array& array, std::span<const Index> indices);
void assign_subscripted(const Array& array, std::span<const Index> indices, const Operand& value);

/// The copy of a view with no axes that an integer for each axis gives. It cannot be written.
Array element_copy(const Array& element);
/// Throws ArgumentError for a view that repeats elements, no part of which can be written.
void require_distinct(const Array& array, std::string_view operation);

}  // namespace kernlink::detail
#pragma GCC visibility pop
