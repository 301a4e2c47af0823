// Runs a command at once, on this thread. A loop takes only elements of its own type that lie side by side,
// so any others pass through scratch memory.
#include <algorithm>

#include "interpret/host_copies.hpp"
#include "interpret/host_loops.hpp"
#include "interpret/host_sums.hpp"
#include "interpret/interpreter.hpp"
#include "lower/machine_of.hpp"

namespace kernlink {
namespace {

class HostInterpreter final : public Interpreter {
 public:
  explicit HostInterpreter(Context& context) : Interpreter(machine_of(context)), context_(context) {}

  bool knows_all() const override { return true; }
  void end_batch() override {
    const Lock lock = context_.lock_queue();
    context_.command([] { return "launch interpreter"; }, [] {});
    context_.count_launch();
  }

  bool run(const Command& command) override {
    if (command.kind == ir::Statement::Kind::map && map_in_place(command)) return true;
    if (command.kind == ir::Statement::Kind::reduce) {
      reduce(command);
    } else if (command.kind == ir::Statement::Kind::gather) {
      gather(command);
    } else if (command.kind == ir::Statement::Kind::scatter) {
      scatter(command);
    } else {
      map(command);
    }
    return true;
  }

 private:
  using Place = Command::Place;
  using OperandKind = ir::Operand::Kind;

  /// Rows of this length are taken one at a time, where they lie.
  static constexpr int long_row = 24;
  /// So are rows of this length, if nothing needs converting or packing.
  static constexpr int short_row = 3;

  struct alignas(64) Scratch {
    // The few bytes more keep two of them from sharing the sets of a cache.
    std::array<std::byte, most_command_elements * 16 + 320> bytes;
  };

  /// The elements that one call of a loop takes: the last `rank` axes, at some position along the others.
  struct Piece {
    const Command& command;
    int rank;
    int count;
    /// For each operand, and then the target, where the piece starts.
    std::array<std::int64_t, most_interpreted_operands + 1> starts;

    StridedAxes axes_of(const Place& place) const {
      return {rank, &command.extents[command.rank - rank], &place.strides[command.rank - rank]};
    }
    bool is_contiguous(const Place& place) const {
      return rank == 1 && (count == 1 || place.strides[command.rank - 1] == 1);
    }
    bool is_single(const Place& place) const {
      return place.kind == OperandKind::number || (rank == 1 && place.strides[command.rank - 1] == 0);
    }
  };

  static Piece whole(const Command& command) {
    Piece piece{command, command.rank, command.count, {}};
    for (std::size_t slot = 0; slot < command.operand_count; ++slot)
      piece.starts[slot] = command.all_operands[slot].offset;
    piece.starts.back() = command.target.offset;
    return piece;
  }

  static std::byte* address_of(const Place& place, std::int64_t position) {
    return reinterpret_cast<std::byte*>(place.block) + position * place.size;
  }

  const HostLoop& loop_for(Opcode opcode) {
    HostLoop& loop = loops_[opcode.number()];
    if (loop.over_arrays == nullptr) loop = host_loop_for(opcode, context_.backend());
    return loop;
  }

  /// An operand's elements in the piece, side by side and converted. With `just_one`, only the first.
  const std::byte* values_of(const Piece& piece, std::size_t slot, bool just_one = false) {
    const Place& place = piece.command.all_operands[slot];
    const bool is_number = place.kind == OperandKind::number;
    const std::byte* values = is_number ? place.number.data() : address_of(place, piece.starts[slot]);
    const bool lies_ready = place.kind != OperandKind::position && (just_one || piece.is_contiguous(place));
    if (lies_ready && place.cast.is_none()) return values;

    std::byte* const own = scratch_[slot].bytes.data();
    const int count = just_one ? 1 : piece.count;
    if (!lies_ready) {
      std::byte* const packed = place.cast.is_none() ? own : spare_.bytes.data();
      if (place.kind == OperandKind::position) {
        PositionWriter writer{packed};
        for_each_position(piece.axes_of(place), piece.starts[slot], writer);
      } else if (piece.is_single(place)) {
        repeat(packed, values, place.size, count);
      } else {
        pack(packed, values, place.size, piece.axes_of(place));
      }
      values = packed;
    }
    if (!place.cast.is_none()) loop_for(place.cast)({own, {values}, count});
    return own;
  }

  struct PositionWriter {
    std::byte* next;

    void operator()(std::int64_t position) {
      std::memcpy(next, &position, sizeof position);
      next += sizeof position;
    }
  };

