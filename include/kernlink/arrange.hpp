#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "kernlink/copies.hpp"

// Joining, repeating and padding, as NumPy has them. They throw ArgumentError for an axis that is absent and
// for shapes that do not fit.
#pragma GCC visibility push(default)
namespace kernlink {

/// @python axis, out
struct JoinOptions {
  /// With none, `concat` takes each array as one row.
  std::optional<int> axis = 0;
  /// By default, the type that holds all the arrays' values.
  std::optional<DType> dtype = {};
  Casting casting = Casting::same_kind;
};
/// Joins arrays along an axis that they have.
/// @also concatenate
Array concat(const std::vector<Array>& arrays, const JoinOptions& options = {});
/// Joins arrays of one shape along a new axis.
Array stack(const std::vector<Array>& arrays, const JoinOptions& options = {});

struct StackOptions {
  std::optional<DType> dtype = {};
  Casting casting = Casting::same_kind;
};
/// Joins arrays one below another, where a row counts as a matrix of one row.
/// @also row_stack
Array vstack(const std::vector<Array>& tup, const StackOptions& options = {});
/// Joins matrices side by side, or rows end to end.
Array hstack(const std::vector<Array>& tup, const StackOptions& options = {});
/// Joins arrays along the third axis.
Array dstack(const std::vector<Array>& tup);
/// Joins arrays side by side, where an array of one axis counts as a column.
Array column_stack(const std::vector<Array>& tup);

/// An array, or a list of these, such as `{{a, b}, {c, d}}`.
struct Blocks {
  Blocks(Array array) : array(std::move(array)) {}
  Blocks(std::initializer_list<Blocks> parts) : parts(parts) {}
  explicit Blocks(std::vector<Blocks> parts) : parts(std::move(parts)) {}

  std::optional<Array> array;
  std::vector<Blocks> parts;
};
/// Joins nested lists of arrays: the innermost along the last axis, those lists along the one before, and so
/// on.
Array block(const Blocks& arrays);

/// `arr` followed by `values` along an axis, or with both as one row.
Array append(const Array& arr, const Array& values, std::optional<int> axis = {});
/// A copy with `values` before the positions `obj` of an axis, or of all as one row.
Array insert(const Array& arr, const Pick& obj, const Array& values, std::optional<int> axis = {});
/// A copy without the positions `obj` of an axis, or of all as one row.
Array delete_(const Array& arr, const Pick& obj, std::optional<int> axis = {});
/// A view without the zeros at the front ("f"), the back ("b") or both, along the axes given or all. It waits
/// for the device.
Array trim_zeros(const Array& filt, std::string_view trim = "fb", const Axes& axis = {});

/// The whole array, repeated so many times along each axis.
/// @python a|A, reps
Array tile(const Array& a, Shape reps);
/// Each entry of an axis, or each element, repeated. With a count for each, it waits for the device.
/// @method
Array repeat(const Array& a, const Operand& repeats, std::optional<int> axis = {});
/// An array of another size, filled with the elements of `a` over and over.
Array resize(const Array& a, const Shape& new_shape);
/// A copy moved along each axis by its shift, or as one row, wrapping round.
Array roll(const Array& a, Shape shift, const Axes& axis = {});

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
/// What lies past the end of `a b c`: a constant, `c c`, `a b`, `b a`, `c b`, a ramp from `c`, a statistic of
/// the line, or zeros.
enum class PadMode {
  constant,
  edge,
  wrap,
  reflect,
  symmetric,
  linear_ramp,
  maximum,
  minimum,
  mean,
  median,
  empty
};
/// An odd reflection also mirrors the values, about the one at the edge.
enum class Reflection { even, odd };
/// Each list has an entry for each axis, or one for all.
/// @python mode
struct PadOptions {
  PadMode mode = PadMode::constant;
  /// The constants, which are 0 by default.
  std::optional<std::vector<PadValues>> constant_values = {};
  /// Where the ramps end, which is 0 by default.
  std::optional<std::vector<PadValues>> end_values = {};
  /// How many entries at each end a statistic takes, which is all by default.
  std::optional<std::vector<PadWidth>> stat_length = {};
  Reflection reflect_type = Reflection::even;
};
/// A copy with entries added at the ends of its axes. There is a width for each axis, or one for all.
Array pad(const Array& array, std::vector<PadWidth> pad_width, const PadOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
