#pragma once

#include "graph/graph.hpp"

namespace kernlink::ir {

/// What a graph must compute and store. This is the first pass of scheduling.
struct Liveness {
  struct OfNode {
    /// Whether anything needs its values from this run.
    bool wanted = false;
    /// Whether its values must be in its buffer afterwards.
    bool must_store = false;
    /// Whether it is a definition whose buffer no update changes, and so a plain value.
    bool is_value = false;
    /// The first later node that writes one of its operands. It can be computed up to that node, not after.
    int valid_until = 0;
    /// For a write that nothing reads: the node that overwrites it, if there is one.
    int overwritten_by = none;
  };

  struct OfBuffer {
    /// The node that defines it, if it is a plain value.
    int value = none;
    /// Whether a handle, or a statement that stays pending, may read it afterwards.
    bool kept = false;
  };

  std::vector<OfNode> nodes;
  std::vector<OfBuffer> buffers;
};

Liveness liveness_of(const Graph& graph);

/// Whether `map` over `shape` reaches every byte of a buffer. It repeats no element, as a target never does.
bool covers(const IndexMap& map, const Dims& shape, std::int64_t buffer_bytes);
/// Whether a statement replaces every byte of its target's buffer.
inline bool covers(const Statement& statement, std::int64_t buffer_bytes) {
  return statement.kind != Statement::Kind::scatter &&
         covers(statement.target, statement.shape, buffer_bytes);
}

}  // namespace kernlink::ir
