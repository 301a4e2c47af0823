#include "interpret/command.hpp"

#include <algorithm>
#include <cstring>

#include "base/half.hpp"

namespace kernlink {
namespace {

using StatementKind = ir::Statement::Kind;

bool has_narrow_strides(const ir::IndexMap& map) {
  return std::ranges::all_of(map.strides,
                             [](std::int64_t stride) { return std::in_range<std::int32_t>(stride); });
}

}  // namespace

bool is_interpretable(const ir::Statement& statement, int most_elements) {
  if (ir::count_of(statement.shape) > most_elements || statement.shape.size() > Command::most_axes ||
      statement.kind == StatementKind::call || statement.operands.size() > most_interpreted_operands)
    return false;
  if (statement.function != nullptr && statement.function->row == Operator::not_in_table) return false;
  return has_narrow_strides(statement.target) &&
         std::ranges::all_of(statement.operands, has_narrow_strides, &ir::Operand::map);
}

Command::Command(const ir::Statement& statement, const ir::Machine& machine)
    : kind(statement.kind),
      opcode(opcode_for(statement.function, statement.function != nullptr
                                                ? statement.operands.back().converted
                                                : statement.target.type)),
      operand_count(0) {
  if (kind == StatementKind::scatter && statement.function == nullptr) opcode = {};
  set_target(statement.target.type, statement.target.offset, 0);
  for (const ir::Operand& operand : statement.operands) {
    if (operand.kind == ir::Operand::Kind::number) {
      add_number(operand.number, operand.converted);
      continue;
    }
    const bool is_index = kind == StatementKind::gather && operand_count > 0;
    Place& place = add_operand(operand.map.type, is_index ? int64 : operand.converted, operand.map.offset, 0);
    place.kind = operand.kind;
    if (operand.range > 1) place.step = operand.step;
  }
  merge_axes(statement);
  if (kind != StatementKind::reduce) return;

  const Lines lines = statement.reduced.lines_of(statement.shape);
  reducing = {lines, ir::is_unrolled(statement) ? ir::ReductionMethod{.span = lines.length}
                                                : ir::method_for(lines, machine)};
}

void Command::add_number(const ir::NumberBytes& bytes, DType type) {
  Place& place = add_operand(type, type, 0, 0);
  place.kind = ir::Operand::Kind::number;
  place.number = bytes;
  if (type != float16) return;
  float value = 0;
  std::memcpy(&value, bytes.data(), sizeof value);
  const Half half = Half::from(value);
  std::memcpy(place.number.data(), &half, sizeof half);
}

/// An axis joins the one before it where every place steps evenly over both.
void Command::merge_axes(const ir::Statement& statement) {
  extents[0] = 1;
  for (std::size_t axis = 0; axis < statement.shape.size(); ++axis) {
    const auto extent = static_cast<int>(statement.shape[axis]);
    const auto for_each_place = [&](const auto& visit) {
      visit(target, kind == StatementKind::reduce ? 0 : statement.target.strides[axis]);
      for (std::size_t slot = 0; slot < operand_count; ++slot) {
        const ir::Operand& operand = statement.operands[slot];
        visit(all_operands[slot], operand.kind == ir::Operand::Kind::number ? 0 : operand.map.strides[axis]);
      }
    };
    bool joins = rank > 0;
    for_each_place([&](const Place& place, std::int64_t stride) {
      joins = joins && place.strides[rank - 1] == stride * extent;
    });
    if (!joins) extents[rank++] = 1;
    extents[rank - 1] *= extent;
    count *= extent;
    for_each_place([&](Place& place, std::int64_t stride) {
      place.strides[rank - 1] = static_cast<std::int32_t>(stride);
    });
  }
  rank = std::max(rank, 1);
}

}  // namespace kernlink
