#pragma once

#include <span>

#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/detail/numpy_rules.hpp"
#include "kernlink/kernlink.hpp"
#include "ops/axes.hpp"

// The small pieces that NumPy's operations are composed from.
namespace kernlink {

/// A number becomes an array with no axes, of its default type.
inline Array as_array(const Operand& operand) {
  return operand.array() != nullptr ? *operand.array() : full({}, operand);
}
inline DType dtype_in(const Operand& operand) {
  return operand.array() != nullptr ? operand.array()->dtype() : operand.scalar()->dtype();
}
/// `operand` in `type`, converted as an assignment would convert it.
Array as_assigned(const Operand& operand, DType type);
/// The type in which operands are combined, where numbers have no width of their own. It is bool for none.
DType common_type(std::span<const Operand> operands);
/// Throws OverflowError for a value that `type` cannot hold.
void require_fits(const Scalar& value, DType type, std::string_view operation);
/// Throws ArgumentError for a complex number.
double as_double(const Scalar& number, std::string_view operation);

/// All the elements as one row.
inline Array flat(const Array& array) { return array.reshape({array.size()}); }
/// `array`, or one row of it if there is no axis.
inline Array flat_unless(const std::optional<int>& axis, const Array& array) {
  return axis ? array : flat(array);
}
/// A pending plain copy.
inline Array copied(const Array& array) { return array.astype(array.dtype()); }
/// A view with axes of one entry in front, until there are `rank` axes.
Array with_rank(const Array& array, int rank);
/// A view of a row that broadcasts along `axis` of an array with `rank` axes.
Array laid_along(const Array& row, int axis, int rank);
inline Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}
/// `pick` along `axis`, and the whole of each axis before it.
inline std::vector<Pick> picks_along(int axis, const Pick& pick) {
  std::vector<Pick> picks(axis, Slice{});
  picks.push_back(pick);
  return picks;
}
/// Whether `order` reads `array` with its first axis running fastest.
inline bool runs_by_columns(const Array& array, Order order) {
  return order == Order::F ||
         (order == Order::A && detail::is_column_major(array) && !detail::is_row_major(array));
}
/// Throws ArgumentError unless `array`, which is the argument `name`, has one axis.
void require_row(const Array& array, std::string_view name, std::string_view operation);

/// Options for an array of `type` on the device of `neighbour`, if that has settled on one.
ArrayOptions beside(const Array& neighbour, DType type);
/// 0, 1, 2 and so on, in int64.
inline Array positions_beside(const Array& neighbour, std::int64_t count) {
  return counter_array({count}, {1}, View::of(neighbour, {}).home());
}
/// `array` on `device`, if one is given.
Array placed_on(const Array& array, const std::optional<Device>& device);

/// `type`, or its 32-bit counterpart if the device of `neighbour` has no float64.
inline DType supported_beside(const Array& neighbour, DType type) {
  return supported_type(type, View::of(neighbour, {}).home());
}
/// Integers and bool become `real`.
inline Array as_inexact(const Array& array) {
  return is_inexact(array.dtype()) ? array : array.astype(supported_beside(array, float64));
}
/// The distance from 1 to the next value, and the greatest finite value, of floats or complex numbers.
double epsilon_of(DType type);
double greatest_of(DType type);

inline Array conjugated(const Array& array) { return array.dtype().is_complex() ? conj(array) : array; }
inline Array squared_magnitude(const Array& array) {
  return array.dtype().is_complex() ? square(real(array)) + square(imag(array)) : square(array);
}

/// Throws ArgumentError for a conversion that `casting` does not allow.
void require_casting(DType from, DType to, Casting casting, std::string_view operation);

}  // namespace kernlink
