#pragma once

#include <string>
#include <vector>

#include "base/hash.hpp"
#include "graph/statement.hpp"

namespace kernlink::ir {

/// Stands for no buffer, no instruction and so on.
inline constexpr int none = -1;

/// A part of a deferred program that is about to run: statements in order, and the buffers that link them.
struct Graph {
  struct Buffer {
    std::int64_t bytes = 0;
    /// A handle, or a statement outside the graph, may still read it.
    bool kept = false;
    /// It must hold its values when the graph has run.
    bool demanded = false;
    /// It will be written or freed next, so nothing may be left pending on it.
    bool expires = false;
  };

  struct Node {
    const Statement* statement;
    /// With `none`, the node is the last, and its values go to a kernel that the caller will launch.
    int target;
    /// The buffer of each operand, or `none`.
    SmallVector<int, 3> inputs = {};
    /// A definition gives a new buffer all its values, in row-major order. Any other node is an update.
    bool defines = true;
    /// A definition that is stored if it is kept. Others may stay pending.
    bool urgent = false;
    /// A definition that an earlier kernel has computed without storing it.
    bool computed_before = false;
    /// A definition that reads no memory and is short, and so is never worth storing.
    bool trivial = false;
  };

  SmallVector<Node, 8> nodes;
  SmallVector<Buffer, 12> buffers;
};

/// For each buffer, a number of bytes.
using Offsets = SmallVector<std::int64_t, 12>;

/// For each buffer, about where the first statement that uses it starts. A schedule stays right when all the
/// views of a buffer move together, as `a[i - 1]` and `a[i]` do in a loop.
Offsets origins_of(const Graph& graph);

/// A hash of all that a schedule depends on, which is all but the values of numbers and the `origins`.
Hash structure_of(const Graph& graph, const Offsets& origins);

/// Such as `add`, `gather` or `reduce axes 0:1 by add`.
std::string action_text(const Statement& statement);
/// A line for each statement, such as `b2 = add(b0[3 + (1)], number) over (100)`.
std::string text_of(const Graph& graph);
/// `b0[3 + (1)]`, which has the offset and the strides.
std::string text_of(int buffer, const IndexMap& map);

}  // namespace kernlink::ir
