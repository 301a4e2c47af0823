#pragma once

#include <array>

#include "device/backend.hpp"
#include "graph/statement.hpp"
#include "interpret/opcode.hpp"
#include "schedule/reduction.hpp"

namespace kernlink {

/// Up to so many elements, a statement takes an interpreter less time than the host needs to fuse it.
inline constexpr int most_interpreted_elements = 2048;
/// An interpreter can take so many, which is worth it for a statement that would be scheduled for one use.
inline constexpr int most_command_elements = 32768;
inline constexpr int most_interpreted_operands = 3;

/// Whether the statement is small, and of a kind that interpreters run.
bool is_interpretable(const ir::Statement& statement, int most_elements = most_interpreted_elements);

/// A statement as an interpreter takes it: with opcodes for its function and its casts, and with as few axes
/// as possible.
struct Command {
  /// As many as a small statement can have, since no extent is below 2.
  static constexpr int most_axes = std::bit_width(unsigned{most_interpreted_elements}) - 1;
  using Strides = std::array<std::int32_t, most_axes>;

  /// An operand or the target.
  struct Place {
    ir::Operand::Kind kind = ir::Operand::Kind::buffer;
    /// The bytes of an element as it is stored.
    std::uint8_t size;
    Opcode cast;
    /// The caller sets it, for a buffer.
    Address block;
    /// These count elements.
    std::int64_t offset;
    Strides strides;
    /// For an index of a gather: the elements by which each unit moves the source.
    std::int64_t step;
    /// For a number, as it would be stored.
    alignas(16) ir::NumberBytes number;
  };

  /// The statement `is_interpretable`.
  Command(const ir::Statement& statement, const ir::Machine& machine);
  /// An element-wise function of one row, whose length and places the caller sets.
  Command(const Operator* function, DType working)
      : kind(ir::Statement::Kind::map), opcode(opcode_for(function, working)), rank(1), operand_count(0) {
    extents[0] = 1;
  }

  void set_target(DType type, std::int64_t offset, std::int64_t stride) {
    set(target, type, type, offset, stride);
  }
  Place& add_operand(DType stored, DType converted, std::int64_t offset, std::int64_t stride) {
    return set(all_operands[operand_count++], stored, converted, offset, stride);
  }
  void add_number(const ir::NumberBytes& bytes, DType type);

  std::span<const Place> operands() const { return {all_operands.data(), operand_count}; }

  ir::Statement::Kind kind;
  Opcode opcode;
  int count = 1;
  /// At least 1.
  int rank = 0;
  std::array<int, most_axes> extents;
  Place target;
  std::size_t operand_count;
  std::array<Place, most_interpreted_operands> all_operands;

  /// For a reduction, whose target is then in row-major order.
  struct Reducing {
    Lines lines;
    /// That of a compiled kernel, so that the bits are the same.
    ir::ReductionMethod method;
  };
  std::optional<Reducing> reducing;

 private:
  static Opcode opcode_for(const Operator* function, DType working) {
    if (function != nullptr) return Opcode::of(*function, working);
    // As in a kernel, a copy makes 1 of any byte of a bool that is not 0.
    return working == bool_ ? Opcode::of_cast(bool_, bool_) : Opcode();
  }
  static Place& set(Place& place, DType stored, DType converted, std::int64_t offset, std::int64_t stride) {
    place.size = static_cast<std::uint8_t>(stored.size());
    if (converted != stored) place.cast = Opcode::of_cast(stored, converted);
    place.block = 0;
    place.offset = offset;
    place.strides[0] = static_cast<std::int32_t>(stride);
    place.step = 0;
    return place;
  }
  void merge_axes(const ir::Statement& statement);
};

}  // namespace kernlink
