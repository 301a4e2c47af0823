// Pushes views through expressions. A reader names a position in a value's buffer; that is turned into the
// value's coordinates, and those into positions in its operands, and so on down to memory.
//
//     t = a * 2;  y = t[1:] - t[:-1]      becomes      y[i] = a[i + 1] * 2 - a[i] * 2
#include "schedule/task.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory_resource>
#include <unordered_map>

#include "schedule/reduction.hpp"

namespace kernlink::ir {
namespace {

using Kind = Instruction::Kind;

/// `offset`, plus a stride for each coordinate of the task, plus a step for each index that it computes.
struct Position {
  struct Index {
    /// An instruction whose values are below `range`.
    int value;
    std::int64_t range;
    std::int64_t step;

    friend bool operator==(const Index&, const Index&) = default;
  };

  std::int64_t offset = 0;
  Dims strides;
  SmallVector<Index, 1> indices = {};

  void add(const Position& other, std::int64_t factor) {
    offset += other.offset * factor;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] += other.strides[axis] * factor;
    for (const Index& index : other.indices) {
      if (index.step * factor != 0) indices.push_back({index.value, index.range, index.step * factor});
    }
  }
  friend bool operator==(const Position&, const Position&) = default;
};

class TaskBuilder {
 public:
  TaskBuilder(const Graph& graph, const Liveness& liveness, const std::vector<char>& inlined, int node)
      : graph_(graph), liveness_(liveness), inlined_(inlined), root_(node) {}

  Kernel build() && {
    const Graph::Node& node = graph_.nodes[root_];
    const Statement& statement = *node.statement;
    const bool unrolled = is_unrolled(statement);
    // An unrolled line is no axis of the task.
    const auto own_axes = [&](Dims dims) {
      if (unrolled) dims.erase(dims.begin() + statement.reduced.first, dims.begin() + statement.reduced.end);
      return dims;
    };
    kernel_.shape = own_axes(statement.shape);
    kernel_.reads.reserve(4);
    kernel_.instructions.reserve(16);
    const auto locate = [&](const IndexMap& map) { return Position{map.offset, own_axes(map.strides)}; };
    if (statement.kind == Statement::Kind::scatter) {
      const int position = operand_at(root_, 0, locate(statement.operands[0].map));
      const int value = operand_at(root_, 1, locate(statement.operands[1].map));
      kernel_.outputs.push_back(
          {{node.target, {statement.target.type}, true}, value, false, position, statement.function});
      kernel_.in_order = statement.in_order;
      return std::move(kernel_);
    }
    const bool reduces = statement.kind == Statement::Kind::reduce && !unrolled;
    if (reduces) kernel_.reduced = statement.reduced;
    const IndexMap target{statement.target.type, statement.target.offset, own_axes(statement.target.strides)};
    kernel_.outputs.push_back({{node.target, target}, compute(root_, locate), reduces});
    for (Reference& read : kernel_.reads) read.feeds_call = statement.kind == Statement::Kind::call;
    return std::move(kernel_);
  }

 private:
  Position origin() const { return {0, Dims(kernel_.shape.size(), 0)}; }

  /// The least and the greatest value of `position`.
  std::pair<std::int64_t, std::int64_t> bounds_of(const Position& position) const {
    std::int64_t low = position.offset, high = position.offset;
    const auto widen = [&](std::int64_t step, std::int64_t range) {
      (step < 0 ? low : high) += step * (range - 1);
    };
    for (std::size_t axis = 0; axis < kernel_.shape.size(); ++axis)
      widen(position.strides[axis], kernel_.shape[axis]);
    for (const Position::Index& index : position.indices) widen(index.step, index.range);
    return {low, high};
  }

  /// An instruction whose value is `position`.
  int value_of(const Position& position) {
    const auto [low, high] = bounds_of(position);
    kernel_.largest_position = std::max({kernel_.largest_position, -low, high, high - low});
    const int reference = kernel_.add(Reference{none, {int64, position.offset, position.strides}});
    int value = kernel_.add({.kind = Kind::load, .type = int64, .immediate = reference});
    for (const Position::Index& index : position.indices)
      value = kernel_.add({Kind::advance, int64, {value, index.value, none}, nullptr, index.step});
    return value;
  }

  /// `position / extent` and `position % extent`. For slices, transposes and broadcasts they are positions of
  /// the same simple form. Where a step would carry from one into the other, as in a reshape, the kernel
  /// divides.
  std::pair<Position, Position> divided(const Position& position, std::int64_t extent) {
    Position quotient = position, remainder = position;
    quotient.offset = position.offset / extent;
    remainder.offset = position.offset % extent;
    const auto split = [&](std::int64_t& whole, std::int64_t& rest) {
      rest = ((remainder.offset + rest) % extent + extent) % extent - remainder.offset;
      whole = (whole - rest) / extent;
    };
    for (std::size_t axis = 0; axis < position.strides.size(); ++axis)
      split(quotient.strides[axis], remainder.strides[axis]);
    for (std::size_t index = 0; index < position.indices.size(); ++index)
      split(quotient.indices[index].step, remainder.indices[index].step);
    if (const auto [low, high] = bounds_of(remainder); low >= 0 && high < extent)
      return {quotient, remainder};

    const int value = value_of(position);
    kernel_.largest_position = std::max(kernel_.largest_position, extent);
    quotient = remainder = origin();
    quotient.indices.push_back({kernel_.add({Kind::quotient, int64, {value, none, none}, nullptr, extent}),
                                bounds_of(position).second / extent + 1, 1});
    remainder.indices.push_back(
        {kernel_.add({Kind::remainder, int64, {value, none, none}, nullptr, extent}), extent, 1});
    return {quotient, remainder};
  }

