#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kernlink/copies.hpp"
#include "kernlink/reduce.hpp"

// The methods that NumPy's ufuncs have. `function` is the name of an element-wise function, such as "add", so
// `ufunc::reduce("add", a)` is Python's `add.reduce(a)`.
#pragma GCC visibility push(default)
namespace kernlink::ufunc {

struct CallOptions {
  /// Where to write the result.
  std::optional<Array> out = {};
  /// Which elements of `out` are written. With no `out`, the others are zero.
  std::optional<Array> where = {};
  /// The type in which it computes.
  std::optional<DType> dtype = {};
  Casting casting = Casting::same_kind;
};
/// The function of `operands`.
/// @python function, *operands, order, subok
Array call(std::string_view function, const std::vector<Operand>& operands, const CallOptions& options = {});

/// @python axis, dtype, out, keepdims, initial, where
struct ReduceOptions {
  /// With none, all axes.
  std::optional<Axes> axis = 0;
  bool keepdims = false;
  std::optional<DType> dtype = {};
  /// A value that comes before the first element.
  std::optional<Scalar> initial = {};
  /// Which elements count.
  std::optional<Array> where = {};
};
/// Combines the elements along axes by a binary function, from first to last.
Array reduce(std::string_view function, const Array& array, const ReduceOptions& options = {});

/// @python axis, dtype, out
struct AlongOptions {
  int axis = 0;
  std::optional<DType> dtype = {};
};
/// The `reduce` of the elements up to and including each.
Array accumulate(std::string_view function, const Array& array, const AlongOptions& options = {});
/// The `reduce` from each of `indices` up to the next, or just its own entry if the next is not greater.
Array reduceat(std::string_view function, const Array& array, const Array& indices,
               const AlongOptions& options = {});
/// The function of every element of `a` with every element of `b`.
Array outer(std::string_view function, const Array& a, const Array& b, const CallOptions& options = {});
/// `a[indices] = function(a[indices], b)`, once for each time that a position is named. It gives the same
/// bits in every run.
/// @writes
void at(std::string_view function, const Array& a, const std::vector<Pick>& indices,
        const std::optional<Operand>& b = {});

}  // namespace kernlink::ufunc
#pragma GCC visibility pop
