#pragma once

#include <string>

#include "compile/dialect.hpp"
#include "expr/node.hpp"

namespace kernlink {

/// How one fused kernel walks its elements. The axes are as few as the layouts allow, and all that the
/// kernel's source depends on is in `key()`: sizes, strides and numbers are arguments.
struct Plan {
  using Axes = SmallVector<std::int64_t, 4>;
  using Layout = SmallVector<std::int64_t, 32>;

  /// The output, a buffer or a counter.
  struct Stream {
    /// Where element `i` is: at `i`, at 0, or where its coordinates and `strides` put it.
    enum class Walk : char { flat, fixed, strided };

    /// Null for a counter.
    const View* view;
    DType type;
    Axes strides;
    Walk walk = Walk::strided;
    /// Whether a lane's `vector` elements are one aligned access.
    bool packed = false;
  };

  /// Stores `graph` into `out`, or where that is null reduces it with `combine`.
  Plan(const Graph& graph, const View* out, const Operator* combine, const WorkShape& shape);

  std::string key() const;
  /// The kernel's `Layout`, for groups that each take `span` elements.
  Layout layout(std::int64_t span) const;
  /// The elements that a group takes in one pass.
  std::int64_t tile() const { return std::int64_t{shape.group} * items * vector; }

  const Graph& graph;
  const Operator* const combine;
  const WorkShape shape;
  /// The output's first if there is one, and then the graph's in order.
  SmallVector<Stream, 4> streams;
  Axes extents;
  std::int64_t count = 1;
  int vector = 1;
  int items = 1;
  /// Whether positions fit 32 bits, and it matters.
  bool narrow = false;

 private:
  void order_axes();
  void merge_axes();
  void choose_accesses();
};

}  // namespace kernlink