  /// The commonest commands need no scratch memory: the rows of their places all lie ready for a loop.
  bool map_in_place(const Command& command) {
    const int last = command.rank - 1, length = command.extents[last];
    const bool is_one = command.count == 1;
    if (last > 1 || (last == 1 && length < short_row) || (!is_one && command.target.strides[last] != 1))
      return false;
    HostLoop::Arrays arrays{address_of(command.target, command.target.offset), {}, length};
    int single = -1;
    for (int slot = 0; slot < static_cast<int>(command.operand_count); ++slot) {
      const Place& place = command.all_operands[slot];
      if (place.kind == OperandKind::position || !place.cast.is_none()) return false;
      arrays.operands[slot] =
          place.kind == OperandKind::number ? place.number.data() : address_of(place, place.offset);
      if (is_one || place.strides[last] == 1) continue;
      if (place.strides[last] != 0 || single >= 0 || slot > 1 || command.opcode.is_none()) return false;
      single = slot;
    }
    if (command.opcode.is_none()) {
      if (last == 0)
        std::memmove(arrays.target, arrays.operands[0], std::size_t{command.target.size} * length);
      return last == 0;
    }
    const HostLoop& loop = loop_for(command.opcode);
    const HostLoop::Function function = single < 0 ? loop.over_arrays : loop.with_single[single];
    if (function == nullptr) return false;
    function(arrays, loop.routine);
    for (int done = length; done < command.count; done += length) {
      move_down(arrays, command);
      function(arrays, loop.routine);
    }
    return true;
  }

  /// Points `arrays` at the next row of a command that has two axes.
  static void move_down(HostLoop::Arrays& arrays, const Command& command) {
    const auto step = [](const Place& place) { return std::int64_t{place.strides[0]} * place.size; };
    arrays.target = static_cast<std::byte*>(arrays.target) + step(command.target);
    for (std::size_t slot = 0; slot < command.operand_count; ++slot)
      arrays.operands[slot] =
          static_cast<const std::byte*>(arrays.operands[slot]) + step(command.all_operands[slot]);
  }

  [[gnu::noinline]] void map(const Command& command) {
    Piece piece = whole(command);
    if (command.rank == 1 || command.extents[command.rank - 1] < long_row) return map_piece(piece);
    piece.rank = 1;
    piece.count = command.extents[command.rank - 1];
    map_rows(piece, 0);
  }

  /// Takes each row in turn, from `axis` on.
  void map_rows(Piece row, int axis) {
    const Command& command = row.command;
    for (int index = 0; index < command.extents[axis]; ++index) {
      if (axis + 2 == command.rank) {
        map_piece(row);
      } else {
        map_rows(row, axis + 1);
      }
      for (std::size_t slot = 0; slot < command.operand_count; ++slot)
        row.starts[slot] += command.all_operands[slot].strides[axis];
      row.starts.back() += command.target.strides[axis];
    }
  }

  void map_piece(const Piece& piece) {
    const Command& command = piece.command;
    const Place& target = command.target;
    std::byte* const start = address_of(target, piece.starts.back());
    const bool is_contiguous = piece.is_contiguous(target);
    if (command.opcode.is_none()) {
      const std::byte* values = values_of(piece, 0);
      if (!is_contiguous) return spread(start, values, target.size, piece.axes_of(target));
      std::memmove(start, values, std::size_t{target.size} * piece.count);
      return;
    }

    const HostLoop& loop = loop_for(command.opcode);
    HostLoop::Function function = loop.over_arrays;
    HostLoop::Arrays arrays{is_contiguous ? start : spare_.bytes.data(), {}, piece.count};
    for (std::size_t slot = 0; slot < command.operand_count; ++slot) {
      const bool just_one = function == loop.over_arrays && slot < loop.with_single.size() &&
                            loop.with_single[slot] != nullptr && piece.is_single(command.all_operands[slot]);
      if (just_one) function = loop.with_single[slot];
      arrays.operands[slot] = values_of(piece, slot, just_one);
    }
    function(arrays, loop.routine);
    if (!is_contiguous) spread(start, spare_.bytes.data(), target.size, piece.axes_of(target));
  }

