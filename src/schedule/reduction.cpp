#include "schedule/reduction.hpp"

#include <algorithm>

#include "base/shape.hpp"

namespace kernlink::ir {
namespace {

/// A total's rounding error grows with the number of values that one lane adds in a row.
constexpr std::int64_t most_steps = 256;
/// A core is not worth waking for fewer elements.
constexpr std::int64_t least_for_a_core = 16384;

/// The lanes are the entries of an array of partial totals, which lets the loop vectorise.
ReductionMethod rows_on_cpu(const Lines& lines) {
  ReductionMethod method;
  method.depth = 64;
  if (lines.length < 512) method.depth = 16;
  if (lines.length < 32) method.depth = 4;
  method.span = method.depth * most_steps;
  method.slabs = static_cast<int>(divided_up(least_for_a_core, std::min(lines.length, method.span)));
  // A few long rows may be interleaved in memory, and then one core had better take the same chunk of each.
  if (lines.outer < 8 && lines.length > 4 * method.span) method.slabs = static_cast<int>(lines.outer);
  method.on_chip = lines.length <= method.span;
  return method;
}

ReductionMethod columns_on_cpu(const Lines& lines) {
  ReductionMethod method;
  method.width = static_cast<int>(std::min<std::int64_t>(lines.inner, 1024));
  method.span = most_steps;
  method.slabs =
      static_cast<int>(divided_up(least_for_a_core, std::min(lines.length, method.span) * method.width));
  return method;
}

/// The elements for each lane that give enough groups to even out the multiprocessors' loads.
std::int64_t steps_for(const Lines& lines, const Machine& machine) {
  const std::int64_t lanes = std::int64_t{machine.group} * machine.units * 32;
  const std::int64_t steps = lines.outer * lines.length * lines.inner / lanes;
  return std::clamp<std::int64_t>(rounded_up(steps, 32), 32, most_steps);
}

ReductionMethod rows_on_gpu(const Lines& lines, const Machine& machine) {
  constexpr std::int64_t most_held = 32, warp = 32;
  ReductionMethod method;
  const bool is_small = machine.takes_at_once(lines.outer * lines.length);
  method.pack = lines.length % 4 == 0 && !is_small ? 4 : 1;
  method.on_chip = lines.length <= machine.largest_group * most_held;
  if (method.on_chip && is_small) {
    method.depth = machine.largest_group;
    if (lines.length <= 8 * machine.group) method.depth = machine.group;
    if (lines.length <= 8 * warp) method.depth = std::min<int>(warp, machine.group);
    method.span = lines.length;
  } else if (method.on_chip) {
    // A lane takes 4 elements of a short row, and 16 once the row has a whole warp.
    const std::int64_t few = std::min(power_at_least(divided_up(lines.length, 4)), warp);
    const std::int64_t lanes = std::max(few, power_at_least(divided_up(lines.length, 16)));
    method.depth = static_cast<int>(std::min<std::int64_t>(lanes, machine.largest_group));
    method.span = lines.length;
  } else {
    method.depth = machine.group;
    method.span = method.depth * steps_for(lines, machine);
  }
  method.group = std::max(machine.group, method.depth);
  method.slabs = method.group / method.depth;
  return method;
}

ReductionMethod columns_on_gpu(const Lines& lines, const Machine& machine) {
  ReductionMethod method;
  method.group = machine.group;
  const std::int64_t room_along = machine.group / std::min<std::int64_t>(lines.inner, 64);
  method.depth = static_cast<int>(power_at_most(std::min(room_along, lines.length / 8)));
  method.width = static_cast<int>(std::min<std::int64_t>(lines.inner, machine.group / method.depth));
  method.slabs = machine.group / (method.width * method.depth);
  method.span = method.depth * steps_for(lines, machine);
  return method;
}

}  // namespace

ReductionMethod method_for(const Lines& lines, const Machine& machine) {
  ReductionMethod method;
  if (machine.group == 1) {
    method = lines.inner == 1 ? rows_on_cpu(lines) : columns_on_cpu(lines);
  } else {
    method = lines.inner == 1 ? rows_on_gpu(lines, machine) : columns_on_gpu(lines, machine);
  }
  method.chunks = divided_up(lines.length, method.span);
  return method;
}

}  // namespace kernlink::ir
