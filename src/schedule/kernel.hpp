#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace kernlink::ir {

/// The elements of a buffer that a kernel reads or writes, one for each element of the kernel's shape.
struct Reference {
  /// With `none`, it stands for the positions themselves.
  int buffer;
  IndexMap map;
  /// Whether the kernel computes the positions. It may then reach any element, and `map` has only a type.
  bool indirect = false;
  /// Whether it is read on the way to a call's operand, and so for other elements than the lane's own.
  bool feeds_call = false;

  friend bool operator==(const Reference&, const Reference&) = default;
};

/// One value that a kernel computes for each element.
struct Instruction {
  enum class Kind : char {
    /// The number that `immediate` names; see `NumberSource`.
    number,
    /// What the reference `immediate` has for this element.
    load,
    /// What the indirect reference `immediate` has at the position that is its input.
    load_at,
    /// Arithmetic on positions: `inputs[0] + inputs[1] * immediate`, and `inputs[0]` over or modulo
    /// `immediate`.
    advance,
    quotient,
    remainder,
    cast,
    apply,
    /// The total of `inputs[0]` along the element's line, starting from the identity `inputs[1]`.
    reduce,
    /// What the call of the node `immediate` makes of all the values of `inputs[0]`. A kernel has at most
    /// one.
    call
  };

  Kind kind;
  DType type;
  /// Earlier instructions. Unused slots are `none` and come last.
  std::array<int, 3> inputs = {none, none, none};
  const Operator* function = nullptr;
  std::int64_t immediate = 0;

  bool reads_reference() const { return kind == Kind::load || kind == Kind::load_at; }
  /// Whether it needs its input for other elements too.
  bool is_collective() const { return kind == Kind::reduce || kind == Kind::call; }
  bool is_position_arithmetic() const { return kind >= Kind::advance && kind <= Kind::remainder; }
  bool is_unit_advance() const { return kind == Kind::advance && immediate == 1; }
  friend bool operator==(const Instruction&, const Instruction&) = default;
};

/// Which operand of which node of the graph a number is.
struct NumberSource {
  int node;
  int operand;

  std::int64_t packed() const { return std::int64_t{node} << 8 | operand; }
  static NumberSource of(const Instruction& number) {
    return {static_cast<int>(number.immediate >> 8), static_cast<int>(number.immediate & 255)};
  }
};

struct Output {
  Reference reference;
  int value;
  /// Whether it is written once for each line of a reduction, rather than for each element.
  bool per_line = false;
  /// For a scatter, whose reference is indirect: the instruction that gives the position, and the statement's
  /// function.
  int position = none;
  const Operator* combine = nullptr;
};

/// Below this many elements a launch costs more than the work, so even unrelated tasks share one.
inline constexpr std::int64_t launch_bound_elements = 1 << 18;

/// What one launch does. It is as if all its reads came before all its writes.
struct Kernel {
  Dims shape;
  AxisRange reduced = {};
  std::vector<Reference> reads = {};
  std::vector<Instruction> instructions = {};
  SmallVector<Output, 2> outputs = {};
  /// No position that it computes by `advance` is further from 0.
  std::int64_t largest_position = 0;
  /// As `Statement::in_order`.
  bool in_order = false;

  /// These give the index of an equal entry if there is one, and else add it.
  int add(const Reference& read);
  int add(const Instruction& instruction);

  /// Whether it writes by indices. That is then its only output.
  bool scatters() const { return !outputs.empty() && outputs[0].reference.indirect; }
  /// Null if it has none.
  const Instruction* call() const;
  /// The part that computes its call's operand, for a built-in to read.
  Kernel before_call() const;
  /// Drops the instructions and reads that no output needs.
  void remove_dead_code();
  /// Such as "fused(subtract, square, reduce by add)", which is what traces and faults call it.
  std::string name() const;
};

/// Whether neighbouring elements of a row lie close together in memory, or may do so.
bool lies_along_rows(const Reference& reference);

/// Whether two references, each over its own shape, may have a byte of one buffer in common.
bool may_overlap(const Reference& a, const Dims& a_shape, const Reference& b, const Dims& b_shape);

}  // namespace kernlink::ir
