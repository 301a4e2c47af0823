#pragma once

#include <span>
#include <string>

#include "array/node.hpp"
#include "compile/dialect.hpp"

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
    /// Whether its neighbours in memory lie along the last axis but one, as a transposed array's do.
    bool crosses = false;
  };

  /// Stores `graph` into `out`, or where that is null reduces it with `combine`.
  Plan(const Graph& graph, const View* out, const Operator* combine, const WorkShape& shape);
  /// Feeds another kernel with `graph`'s elements, in row-major order over its axes as `order` has them and
  /// then over a vector's components, in packs of `vector`.
  Plan(const Graph& graph, std::span<const int> order, int vector, const WorkShape& shape);

  std::string key() const;
  /// The kernel's `Layout`, for groups that each take `span` elements.
  Layout layout(std::int64_t span) const;
  /// The elements that a group takes in one pass.
  std::int64_t tile() const { return std::int64_t{shape.group} * items * vector; }
  std::int64_t groups(std::int64_t span) const;

  const Graph& graph;
  const Operator* const combine;
  const bool stores;
  const WorkShape shape;
  /// The output's first if there is one, and then the graph's in order.
  SmallVector<Stream, 4> streams;
  Axes extents;
  std::int64_t count = 1;
  int vector = 1;
  int items = 1;
  /// Where a stream crosses the output, the side of the square that each group takes. Otherwise 0.
  int side = 0;
  /// Whether positions fit 32 bits, and it matters.
  bool narrow = false;

 private:
  void add_streams(const View* out);
  void permute(std::span<const int> order);
  void order_axes();
  void merge_axes();
  void find_crossing();
  void choose_width();
  void choose_accesses();
  bool can_pack(const Stream& stream) const;
};

}  // namespace kernlink
