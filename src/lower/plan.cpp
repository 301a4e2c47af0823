#include "lower/plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "base/shape.hpp"
#include "schedule/inlining.hpp"

namespace kernlink::ir {
namespace {

/// The widest load that a GPU's lane makes.
constexpr std::int64_t access_bytes = 16;
/// Fewer elements are not worth a CPU's compiling a kernel for their steps or the length of their rows.
constexpr std::int64_t least_specialised = 1 << 16;
/// The float32 values in a CPU's widest vector.
constexpr std::int64_t widest_vector = 16;

bool is_in_memory(const Plan::Stream& stream) {
  return stream.reference->buffer != none && !stream.reference->indirect;
}

Plan::Spacing spacing_of(const Dims& strides, const Dims& extents, AxisRange axes) {
  if (std::all_of(strides.begin() + axes.first, strides.begin() + axes.end, std::logical_not()))
    return Plan::Spacing::fixed;
  for (int axis = axes.first; axis + 1 < axes.end; ++axis) {
    if (strides[axis] != strides[axis + 1] * extents[axis + 1]) return Plan::Spacing::strided;
  }
  return strides[axes.end - 1] == 1 ? Plan::Spacing::unit : Plan::Spacing::even;
}

}  // namespace

Plan::Plan(const Kernel& kernel, std::span<const Graph::Buffer> buffers, const Machine& machine)
    : kernel(kernel), group(machine.group), count(count_of(kernel.shape)) {
  add_streams();
  count_passes();
  if (kernel.reduced.empty()) {
    order_axes();
    merge_axes();
    find_crossing();
    walk = group > 1 ? Walk::tiles : Walk::runs;
    if (side > 0) walk = Walk::squares;
    if (walk == Walk::runs && suits_batches()) walk = Walk::batches;
    classify_patterns();
    choose_map_accesses(machine);
  } else {
    method = method_for(kernel.reduced.lines_of(kernel.shape), machine);
    group = method.group;
    span = method.span;
    walk = group > 1 ? Walk::reduce_tiles : Walk::reduce_runs;
    merge_axes();
    classify_patterns();
    choose_reduction_accesses(machine);
  }
  choose_width(buffers);
}

Plan::Plan(const Kernel& kernel, std::span<const Graph::Buffer> buffers, const Machine& machine, int vector,
           int result_vector)
    : kernel(kernel),
      walk(Walk::input),
      group(machine.group),
      count(count_of(kernel.shape)),
      vector(vector),
      result_vector(result_vector) {
  add_streams();
  count_passes();
  merge_axes();
  classify_patterns();
  choose_packs();
  choose_width(buffers);
}

void Plan::add_streams() {
  extents = kernel.shape;
  lines = kernel.reduced;
  if (lines.empty()) lines = {0, static_cast<int>(extents.size())};
  const auto add = [&](const Reference& reference) {
    Stream& stream = streams.emplace_back(Stream{&reference});
    if (reference.buffer != none && std::ranges::count(buffers, reference.buffer) == 0)
      buffers.push_back(reference.buffer);
    if (reference.indirect) return;
    const auto found = std::ranges::find(patterns, reference.map.strides, &Pattern::strides);
    stream.pattern = static_cast<int>(found - patterns.begin());
    if (found == patterns.end()) patterns.push_back({reference.map.strides});
  };
  streams.reserve(kernel.reads.size() + kernel.outputs.size());
  buffers.reserve(streams.capacity());
  patterns.reserve(4);
  std::ranges::for_each(kernel.reads, add);
  for (const Output& output : kernel.outputs) add(output.reference);
  // A `Layout` has room for at least one.
  if (patterns.empty()) patterns.push_back({Dims(extents.size(), 0)});
}

void Plan::count_passes() {
  depth_in_totals.reserve(kernel.instructions.size());
  for (const Instruction& instruction : kernel.instructions) {
    int depth = 0;
    for (const int input : instruction.inputs) {
      if (input != none) depth = std::max(depth, depth_in_totals[input]);
    }
    if (instruction.is_collective()) passes = std::max(passes, ++depth);
    depth_in_totals.push_back(depth);
  }
  for (const Output& output : kernel.outputs) {
    if (!output.per_line) passes = std::max(passes, depth_in_totals[output.value] + 1);
  }
}

/// Axes past those of `order` stay where they are.
void Plan::permute(std::span<const int> order) {
  const auto reorder = [&](Dims& values) {
    const Dims before = values;
    std::ranges::transform(order, values.begin(), [&](int axis) { return before[axis]; });
  };
  reorder(extents);
  for (Pattern& pattern : patterns) reorder(pattern.strides);
}

/// Follows the memory order of the first output, so that a transposed one is written in order.
void Plan::order_axes() {
  const Dims strides = kernel.outputs[0].reference.map.strides;
  const auto length = [](std::int64_t stride) { return std::abs(stride); };
  if (std::ranges::is_sorted(strides, std::greater(), length)) return;
  std::vector<int> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return length(strides[axis]); });
  permute(order);
}

