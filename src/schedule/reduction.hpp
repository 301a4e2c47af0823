#pragma once

#include "graph/statement.hpp"
#include "schedule/machine.hpp"

namespace kernlink::ir {

/// A line of at most this length is unrolled in one lane, and so fuses like an element-wise function.
inline constexpr std::int64_t longest_unrolled_line = 8;

/// How lanes share the lines of a reduction. It depends only on the lines and the machine, never on what the
/// reduction is fused with, so the order of combining, and each bit of the result, is always the same.
struct ReductionMethod {
  /// The lanes of a group.
  int group = 1;
  /// So many lanes lie along a line, and each takes `pack` neighbouring elements at a time.
  int depth = 1;
  int pack = 1;
  /// A group takes so many neighbouring lines of each of so many slabs.
  int width = 1;
  int slabs = 1;
  /// A line is cut into `chunks` of `span` positions. Their totals are a second reduction's input.
  std::int64_t span = 0;
  std::int64_t chunks = 1;
  /// Whether a group can hold a whole line, and so go over it again once it knows the total.
  bool on_chip = false;
};

ReductionMethod method_for(const Lines& lines, const Machine& machine);

/// Columns are read in order even by lanes that each take a whole line, so theirs may be twice as long.
inline bool is_unrolled(const Statement& statement) {
  if (statement.kind != Statement::Kind::reduce) return false;
  const Lines lines = statement.reduced.lines_of(statement.shape);
  return lines.length <= longest_unrolled_line * (lines.inner >= 32 ? 2 : 1);
}

}  // namespace kernlink::ir
