// Finds what is dead, what must be stored, and what may stay pending.
//
//     t = a * b      no handle names t, so it need not be stored
//     y = t + 1      a handle names y, but nothing asks for it: it stays pending...
//     a[0] = 5       ...unless this follows, after which y could no longer be computed
#include "schedule/liveness.hpp"

#include <climits>

namespace kernlink::ir {
namespace {

constexpr int never = INT_MAX;

void find_values(const Graph& graph, Liveness& result) {
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    const Graph::Node& node = graph.nodes[index];
    if (node.target != none) result.buffers[node.target].value = node.defines ? index : none;
  }
  for (std::size_t buffer = 0; buffer < graph.buffers.size(); ++buffer) {
    Liveness::OfBuffer& own = result.buffers[buffer];
    own.kept = graph.buffers[buffer].kept || graph.buffers[buffer].demanded;
    if (own.value != none) result.nodes[own.value].is_value = true;
  }
}

void find_validity(const Graph& graph, Liveness& result) {
  const int count = static_cast<int>(graph.nodes.size());
  std::vector<int> next_write(graph.buffers.size(), never);
  for (std::size_t buffer = 0; buffer < graph.buffers.size(); ++buffer) {
    if (graph.buffers[buffer].expires) next_write[buffer] = count;
  }
  for (int index = count; index-- > 0;) {
    const Graph::Node& node = graph.nodes[index];
    int& valid_until = result.nodes[index].valid_until = never;
    for (const int input : node.inputs) {
      if (input != none) valid_until = std::min(valid_until, next_write[input]);
    }
    if (!node.defines) next_write[node.target] = index;
  }
}

/// Reasons to store a value that is kept. They pass from an unnamed operand to its reader, so that it is the
/// end of an expression that gets stored, and not its middle.
struct Reasons {
  /// An operand is about to change.
  bool stale = false;
  /// Using it means computing it a second time.
  bool repeated = false;
};

std::vector<Reasons> reasons_to_store(const Graph& graph, const Liveness& liveness) {
  std::vector<Reasons> reasons(graph.nodes.size());
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Graph::Node& node = graph.nodes[index];
    Reasons& own = reasons[index];
    own.stale = liveness.nodes[index].valid_until != never;
    own.repeated = node.computed_before && !node.trivial;
    for (const int input : node.inputs) {
      if (input == none || liveness.buffers[input].kept || liveness.buffers[input].value == none) continue;
      const Reasons& inherited = reasons[liveness.buffers[input].value];
      own.stale = own.stale || inherited.stale;
      own.repeated = own.repeated || inherited.repeated;
    }
  }
  return reasons;
}

}  // namespace

bool covers(const IndexMap& map, const Dims& shape, std::int64_t buffer_bytes) {
  std::int64_t bytes = map.type.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (map.strides[axis] != 0) bytes *= shape[axis];
  }
  return bytes == buffer_bytes;
}

Liveness liveness_of(const Graph& graph) {
  Liveness result{std::vector<Liveness::OfNode>(graph.nodes.size()),
                  std::vector<Liveness::OfBuffer>(graph.buffers.size())};
  find_values(graph, result);
  find_validity(graph, result);
  const std::vector<Reasons> reasons = reasons_to_store(graph, result);

  // Going backwards, these describe the version of each buffer that the current node leaves behind.
  std::vector<char> is_read(graph.buffers.size());
  std::vector<int> overwritten_by(graph.buffers.size(), none);
  for (int index = static_cast<int>(graph.nodes.size()); index-- > 0;) {
    const Graph::Node& node = graph.nodes[index];
    Liveness::OfNode& own = result.nodes[index];
    bool stays_pending = false;
    if (node.target == none) {
      own.wanted = true;
    } else if (own.is_value) {
      const bool kept = result.buffers[node.target].kept, read = is_read[node.target] != 0;
      const bool has_reason = node.urgent || reasons[index].stale || (read && reasons[index].repeated);
      own.must_store = graph.buffers[node.target].demanded || (kept && has_reason);
      own.wanted = own.must_store || read;
      stays_pending = kept && !own.must_store;
    } else {
      own.must_store = result.buffers[node.target].kept && overwritten_by[node.target] == none;
      own.wanted = own.must_store || is_read[node.target] != 0;
      if (!own.wanted) own.overwritten_by = overwritten_by[node.target];
      if (own.wanted && covers(*node.statement, graph.buffers[node.target].bytes)) {
        overwritten_by[node.target] = index;
        is_read[node.target] = 0;
      }
    }
    for (const int input : node.inputs) {
      if (input == none) continue;
      if (own.wanted) is_read[input] = 1;
      if (stays_pending) result.buffers[input].kept = true;
    }
  }
  return result;
}

}  // namespace kernlink::ir
