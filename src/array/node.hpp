#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "array/view.hpp"
#include "base/small_vector.hpp"
#include "graph/operators.hpp"

namespace kernlink {

/// Compile time grows faster than a graph does, so a larger one is computed in parts.
inline constexpr int max_operations = 64;
inline constexpr int max_buffers = 16;

struct Node;
using NodePtr = std::shared_ptr<const Node>;

/// One step of a lazy expression. Nodes never change, so expressions share them freely.
struct Node {
  enum class Kind : char { buffer, counter, constant, cast, operation };

  Kind kind;
  DType dtype;
  Shape shape;
  /// A buffer's elements, which are not pending.
  std::shared_ptr<const View> view = {};
  /// A counter's value is the sum of each coordinate times its step.
  Shape steps = {};
  /// A constant as a kernel takes it, where float16 is a float.
  std::array<std::byte, 16> value = {};
  const Operator* function = nullptr;
  /// Those that it has come first.
  std::array<NodePtr, 3> inputs = {};
  /// Whether some launch has computed it. Rather than be computed again and again, it is stored at its next
  /// use.
  mutable std::atomic<bool> launched = false;

  bool is_leaf() const { return !inputs[0]; }
};

/// A node, and the pending storage that it was taken from, if any. Another thread may compute that storage
/// and then write its inputs, so the node is good only while the storage is pending.
struct Term {
  NodePtr node;
  const Storage* premise = nullptr;

  bool holds() const { return premise == nullptr || premise->pending(); }
};

NodePtr buffer_node(std::shared_ptr<const View> view);
NodePtr counter_node(Shape shape, Shape steps);
/// Null if an integer type cannot hold `number`. One too large for a float is infinite.
NodePtr constant_node(const Scalar& number, DType type, Shape shape = {});
/// `input` with components of `type`'s kind. Its width stays.
NodePtr cast_node(NodePtr input, DType type);
NodePtr operation_node(const Operator& function, DType type, Shape shape, std::array<NodePtr, 3> inputs);
/// The same step or constant on other inputs, and perhaps in another shape.
NodePtr with_inputs(const Node& node, std::array<NodePtr, 3> inputs, const std::optional<Shape>& shape = {});

/// Its axes as they lie in the first buffer that has them all, slowest first.
std::vector<int> memory_order(const Node& root);

/// An expression's nodes, each after its inputs. Buffers of the same elements are one.
struct Graph {
  struct Step {
    const Node* node;
    /// Positions in `steps`.
    std::array<int, 3> inputs;
  };

  explicit Graph(const Node& root);

  SmallVector<Step, 16> steps;
  int operations = 0;
  int buffers = 0;

 private:
  int add(const Node& node);
};

}  // namespace kernlink
