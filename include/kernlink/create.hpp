#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "kernlink/array.hpp"

// Making arrays. Those that are made of nothing are lazy, and take no memory when they fuse into an
// expression. Their default type is `real`, except that `full` and `arange` give int64 for integers.
#pragma GCC visibility push(default)
namespace kernlink {

/// @python dtype, order, *, like
struct ArrayOptions {
  std::optional<DType> dtype = {};
  /// With none, the array follows the first kernel or expression that uses it.
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
};

/// Takes its own copy of host data, and uploads nothing. A vector type takes its components from the last
/// axis. An image is scaled to a range of 1 if it becomes floating. Throws ArgumentError for a value that the
/// type cannot hold; rounding a float to a narrower one is allowed.
/// @native
Array load(const HostView& data, const ArrayOptions& options = {});
/// The same, taking over the memory where no conversion is needed.
/// @native
Array load(HostArray&& data, const ArrayOptions& options = {});
template <Element T>
Array load(std::initializer_list<T> values, const ArrayOptions& options = {}) {
  return load(HostView(values), options);
}
/// @native
Array load(const std::vector<bool>& values, const ArrayOptions& options = {});

struct AllocateOptions {
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
};
/// An array with no values, for a kernel to write. Throws ArgumentError for an extent below 1.
/// @python dtype, shape, *
Array allocate(DType dtype, Shape shape, const AllocateOptions& options = {});

/// An array of zeros, which takes no memory until it is needed.
Array zeros(Shape shape, const ArrayOptions& options = {});
/// An array of ones, which takes no memory until it is needed.
Array ones(Shape shape, const ArrayOptions& options = {});
/// An array to be filled later. Until then it holds zeros.
Array empty(Shape shape, const ArrayOptions& options = {});
/// An array of one number, or of an array that is repeated to fill it.
Array full(Shape shape, const Operand& fill_value, const ArrayOptions& options = {});

/// @python dtype, order, subok, shape
struct LikeOptions {
  std::optional<DType> dtype = {};
  std::optional<Shape> shape = {};
  std::optional<Device> device = {};
};
/// Zeros, with the shape, type and device of `a`.
/// @makes
Array zeros_like(const Array& a, const LikeOptions& options = {});
/// Ones, with the shape, type and device of `a`.
/// @makes
Array ones_like(const Array& a, const LikeOptions& options = {});
/// As `empty`, with the shape, type and device of `prototype`.
/// @makes
Array empty_like(const Array& prototype, const LikeOptions& options = {});
/// As `full`, with the shape, type and device of `a`. For integers, a fraction is dropped.
/// @makes
Array full_like(const Array& a, const Operand& fill_value, const LikeOptions& options = {});

/// Evenly spaced values from `start` up to but not including `stop`.
Array arange(Scalar start, Scalar stop, Scalar step, const ArrayOptions& options = {});
Array arange(Scalar start, Scalar stop, const ArrayOptions& options = {});
Array arange(Scalar stop, const ArrayOptions& options = {});

/// @python endpoint, dtype, axis
struct LinspaceOptions {
  bool endpoint = true;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
  /// Where the ends are arrays, the axis of the result that runs between them.
  int axis = 0;
};
/// `num` evenly spaced values from `start` to `stop`.
Array linspace(const Operand& start, const Operand& stop, std::int64_t num = 50,
               const LinspaceOptions& options = {});
/// `num` values from `start` to `stop`, each a constant multiple of the one before.
/// @makes
Array geomspace(const Operand& start, const Operand& stop, std::int64_t num = 50,
                const LinspaceOptions& options = {});

struct LogspaceOptions {
  bool endpoint = true;
  Operand base = 10.0;
  std::optional<DType> dtype = {};
  int axis = 0;
  std::optional<Device> device = {};
};
/// The powers of `base` whose `num` exponents are evenly spaced from `start` to `stop`.
/// @makes
Array logspace(const Operand& start, const Operand& stop, std::int64_t num = 50,
               const LogspaceOptions& options = {});

/// With `xy` the first array runs along the columns, and with `ij` along the rows.
enum class GridIndexing { xy, ij };
struct MeshgridOptions {
  /// Without a copy, the results are views that repeat their elements.
  bool copy = true;
  /// Whether each result has one entry along the other arrays' axes.
  bool sparse = false;
  GridIndexing indexing = GridIndexing::xy;
};
/// For each of some rows of coordinates, its value at every point of the grid that they span.
/// @makes @python *xi
std::vector<Array> meshgrid(const std::vector<Array>& xi, const MeshgridOptions& options = {});
/// Each element's position along each axis. The first axis of the result counts those axes.
Array indices(const Shape& dimensions, const ArrayOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