/// Neighbouring axes of one part become one, where every stream steps evenly through both.
void Plan::merge_axes() {
  if (extents.empty()) {
    extents.push_back(1);
    for (Pattern& pattern : patterns) pattern.strides.push_back(1);
    lines = {0, 1};
    return;
  }
  const AxisRange before = lines;
  int rank = 0;
  for (int axis = 0; axis < std::ssize(extents); ++axis) {
    const std::int64_t extent = extents[axis];
    const auto continues = [&](const Pattern& pattern) {
      return pattern.strides[rank - 1] == pattern.strides[axis] * extent;
    };
    if (axis == before.first) lines.first = rank;
    if (axis != 0 && axis != before.first && axis != before.end && std::ranges::all_of(patterns, continues)) {
      extents[rank - 1] *= extent;
    } else {
      extents[rank++] = extent;
    }
    if (axis + 1 == before.end) lines.end = rank;
    for (Pattern& pattern : patterns) pattern.strides[rank - 1] = pattern.strides[axis];
  }
  extents.resize(rank);
  for (Pattern& pattern : patterns) pattern.strides.resize(rank);
}

void Plan::classify_patterns() {
  const std::array<AxisRange, 3> parts{
      {{0, lines.first}, lines, {lines.end, static_cast<int>(extents.size())}}};
  for (Pattern& pattern : patterns) {
    for (std::size_t part = 0; part < parts.size(); ++part)
      pattern.spacing[part] = spacing_of(pattern.strides, extents, parts[part]);
  }
}

void Plan::find_crossing() {
  constexpr std::int64_t least_width = 16, least_height = 5, square_bytes = 20 << 10;
  const int rank = static_cast<int>(extents.size());
  const std::span reads(streams.data(), kernel.reads.size());
  const auto crosses_along = [&](const Stream& stream, int axis) {
    if (!is_in_memory(stream)) return false;
    const Dims& strides = patterns[stream.pattern].strides;
    return strides[axis] != 0 && std::abs(strides[axis]) <= 2 && std::abs(strides.back()) >= least_height;
  };
  if (extents.back() < least_width || count < 4096 || kernel.scatters()) return;
  for (int axis = rank - 2; axis >= 0; --axis) {
    std::int64_t bytes = 0;
    for (const Stream& stream : reads) {
      if (crosses_along(stream, axis)) bytes += stream.reference->map.type.size();
    }
    if (bytes == 0 || bytes * 32 * 32 > square_bytes || extents[axis] < least_height) continue;
    const bool has_room = bytes * 64 * 64 <= square_bytes && kernel.instructions.size() <= 32;
    side = has_room && (group > 1 ? std::min(extents[axis], extents.back()) : extents.back()) > 32 ? 64 : 32;
    for (Stream& stream : reads) stream.crosses = crosses_along(stream, axis);
    std::vector<int> order(rank - 1);
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
    permute(order);
    return;
  }
}

void Plan::choose_width(std::span<const Graph::Buffer> all) {
  constexpr std::int64_t narrow_limit = (std::int64_t{1} << 31) - (1 << 24);
  const bool matters = extents.size() > 1 || kernel.largest_position > 0;
  narrow = group > 1 && matters && count < narrow_limit && kernel.largest_position < narrow_limit;
  for (const Stream& stream : streams) {
    const Reference& reference = *stream.reference;
    if (reference.buffer != none && all[reference.buffer].bytes / reference.map.type.size() >= narrow_limit)
      narrow = false;
  }
}

bool Plan::can_pack(const Stream& stream) const {
  const int width = vector_for(stream);
  if (!is_in_memory(stream) || stream.reference->map.type.size() * width > 4 * access_bytes) return false;
  const auto aligned = [&](std::int64_t value) { return value % width == 0; };
  const auto& [strides, spacing] = patterns[stream.pattern];
  if (strides.back() != 1 || !aligned(stream.reference->map.offset)) return false;
  if (spacing[line] == Spacing::unit)
    return std::all_of(strides.begin(), strides.begin() + lines.first, aligned);
  return aligned(extents.back()) && std::all_of(strides.begin(), strides.end() - 1, aligned);
}

