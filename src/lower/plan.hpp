#pragma once

#include <optional>
#include <string>

#include "schedule/kernel.hpp"
#include "schedule/reduction.hpp"

namespace kernlink::ir {

/// How a kernel walks its elements on one machine. The axes are as few as the layouts allow. Sizes, strides
/// and numbers are arguments, so that one compiled kernel serves them all.
struct Plan {
  /// Each is a kernel file of this folder.
  enum class Walk : char { runs, batches, tiles, squares, reduce_runs, reduce_tiles, input };

  /// The axes are in three parts: those before the reduced ones, those, and the rest. With no reduction all
  /// are in `line`.
  enum Part { outer, line, inner };
  /// Where element `i` of a part lies: at 0, at `i`, at `i` times a stride, or where its coordinates put it.
  enum class Spacing : char { fixed, unit, even, strided };

  /// Strides that some streams have in common, and whose positions are computed once.
  struct Pattern {
    Dims strides;
    std::array<Spacing, 3> spacing = {};
  };

  /// A read or an output.
  struct Stream {
    const Reference* reference;
    /// `none` for an indirect read.
    int pattern = none;
    /// Whether the `vector_for` elements that a lane takes together are one aligned access.
    bool packed = false;
    /// Whether its neighbours in memory lie along the last axis but one, as a transposed array's do.
    bool crosses = false;
  };

  /// `buffers` are the graph's.
  Plan(const Kernel& kernel, std::span<const Graph::Buffer> buffers, const Machine& machine);
  /// For a built-in's kernel, which counts elements in row-major order and reads them in packs of `vector`.
  /// If it is the kernel's call, it gives its results in packs of `result_vector`.
  Plan(const Kernel& kernel, std::span<const Graph::Buffer> buffers, const Machine& machine, int vector,
       int result_vector = 0);

  /// All that the source depends on.
  std::string key() const;
  /// The `Layout` of layout.kl.
  std::vector<std::int64_t> layout() const;
  /// Moves the streams of a `layout` by so many bytes for each of the graph's buffers.
  void move_streams(std::span<std::int64_t> layout, const Offsets& moves) const;
  std::int64_t groups() const;
  int vector_for(const Stream& stream) const {
    return result_vector > 0 && !stream.reference->feeds_call ? result_vector : vector;
  }
  /// A pattern's stride along the last axis, if the source has it as a constant.
  std::optional<std::int64_t> constant_step(const Pattern& pattern) const;

  const Kernel& kernel;
  Walk walk;
  int group;
  Dims extents;
  /// The axes of `line`, among `extents`.
  AxisRange lines;
  std::vector<Pattern> patterns;
  /// The kernel's reads, and then its outputs.
  std::vector<Stream> streams;
  /// The graph's buffers that are the kernel's arguments.
  std::vector<int> buffers;
  std::int64_t count;
  /// The elements, or the positions along a line, that one group takes.
  std::int64_t span = 0;
  /// A lane has `items` packs of `vector` elements in flight.
  int vector = 1;
  int items = 1;
  /// It is 0 unless the kernel has a call.
  int result_vector = 0;
  /// Where a stream crosses the outputs, the side of the square that each group takes. Otherwise 0.
  int side = 0;
  /// On a CPU, the extent of a last axis that is short enough to be a constant. Otherwise 0.
  int short_row = 0;
  /// Whether positions fit 32 bits, and it matters.
  bool narrow = false;

  ReductionMethod method = {};
  /// For each instruction, how many reductions or calls lie one after another on the way to it.
  std::vector<int> depth_in_totals;
  /// How many times the kernel goes over each line.
  int passes = 1;

 private:
  void add_streams();
  void permute(std::span<const int> order);
  void order_axes();
  void merge_axes();
  void classify_patterns();
  void find_crossing();
  void count_passes();
  void choose_width(std::span<const Graph::Buffer> all);
  int batch_elements() const;
  bool suits_batches() const;
  void choose_map_accesses(const Machine& machine);
  void choose_reduction_accesses(const Machine& machine);
  void choose_packs();
  bool can_pack(const Stream& stream) const;
  int most_elements() const;
  std::int64_t span_of_line() const { return std::min(span, lines.lines_of(extents).length); }
};

}  // namespace kernlink::ir