  /// Where `map`, an operand of `definition`, has the element that lies at `element` in the definition's
  /// buffer. For a reduction that is the start of the line.
  Position located(const Statement& definition, const IndexMap& map, Position element) {
    Position result = origin();
    result.offset = map.offset;
    // Neighbouring axes that the operand steps through evenly are one run, and need no division.
    std::int64_t run = 1, stride = 0;
    for (std::size_t axis = definition.shape.size(); axis-- > 0;) {
      if (definition.reduced.contains(axis)) continue;
      if (run > 1 && map.strides[axis] != stride * run) {
        auto [quotient, remainder] = divided(element, run);
        result.add(remainder, stride);
        element = std::move(quotient);
        run = 1;
      }
      if (run == 1) stride = map.strides[axis];
      run *= definition.shape[axis];
    }
    result.add(element, stride);
    return result;
  }

  /// The inlined value `node` at `element` of its buffer.
  int inlined_value(int node, const Position& element) {
    for (const auto& [position, value] : known_[node]) {
      if (position == element) return value;
    }
    const Statement& definition = *graph_.nodes[node].statement;
    const int value = compute(node, [&](const IndexMap& map) { return located(definition, map, element); });
    known_[node].emplace_back(element, value);
    return value;
  }

  /// One part of each element of the complex value `node`. `position` counts parts.
  int inlined_part(int node, DType type, Position position) {
    const Operator& part = position.offset % 2 == 0 ? operators::real : operators::imag;
    position.offset /= 2;
    for (std::int64_t& stride : position.strides) stride /= 2;
    for (Position::Index& index : position.indices) index.step /= 2;
    return kernel_.add({Kind::apply, type, {inlined_value(node, position), none, none}, &part});
  }

  int read(int buffer, DType type, const Position& position) {
    const int node = liveness_.buffers[buffer].value;
    if (node != none && inlined_[node] != 0) {
      if (graph_.nodes[node].statement->target.type == type) return inlined_value(node, position);
      return inlined_part(node, type, position);
    }
    if (position.indices.empty()) {
      const int reference = kernel_.add(Reference{buffer, {type, position.offset, position.strides}});
      return kernel_.add({.kind = Kind::load, .type = type, .immediate = reference});
    }
    const int value = value_of(position);
    return kernel_.add(
        {Kind::load_at, type, {value, none, none}, nullptr, kernel_.add(Reference{buffer, {type}, true})});
  }

  int operand_at(int node, int slot, const Position& position) {
    const Operand& operand = graph_.nodes[node].statement->operands[slot];
    const int value = operand.kind == Operand::Kind::position
                          ? value_of(position)
                          : read(graph_.nodes[node].inputs[slot], operand.map.type, position);
    if (operand.converted == operand.map.type) return value;
    return kernel_.add({Kind::cast, operand.converted, {value, none, none}});
  }

  /// The value of `node`. `locate` gives the position of the element in question under an operand's map.
  template <class Locate>
  int compute(int node, const Locate& locate) {
    const Statement& statement = *graph_.nodes[node].statement;
    const auto operand = [&](int slot) {
      const Operand& own = statement.operands[slot];
      if (own.kind != Operand::Kind::number) return operand_at(node, slot, locate(own.map));
      return kernel_.add(
          {.kind = Kind::number, .type = own.converted, .immediate = NumberSource{node, slot}.packed()});
    };
    const int count = static_cast<int>(statement.operands.size());
    const DType type = statement.target.type;

    if (statement.kind == Statement::Kind::gather) {
      Position position = locate(statement.operands[0].map);
      for (int slot = 1; slot < count; ++slot) {
        const Operand& index = statement.operands[slot];
        if (index.range > 1 && index.step != 0)
          position.indices.push_back({operand(slot), index.range, index.step});
      }
      return operand_at(node, 0, position);
    }
    if (is_unrolled(statement)) return unrolled_total(node, operand(1), locate(statement.operands[0].map));
    if (statement.function == nullptr) return operand(0);
    if (statement.kind == Statement::Kind::call)
      return kernel_.add({Kind::call, type, {operand(0), none, none}, statement.function, node});
    Instruction instruction{statement.kind == Statement::Kind::reduce ? Kind::reduce : Kind::apply, type};
    instruction.function = statement.function;
    for (int slot = 0; slot < count; ++slot) instruction.inputs[slot] = operand(slot);
    return kernel_.add(instruction);
  }

  int unrolled_total(int node, int identity, const Position& line) {
    const Statement& statement = *graph_.nodes[node].statement;
    int total = identity;
    for (std::int64_t step = 0; step < statement.reduced.lines_of(statement.shape).length; ++step) {
      Position position = line;
      std::int64_t rest = step;
      for (int axis = statement.reduced.end; axis-- > statement.reduced.first; rest /= statement.shape[axis])
        position.offset += rest % statement.shape[axis] * statement.operands[0].map.strides[axis];
      const int term = operand_at(node, 0, position);
      total = kernel_.add({Kind::apply, statement.target.type, {total, term, none}, statement.function});
    }
    return total;
  }

  const Graph& graph_;
  const Liveness& liveness_;
  const std::vector<char>& inlined_;
  const int root_;
  Kernel kernel_;
  std::pmr::monotonic_buffer_resource memory_;
  /// For each inlined node, the positions at which it has been computed.
  std::pmr::unordered_map<int, SmallVector<std::pair<Position, int>, 1>> known_{&memory_};
};

}  // namespace

Kernel task_for(const Graph& graph, const Liveness& liveness, const std::vector<char>& inlined, int node) {
  return TaskBuilder(graph, liveness, inlined, node).build();
}

}  // namespace kernlink::ir