void Plan::choose_packs() {
  for (Stream& stream : streams) stream.packed = vector_for(stream) > 1 && can_pack(stream);
}

/// A kernel's code is repeated for each element that a lane holds, so a long one holds few.
int Plan::most_elements() const {
  const std::size_t by_code = std::clamp<std::size_t>(384 / kernel.instructions.size(), 1, 32);
  const std::size_t by_registers = std::max<std::size_t>(96 / streams.size(), 1);
  return static_cast<int>(std::bit_floor(std::min(by_code, by_registers)));
}

/// The arrays of batches.kl lie on the stack, which may be small, so together they take at most 32 KiB.
int Plan::batch_elements() const {
  std::int64_t bytes = 0;
  for (const Stream& stream : streams)
    bytes += stream.reference->buffer == none ? 8 : stream.reference->map.type.size();
  return static_cast<int>(power_at_most(std::min<std::int64_t>((32 << 10) / bytes, 1024)));
}

/// A plain loop calls the math library on a row's whole vectors, and then on each element that is left.
/// Batches are quicker where those elements are over an eighth of the row.
bool Plan::suits_batches() const {
  const std::int64_t row = extents.back();
  if (extents.size() < 2 || count < 4096 || kernel.in_order || kernel.scatters()) return false;
  if (8 * (row % widest_vector) <= row || row * widest_vector > batch_elements()) return false;
  return std::ranges::any_of(kernel.instructions, [](const Instruction& each) {
    return each.function != nullptr && each.type.is_floating() &&
           calls_math_library(*each.function, each.type);
  });
}

void Plan::choose_map_accesses(const Machine& machine) {
  if (walk == Walk::runs || walk == Walk::batches) {
    // A core is not worth waking for less.
    const std::int64_t least =
        16384 / std::bit_floor(std::clamp<std::size_t>(kernel.instructions.size() / 8, 1, 16));
    span = least * std::clamp<std::int64_t>(count / (least * machine.units * 8), 1, 64);
    if (walk == Walk::batches) {
      items = batch_elements();
      span = rounded_up(span, widest_vector * extents.back());
    } else if (extents.size() > 1 && extents.back() <= longest_unrolled_line && count >= least) {
      short_row = static_cast<int>(extents.back());
      span = rounded_up(span, short_row);
    }
    if (kernel.in_order) span = count;
  }
  if (walk != Walk::tiles) return;
  span = group;
  if (machine.takes_at_once(count)) return;

  std::int64_t widest = 1;
  for (const Stream& stream : streams) {
    if (is_in_memory(stream) && patterns[stream.pattern].spacing[line] != Spacing::fixed)
      widest = std::max(widest, stream.reference->map.type.size());
  }
  vector = std::clamp(static_cast<int>(access_bytes / widest), 1, most_elements());
  items = std::clamp(most_elements() / vector, 1, 2);
  // Where a whole array cannot be read in packs, neighbouring lanes had better take neighbouring elements.
  const auto is_hindered = [&](const Stream& stream) {
    if (!is_in_memory(stream)) return stream.reference->indirect;
    return std::ranges::count(patterns[stream.pattern].strides, 0) == 0 && !can_pack(stream);
  };
  if (std::ranges::any_of(streams, is_hindered)) items = std::min(std::exchange(vector, 1) * items, 8);
  choose_packs();
  span = std::int64_t{group} * items * vector;
}

void Plan::choose_reduction_accesses(const Machine& machine) {
  if (walk != Walk::reduce_tiles) {
    const bool has_plain_rows = lines.first + 1 == lines.end && lines.end == std::ssize(extents);
    if (has_plain_rows && extents.back() < 32 && count >= least_specialised &&
        static_cast<std::size_t>(extents.back()) * kernel.instructions.size() <= 512)
      short_row = static_cast<int>(extents.back());
    // It is the room for values that pass from one pass to the next.
    if (passes > 1) items = static_cast<int>(power_at_least(std::max<std::int64_t>(span_of_line(), 1024)));
    return;
  }
  vector = method.pack;
  const auto steps = static_cast<int>(divided_up(span_of_line(), std::int64_t{method.depth} * vector));
  if (machine.takes_at_once(count)) {
    items = passes > 1 ? static_cast<int>(std::bit_ceil<unsigned>(std::max(steps, 8)))
                       : std::min(most_elements(), 4);
  } else if (passes > 1) {
    // A lane holds all its share of the line.
    items = steps <= 4 ? static_cast<int>(std::bit_ceil<unsigned>(steps))
                       : static_cast<int>(rounded_up(steps, 2));
  } else {
    items = std::clamp(most_elements() / vector, 1, vector > 1 ? 4 : 8);
    items = std::min(items, static_cast<int>(std::bit_ceil<unsigned>(steps)));
  }
  choose_packs();
}

