#include "interpret/tape.hpp"

#include <algorithm>
#include <cstring>

namespace kernlink {
namespace {

static_assert(sizeof(TapeHead) == sizeof(TapeCell) && sizeof(TapePlace) == sizeof(TapeCell) &&
              sizeof(TapeAxis) == 2 * sizeof(TapeCell) && sizeof(TapeSteps) == sizeof(TapeCell) &&
              sizeof(TapeLines) == sizeof(TapeCell));
static_assert(TAPE_GATHER == static_cast<int>(ir::Statement::Kind::gather) &&
              TAPE_REDUCE == static_cast<int>(ir::Statement::Kind::reduce));

int cells_before_numbers(const Command& command) {
  const int extra = command.kind != ir::Statement::Kind::map ? 1 : 0;
  return 2 + static_cast<int>(command.operand_count) + 2 * (command.rank - 1) + extra;
}

bool has_one_lane(const Command& command) { return command.count == 1 && !command.reducing; }

TapeAxis tape_axis(const Command& command, int axis) {
  const auto extent = static_cast<std::uint32_t>(command.extents[axis]);
  TapeAxis record{extent, UINT32_MAX / extent + 1, 0, {command.target.strides[axis]}};
  for (std::size_t slot = 0; slot < command.operand_count; ++slot)
    record.strides[1 + slot] = command.all_operands[slot].strides[axis];
  return record;
}

TapeLines tape_lines(const Command::Reducing& reducing) {
  const auto& [lines, method] = reducing;
  const auto narrow = [](auto... values) { return TapeLines{static_cast<std::uint16_t>(values)...}; };
  return narrow(lines.outer, lines.length, lines.inner, std::min(method.span, lines.length), method.chunks,
                method.depth, method.pack);
}

}  // namespace

bool Tape::has_room_for(const Command& command) const {
  const auto operands = static_cast<int>(command.operand_count);
  return length_ + cells_before_numbers(command) + operands <= std::ssize(cells_) &&
         (slots_ == 0 || blocks_.size() + operands + 1 <= slots_);
}

void Tape::clear() {
  length_ = 0;
  blocks_.clear();
  recent_ = {};
}

template <class Record>
int Tape::append(const Record& record) {
  std::memcpy(&cells_[length_], &record, sizeof record);
  return std::exchange(length_, length_ + static_cast<int>(sizeof record / sizeof(TapeCell)));
}

TapePlace Tape::in_memory(const Command::Place& place) {
  std::uint64_t base = place.block;
  if (slots_ > 0) {
    const auto slot = static_cast<std::uint64_t>(std::ranges::find(blocks_, place.block) - blocks_.begin());
    if (slot == blocks_.size()) blocks_.push_back(place.block);
    base = slot << 56;
  }
  return {base + place.offset * place.size, place.strides[0], 0, place.size, IN_MEMORY};
}

TapePlace Tape::for_operand(const Command& command, std::size_t slot, int& next_number) {
  const Command::Place& place = command.all_operands[slot];
  const auto in_cell = [](int cell) { return TapePlace{.start = static_cast<std::uint64_t>(cell), .where = IN_CELL}; };
  if (place.kind == ir::Operand::Kind::position)
    return {.start = static_cast<std::uint64_t>(place.offset), .stride = place.strides[0], .where = IS_POSITION};
  if (place.kind == ir::Operand::Kind::number) {
    std::memcpy(&cells_[next_number], place.number.data(), sizeof(TapeCell));
    return in_cell(next_number++);
  }
  const bool is_gathered = command.kind == ir::Statement::Kind::gather && slot == 0;
  if (command.rank == 1 && place.strides[0] == 0 && !is_gathered) {
    for (const Recent& recent : recent_) {
      if (recent.block == place.block && recent.offset == place.offset && recent.size == place.size)
        return in_cell(recent.cell);
    }
  }
  return in_memory(place);
}

void Tape::note_write(const Command& command, int cell) {
  const Command::Place& target = command.target;
  for (Recent& recent : recent_) {
    const bool is_apart = has_one_lane(command) && recent.size == target.size && recent.offset != target.offset;
    if (recent.block == target.block && !is_apart) recent.block = 0;
  }
  if (has_one_lane(command)) recent_[writes_++ % recent_.size()] = {target.block, target.offset, target.size, cell};
}

void Tape::add(const Command& command, const Cases& cases) {
  const bool waits = !is_empty() && !(last_had_one_lane_ && has_one_lane(command));
  const int first = length_++;
  const int target = append(in_memory(command.target));
  int next_number = first + cells_before_numbers(command);
  TapeSteps steps{};
  for (std::size_t slot = 0; slot < command.operand_count; ++slot) {
    TapePlace place = for_operand(command, slot, next_number);
    place.cast = cases[command.all_operands[slot].cast.number()];
    append(place);
    if (slot > 0) steps.of_index[slot - 1] = command.all_operands[slot].step;
  }
  for (int axis = command.rank - 1; axis > 0; --axis) append(tape_axis(command, axis));
  if (command.kind == ir::Statement::Kind::gather) append(steps);
  if (command.reducing) append(tape_lines(*command.reducing));
  length_ = next_number;

  const TapeHead head{cases[command.opcode.number()],
                      static_cast<std::uint8_t>(command.kind),
                      static_cast<std::uint8_t>(command.operand_count),
                      static_cast<std::uint32_t>(command.count),
                      static_cast<std::uint32_t>(command.rank),
                      static_cast<std::uint16_t>(length_ - first),
                      waits};
  std::memcpy(&cells_[first], &head, sizeof head);
  note_write(command, target);
  last_had_one_lane_ = has_one_lane(command);
}

}  // namespace kernlink
