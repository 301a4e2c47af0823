#pragma once

#include <optional>

#include "array/view.hpp"

// What the host knows of an array's values, by which it can save a wait for the device. A write forgets it
// all.
namespace kernlink {

/// Wide enough for any integer type, and for the product of two.
__extension__ using WideInteger = __int128;

WideInteger wide_integer(const Scalar& integer);

/// No element is outside these.
struct Bounds {
  WideInteger low;
  WideInteger high;

  bool lie_within(const Bounds& other) const { return low >= other.low && high <= other.high; }
};

/// The least and the greatest value of bool or an integer type.
Bounds bounds_of_type(DType type);
/// Bounds for an array of integers that need no work on the device: those of its type, those that were
/// remembered, or those that follow from the expression that it is pending on.
Bounds known_bounds(const Array& integers);
/// The least and the greatest element, if the host holds the values and reading them costs little.
std::optional<Bounds> bounds_on_host(const Array& integers);

/// Counts the writes to an array's storage. A fact is remembered with the version that it was found for.
std::uint64_t version_of(const Array& array);
void remember_bounds(const Array& integers, const Bounds& bounds, std::uint64_t version);

/// The last few statements that a pending array is computed by, as words. Arrays with equal words have equal
/// values, as the masks of `a[a > 0] = 1 / a[a > 0]` do. It is empty where that cannot be told.
std::vector<std::int64_t> expression_of(const Array& array);

/// The positions of a mask's true elements.
std::optional<Array> known_positions(const Array& mask);
void remember_positions(const Array& mask, const Array& positions, std::uint64_t version);

}  // namespace kernlink
