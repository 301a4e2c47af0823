#include "interpret/tape.hpp"

#include <algorithm>
#include <cstring>

namespace kernlink {
namespace {

static_assert(sizeof(TapeHead) == sizeof(TapeCell) && sizeof(TapePlace) == sizeof(TapeCell) &&
              sizeof(TapeAxis) == 2 * sizeof(TapeCell) && sizeof(TapeSteps) == sizeof(TapeCell) &&
              sizeof(TapeLines) == sizeof(TapeCell) && sizeof(TapePlainHead) == sizeof(TapeCell) &&
              sizeof(TapePlainPlace) == sizeof(TapeCell));
static_assert(TAPE_GATHER == static_cast<int>(ir::Statement::Kind::gather) &&
              TAPE_REDUCE == static_cast<int>(ir::Statement::Kind::reduce) &&
              TAPE_SCATTER == static_cast<int>(ir::Statement::Kind::scatter));

/// Past this, fewer warps with several elements for each lane take fewer instructions in all.
constexpr int most_for_one_item = 384;

int cells_before_numbers(const Command& command) {
  const int extra = command.kind == ir::Statement::Kind::gather || command.reducing ? 1 : 0;
  return 2 + static_cast<int>(command.operand_count) + 2 * (command.rank - 1) + extra;
}

/// How the kernel computes a command's function.
std::uint8_t how_for(Opcode opcode) {
  if (opcode.is_none()) return BY_COPYING;
  for (const DType type : {float32, float64}) {
    if (opcode == Opcode::of(operators::add, type)) return BY_ADDING;
    if (opcode == Opcode::of(operators::subtract, type)) return BY_SUBTRACTING;
    if (opcode == Opcode::of(operators::multiply, type)) return BY_MULTIPLYING;
  }
  return BY_APPLY;
}

/// Whether the command has a plain form. A copy's cast then counts as its function.
bool is_plain(const Command& command) {
  const int size = command.all_operands[0].size;
  const auto is_near = [&](const Command::Place& place) {
    std::int64_t reach = 0;
    for (int axis = 0; axis < command.rank; ++axis)
      reach += std::abs(std::int64_t{place.strides[axis]}) * command.extents[axis];
    return reach * place.size <= INT32_MAX;
  };
  const auto suits = [&](const Command::Place& place) {
    return place.size == size && place.kind != ir::Operand::Kind::position &&
           (place.cast.is_none() || command.opcode.is_none()) && is_near(place);
  };
  return command.kind == ir::Statement::Kind::map && command.rank <= 2 && command.operand_count <= 2 &&
         (size == 4 || size == 8) && command.target.size != 2 && command.target.size <= 8 &&
         is_near(command.target) && std::ranges::all_of(command.operands(), suits);
}

TapePlainPlace plain_place(const Command& command, const Command::Place& place, std::uint64_t start) {
  return {start, place.strides[command.rank - 1] * place.size,
          command.rank > 1 ? place.strides[0] * place.size : 0};
}

/// Whether one lane writes one element, whose place the host knows.
bool has_one_lane(const Command& command) {
  return command.count == 1 && !command.reducing && command.kind != ir::Statement::Kind::scatter;
}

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
  return length_ + cells_before_numbers(command) + operands + 1 <= std::ssize(cells_) &&
         (slots_ == 0 || blocks_.size() + operands + 1 <= slots_);
}

void Tape::clear() {
  length_ = 0;
  blocks_.clear();
  recent_ = {};
}

template <class Record>
void Tape::append(const Record& record) {
  std::memcpy(&cells_[length_], &record, sizeof record);
  length_ += static_cast<int>(sizeof record / sizeof(TapeCell));
}

std::uint64_t Tape::start_of(const Command::Place& place) {
  std::uint64_t base = place.block;
  if (slots_ > 0) {
    const auto slot = static_cast<std::uint64_t>(std::ranges::find(blocks_, place.block) - blocks_.begin());
    if (slot == blocks_.size()) blocks_.push_back(place.block);
    base = slot << 56;
  }
  return base + place.offset * place.size;
}

std::optional<int> Tape::recent_cell(const Command& command, std::size_t slot) const {
  const Command::Place& place = command.all_operands[slot];
  const bool is_gathered = command.kind == ir::Statement::Kind::gather && slot == 0;
  if (command.rank > 1 || place.strides[0] != 0 || is_gathered) return {};
  for (const Recent& recent : recent_) {
    if (recent.block == place.block && recent.offset == place.offset && recent.size == place.size)
      return recent.cell;
  }
  return {};
}

TapePlace Tape::for_operand(const Command& command, std::size_t slot, int& next_number) {
  const Command::Place& place = command.all_operands[slot];
  const auto in_cell = [](int cell) {
    return TapePlace{.start = static_cast<std::uint64_t>(cell), .where = IN_CELL};
  };
  if (place.kind == ir::Operand::Kind::position)
    return {
        .start = static_cast<std::uint64_t>(place.offset), .stride = place.strides[0], .where = IS_POSITION};
  if (place.kind == ir::Operand::Kind::number) {
    std::memcpy(&cells_[next_number], place.number.data(), sizeof(TapeCell));
    return in_cell(next_number++);
  }
  if (const auto cell = recent_cell(command, slot)) return in_cell(*cell);
  return {start_of(place), place.strides[0], 0, place.size, IN_MEMORY};
}

void Tape::note_write(const Command& command, int cell) {
  const Command::Place& target = command.target;
  for (Recent& recent : recent_) {
    const bool is_apart =
        has_one_lane(command) && recent.size == target.size && recent.offset != target.offset;
    if (recent.block == target.block && !is_apart) recent.block = 0;
  }
  if (has_one_lane(command))
    recent_[writes_++ % recent_.size()] = {target.block, target.offset, target.size, cell};
}

void Tape::add_plain(const Command& command, TapePlainHead head) {
  const bool is_wide = command.all_operands[0].size == 8;
  if (command.count <= std::min(lanes_, most_for_one_item)) {
    head.kind = is_wide ? TAPE_SHORT_8 : TAPE_SHORT_4;
  } else {
    head.kind = is_wide ? TAPE_LONG_8 : TAPE_LONG_4;
  }
  head.cells = 4;
  head.extent = static_cast<std::uint16_t>(command.extents[command.rank - 1]);
  head.reciprocal = command.rank > 1 ? UINT32_MAX / head.extent + 1 : 0;
  head.target_size = command.target.size;

  std::array<TapePlainPlace, 2> places{};
  for (std::size_t slot = 0; slot < places.size(); ++slot) {
    int where = IS_VALUE;
    if (const Command::Place& place = command.all_operands[slot]; slot >= command.operand_count) {
      places[slot] = {};
    } else if (place.kind == ir::Operand::Kind::number) {
      std::memcpy(&places[slot].start, place.number.data(), sizeof places[slot].start);
    } else if (const auto cell = recent_cell(command, slot)) {
      where = IN_CELL;
      places[slot].start = *cell;
    } else {
      where = IN_MEMORY;
      places[slot] = plain_place(command, place, start_of(place));
    }
    head.wheres |= where << 2 * slot;
  }
  append(head);
  append(plain_place(command, command.target, start_of(command.target)));
  append(places);
}

void Tape::add_any(const Command& command, const Cases& cases, const TapePlainHead& start) {
  const int first = length_++;
  append(TapePlace{start_of(command.target), command.target.strides[0], 0, command.target.size, IN_MEMORY});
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

  const TapeHead head{static_cast<std::uint8_t>(command.kind),
                      start.waits,
                      static_cast<std::uint8_t>(length_ - first),
                      start.how,
                      start.function,
                      start.count,
                      static_cast<std::uint32_t>(command.operand_count),
                      static_cast<std::uint32_t>(command.rank)};
  std::memcpy(&cells_[first], &head, sizeof head);
}

void Tape::add(const Command& command, const Cases& cases) {
  const bool plain = is_plain(command);
  const Opcode opcode = plain && command.opcode.is_none() ? command.all_operands[0].cast : command.opcode;
  const TapePlainHead head{.waits = !is_empty() && !(last_had_one_lane_ && has_one_lane(command)),
                           .how = how_for(opcode),
                           .function = cases[opcode.number()],
                           .count = static_cast<std::uint16_t>(command.count)};
  if (plain) {
    add_plain(command, head);
  } else {
    add_any(command, cases, head);
  }
  note_write(command, length_ - 1);
  last_had_one_lane_ = has_one_lane(command);
}

}  // namespace kernlink