/// A CPU's compiler turns loads at a short constant step, such as those of one colour, into whole vectors and
/// shuffles.
std::optional<std::int64_t> Plan::constant_step(const Pattern& pattern) const {
  const std::int64_t step = pattern.strides.back();
  const bool is_short = group == 1 && count >= least_specialised && step >= -1 && step <= 4;
  if (step == 0 || step == 1 || is_short) return step;
  return {};
}

std::string Plan::key() const {
  std::string key;
  key.reserve(64 + 12 * kernel.instructions.size());
  const auto put = [&](auto... values) {
    const std::array words{static_cast<std::int16_t>(values)...};
    key.append(reinterpret_cast<const char*>(words.data()), sizeof words);
  };
  put(walk, group, extents.size(), lines.first, lines.end, patterns.size(), streams.size(),
      kernel.reads.size(), vector, items, narrow, side, short_row, kernel.in_order,
      walk == Walk::reduce_runs || lines.end == std::ssize(extents) ? method.depth : 0,
      extents.back() % vector == 0, result_vector, extents.back() % std::max(result_vector, 1) == 0);
  for (const Pattern& pattern : patterns)
    put(pattern.spacing[outer], pattern.spacing[line], pattern.spacing[inner],
        constant_step(pattern).value_or(INT16_MAX));
  for (const Stream& stream : streams) {
    const auto buffer = std::ranges::find(buffers, stream.reference->buffer) - buffers.begin();
    put(buffer, stream.reference->map.type.kind(), stream.pattern, stream.packed, stream.crosses);
  }
  for (const Output& output : kernel.outputs)
    put(output.value, output.per_line, output.position,
        output.combine != nullptr ? output.combine->row : none);
  for (const Instruction& instruction : kernel.instructions) {
    put(instruction.kind, instruction.type.kind(), instruction.inputs[0], instruction.inputs[1],
        instruction.inputs[2],
        instruction.reads_reference() ? instruction.immediate : instruction.is_unit_advance());
    if (instruction.function != nullptr) key.append(instruction.function->name).push_back(' ');
  }
  return key;
}

std::int64_t Plan::groups() const {
  if (walk == Walk::squares) {
    const std::int64_t rows = extents[extents.size() - 2], columns = extents.back();
    return count / (rows * columns) * divided_up(rows, side) * divided_up(columns, side);
  }
  if (kernel.reduced.empty()) return divided_up(count, span);
  const Lines whole = lines.lines_of(extents);
  return divided_up(whole.outer, method.slabs) * method.chunks * divided_up(whole.inner, method.width);
}

std::vector<std::int64_t> Plan::layout() const {
  std::vector<std::int64_t> words;
  words.reserve(10 + (2 + patterns.size()) * extents.size() + streams.size());
  words.insert(words.end(), {count, span});
  if (!kernel.reduced.empty()) {
    const Lines whole = lines.lines_of(extents);
    words.insert(words.end(),
                 {whole.outer, whole.length, whole.inner, method.chunks,
                  divided_up(whole.inner, method.width), method.width, method.depth, method.slabs});
  }
  for (const std::int64_t extent : extents) {
    words.push_back(extent);
    words.push_back(divisor_bits(narrow ? extent : 1));
  }
  for (const Pattern& pattern : patterns)
    words.insert(words.end(), pattern.strides.begin(), pattern.strides.end());
  for (const Stream& stream : streams) words.push_back(stream.reference->map.offset);
  return words;
}

void Plan::move_streams(std::span<std::int64_t> layout, const Offsets& moves) const {
  const std::span offsets = layout.last(streams.size());
  for (std::size_t index = 0; index < streams.size(); ++index) {
    const Reference& reference = *streams[index].reference;
    if (reference.buffer != none) offsets[index] += moves[reference.buffer] / reference.map.type.size();
  }
}

}  // namespace kernlink::ir
