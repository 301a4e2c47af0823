#pragma once

#include <vector>

#include "interpret/command.hpp"
#include "kernels/shared_structs.hpp"

namespace kernlink {

#include "interpret/tape.kl"

/// For each opcode, its case in the kernel that will read a tape, or 0 if that has none.
using Cases = std::array<std::uint16_t, Opcode::count>;

/// The parameters of interpreter.kl that follow from the device.
struct TapeShape {
  int group;
  int cells;
  /// With none, an `Address` is a pointer, which the tape can hold.
  int slots;
};

/// Writes commands as interpreter.kl reads them.
class Tape {
 public:
  explicit Tape(const TapeShape& shape) : cells_(shape.cells), slots_(shape.slots), lanes_(shape.group) {}

  bool is_empty() const { return length_ == 0; }
  bool has_room_for(const Command& command) const;
  void add(const Command& command, const Cases& cases);
  void clear();

  /// All its cells, of which the first `length` are in use.
  std::span<const TapeCell> cells() const { return cells_; }
  const std::int32_t& length() const { return length_; }
  /// The blocks that the slots in use stand for.
  std::span<const Address> blocks() const { return {blocks_.data(), blocks_.size()}; }

 private:
  /// A single element that a command on the tape has written, and the cell in which the kernel leaves it.
  struct Recent {
    Address block;
    std::int64_t offset;
    int size;
    int cell;
  };

  template <class Record>
  void append(const Record& record);
  std::uint64_t start_of(const Command::Place& place);
  /// The cell that has the single element which an operand reads, if there is one.
  std::optional<int> recent_cell(const Command& command, std::size_t slot) const;
  void add_plain(const Command& command, TapePlainHead head);
  void add_any(const Command& command, const Cases& cases, const TapePlainHead& start);
  TapePlace for_operand(const Command& command, std::size_t slot, int& next_number);
  void note_write(const Command& command, int cell);

  std::vector<TapeCell> cells_;
  const std::size_t slots_;
  const int lanes_;
  std::int32_t length_ = 0;
  SmallVector<Address, 32> blocks_;
  std::array<Recent, 8> recent_ = {};
  unsigned writes_ = 0;
  bool last_had_one_lane_ = false;
};

}  // namespace kernlink
