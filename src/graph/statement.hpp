#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/small_vector.hpp"
#include "graph/operators.hpp"

// The statements of a deferred program. They hold only types, shapes and numbers, so that everything which is
// made from them can be tested with no device.
namespace kernlink::ir {

using Dims = SmallVector<std::int64_t, 4>;
/// A number as a kernel takes it, where float16 is a float.
using NumberBytes = std::array<std::byte, 16>;

/// The product of `shape`'s extents from axis `first` up to `end`.
inline std::int64_t count_of(const Dims& shape, std::size_t first = 0, std::size_t end = SIZE_MAX) {
  std::int64_t count = 1;
  for (std::size_t axis = first; axis < end && axis < shape.size(); ++axis) count *= shape[axis];
  return count;
}

/// Where a statement's elements lie in a buffer: at `offset` plus each coordinate times its stride. Slices,
/// transposes, broadcasts and reshapes are all such maps. Both count elements of `type`.
struct IndexMap {
  DType type;
  std::int64_t offset = 0;
  /// One for each axis of the statement.
  Dims strides = {};

  friend bool operator==(const IndexMap&, const IndexMap&) = default;
};

struct Operand {
  enum class Kind : char {
    buffer,
    /// One number for all elements. It is an argument of the kernel, so a new value compiles nothing.
    number,
    /// The position that `map` gives, as an int64. It reads no memory.
    position
  };

  Operand(Kind kind, DType stored, DType converted) : kind(kind), map{stored}, converted(converted) {}

  Kind kind;
  IndexMap map;
  /// The type that it is converted to before it is used.
  DType converted;
  /// For the operand of a call: about how many times each element is read.
  std::uint8_t times_read = 1;
  NumberBytes number = {};
  /// For an index of a gather: its values are below `range`, and each unit moves the source by `step`.
  std::int64_t step = 0;
  std::int64_t range = 0;
};

/// Elements seen as `outer` slabs, each of `length` positions that are `inner` elements apart.
struct Lines {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// The neighbouring axes from `first` up to `end`.
struct AxisRange {
  int first = 0;
  int end = 0;

  bool empty() const { return first == end; }
  bool contains(std::size_t axis) const {
    return first <= static_cast<int>(axis) && static_cast<int>(axis) < end;
  }
  Lines lines_of(const Dims& shape) const {
    return {count_of(shape, 0, first), count_of(shape, first, end), count_of(shape, end)};
  }
  friend bool operator==(const AxisRange&, const AxisRange&) = default;
};

/// `target = function(operands)`, for each element of `shape`.
struct Statement {
  enum class Kind : char {
    /// An element-wise function, or with no function a copy.
    map,
    /// The first operand, moved by the indices that follow it. Rolls and pads are gathers too.
    gather,
    /// Combines the first operand along the `reduced` axes by `function`. The second operand is the identity.
    reduce,
    /// Writes the second operand at the positions in the target's buffer that the first gives, unless they
    /// are
    /// negative. With a `function`, each value is combined with what is there. The target's strides are all
    /// 0. A GPU writes in any order, and the only function that it has is `maximum` of int32 values from 0
    /// up.
    scatter,
    /// A kernel that is written by hand, such as a filter or a scan. Each result may depend on any element of
    /// the operand. `function` only names it.
    call
  };

  Kind kind = Kind::map;
  /// For a scatter on a CPU: whether positions may repeat, so that the order of writing matters.
  bool in_order = false;
  const Operator* function = nullptr;
  /// No axis has an extent of 1 or 0. A vector's components are one more axis.
  Dims shape = {};
  /// Its strides along reduced axes are 0.
  IndexMap target = {bool_};
  SmallVector<Operand, 3> operands = {};
  AxisRange reduced = {};
};

}  // namespace kernlink::ir

namespace kernlink {
using ir::Lines;
}
