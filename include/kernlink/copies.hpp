#pragma once

#include <optional>

#include "kernlink/views.hpp"

// Copies and conversions of arrays, and the rules on their types.
#pragma GCC visibility push(default)
namespace kernlink {

/// Which conversions are allowed: none, those that keep every value, also those within a kind such as float64
/// to float32, or all.
enum class Casting { no, equiv, safe, same_kind, unsafe };
/// Whether `casting` allows the conversion.
bool can_cast(DType from_, DType to, Casting casting = Casting::safe);
/// The narrowest type that holds the values of both.
DType promote_types(DType type1, DType type2);
/// The type in which an array of `type` is combined with a number, which has no width of its own.
/// @native
DType result_type(DType type, const Scalar& number);

/// @python dtype, order, *, like
struct AsArrayOptions {
  std::optional<DType> dtype = {};
  Order order = Order::K;
  std::optional<Device> device = {};
  /// With none, it copies only where it must. With false, having to copy is an error.
  std::optional<bool> copy = {};
};
/// An Array of any data: `a` itself if that is one, and has the type, order and device that are asked for.
/// @loads @also asanyarray
Array asarray(const Array& a, const AsArrayOptions& options = {});
/// `a` in row-major order with no gaps, and with at least one axis.
/// @loads
Array ascontiguousarray(const Array& a, std::optional<DType> dtype = {});
/// `a` in column-major order with no gaps, and with at least one axis.
/// @loads
Array asfortranarray(const Array& a, std::optional<DType> dtype = {});
/// A copy, which keeps the image properties.
/// @loads @python a, order, subok
Array copy(const Array& a, Order order = Order::K);

/// @python order, casting, subok, copy
struct AsTypeOptions {
  Casting casting = Casting::unsafe;
  /// Without a copy, the result is `a` itself if nothing is to change.
  bool copy = true;
  std::optional<Device> device = {};
};
/// A plain array of another type. Integers wrap; floats that become integers saturate.
Array astype(const Array& a, DType dtype, const AsTypeOptions& options = {});

struct CopyToOptions {
  Casting casting = Casting::same_kind;
  /// Which elements are written.
  std::optional<Array> where = {};
};
/// Writes `src`, broadcast, into `dst`.
/// @writes
void copyto(const Array& dst, const Operand& src, const CopyToOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