  /// Its target is always a new array.
  [[gnu::noinline]] void gather(const Command& command) {
    const Piece piece = whole(command);
    const Place& source = command.all_operands[0];
    auto* const positions = reinterpret_cast<std::int64_t*>(scratch_[0].bytes.data());
    PositionWriter writer{scratch_[0].bytes.data()};
    for_each_position(piece.axes_of(source), source.offset, writer);
    for (std::size_t slot = 1; slot < command.operand_count; ++slot) {
      const auto* indices = reinterpret_cast<const std::int64_t*>(values_of(piece, slot));
      const std::int64_t step = command.all_operands[slot].step;
      for (int index = 0; index < command.count; ++index) positions[index] += indices[index] * step;
    }
    std::byte* const target = address_of(command.target, command.target.offset);
    with_element(source.size, [&]<class Element>(Element) {
      Packer<Element> packer{target, address_of(source, 0)};
      for (int index = 0; index < command.count; ++index) packer(positions[index]);
    });
    if (!command.opcode.is_none()) loop_for(command.opcode)({target, {target}, command.count});
  }

  [[gnu::noinline]] void scatter(const Command& command) {
    const Piece piece = whole(command);
    const auto* positions = reinterpret_cast<const std::int64_t*>(values_of(piece, 0));
    const std::byte* value = values_of(piece, 1);
    for (int index = 0; index < command.count; ++index, value += command.target.size) {
      if (positions[index] < 0) continue;
      std::byte* const target = address_of(command.target, positions[index]);
      if (command.opcode.is_none()) {
        std::memcpy(target, value, command.target.size);
      } else {
        loop_for(command.opcode)({target, {target, value}, 1});
      }
    }
  }

  /// It follows lower/reduce_runs.kl, with all lines at once: each of `depth` lanes combines every `depth`-th
  /// term of its line, and the lanes are then folded in halves.
  [[gnu::noinline]] void reduce(const Command& command) {
    const auto& [lines, method] = *command.reducing;
    const auto outer = static_cast<int>(lines.outer), length = static_cast<int>(lines.length),
               inner = static_cast<int>(lines.inner), span = static_cast<int>(method.span);
    const int size = command.target.size, line_count = outer * inner, row_bytes = line_count * size;
    const std::byte* terms = values_of(whole(command), 0);
    const std::byte* const identity = command.all_operands[1].number.data();
    if (inner == 1 && method.chunks == 1) {
      std::byte* const totals = address_of(command.target, command.target.offset);
      if (command.opcode == Opcode::of(operators::add, float64) &&
          sum_rows<double>(totals, terms, outer, length, identity, method.depth))
        return;
      if (command.opcode == Opcode::of(operators::add, float32) &&
          sum_rows<float>(totals, terms, outer, length, identity, method.depth))
        return;
    }
    if (outer > 1) {
      // The terms at one position of all the lines become a row.
      const std::array extents{length, outer, inner}, strides{inner, length * inner, 1};
      pack(scratch_[1].bytes.data(), terms, size, {inner > 1 ? 3 : 2, extents.data(), strides.data()});
      terms = scratch_[1].bytes.data();
    }

    const HostLoop& combine = loop_for(command.opcode);
    std::byte *const lanes = scratch_[2].bytes.data(), *const identities = spare_.bytes.data();
    const int depth = method.depth;
    for (int chunk = 0; chunk < method.chunks; ++chunk) {
      repeat(lanes, identity, size, depth * line_count);
      const int end = std::min(length, (chunk + 1) * span);
      for (int position = chunk * span; position < end; position += depth) {
        const int rows = std::min(depth, end - position);
        combine({lanes, {lanes, terms + position * row_bytes}, rows * line_count});
        if (rows == depth) continue;
        std::byte* const rest = lanes + rows * row_bytes;
        repeat(identities, identity, size, (depth - rows) * line_count);
        combine({rest, {rest, identities}, (depth - rows) * line_count});
      }
      for (int apart = depth / 2; apart > 0; apart /= 2)
        combine({lanes, {lanes, lanes + apart * row_bytes}, apart * line_count});
      const std::array extents{outer, inner}, strides{static_cast<int>(method.chunks) * inner, 1};
      spread(address_of(command.target, command.target.offset + chunk * inner), lanes, size,
             {2, extents.data(), strides.data()});
    }
  }

  Context& context_;
  std::array<HostLoop, Opcode::count> loops_;
  /// One for each operand, and one that holds a value only from one step to the next.
  std::array<Scratch, most_interpreted_operands> scratch_;
  Scratch spare_;
};

}  // namespace

std::unique_ptr<Interpreter> make_host_interpreter(Context& context) {
  return std::make_unique<HostInterpreter>(context);
}

}  // namespace kernlink
