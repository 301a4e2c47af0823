// Tasks over the same shape share a kernel, as long as each element then depends only on what its own lane
// has computed. A value that one task stores and the next reads at the same position stays in a register.
//
//     v += a * dt;  x += v * dt                       one kernel with two results
//     m = x.max(1);  e = exp(x - m);  e / e.sum(1)    one kernel, which goes over each row three times
//     a + 2 * (a - gaussian(a))                       the filter's kernel, which finishes each result
//     b[1:] = a[:-1];  a[1:] = b[:-1]                 two kernels, since a lane reads its neighbour's result
#include "schedule/fusion.hpp"

#include <algorithm>

#include "schedule/inlining.hpp"
#include "schedule/reduction.hpp"

namespace kernlink::ir {
namespace {

// Past these limits a kernel runs out of registers, or takes longer to compile than its parts would.
constexpr std::size_t most_kernel_instructions = 768;
constexpr std::size_t most_reads = 64;
constexpr int most_stores = 16;
constexpr int most_totals = 8;
/// A kernel that goes over its lines several times holds values for whole lines, and on a GPU is unrolled.
constexpr std::int64_t most_instructions_times_length = 1 << 20;

/// A call's kernel has few registers to spare, and repeats what follows it for each of a lane's many results.
constexpr std::size_t most_instructions_after_call = 40;
constexpr int most_streams_after_call = 6;

/// How many of the last steps a task may join. It keeps scheduling linear, and buffers short-lived.
constexpr int window = 8;

std::int64_t argument_bytes_of(const Reference& reference) {
  return 16 + 8 * std::ssize(reference.map.strides);
}

std::int64_t immediate_bytes_of(const Kernel& task) {
  std::int64_t bytes = 0;
  for (const Instruction& instruction : task.instructions) {
    if (instruction.kind == Instruction::Kind::number || instruction.is_position_arithmetic())
      bytes += instruction.type.size() > 8 ? 24 : 8;
  }
  return bytes;
}

/// Whether `task` has one element for each line that `kernel` reduces.
bool is_per_line(const Kernel& kernel, const Kernel& task) {
  if (kernel.reduced.empty() || !task.reduced.empty()) return false;
  Dims kept = kernel.shape;
  kept.erase(kept.begin() + kernel.reduced.first, kept.begin() + kernel.reduced.end);
  return kept == task.shape;
}

/// A CPU finishes one row at a time, with no vectors. Where there are many short rows, a costly function of
/// their totals is quicker in a loop of its own.
bool is_better_apart(const Kernel& kernel, const Kernel& per_line_task, const Machine& machine) {
  const auto [outer, length, inner] = kernel.reduced.lines_of(kernel.shape);
  if (machine.group > 1 || inner > 1 || length > 128 || outer < 4096) return false;
  return std::ranges::any_of(per_line_task.instructions, [](const Instruction& each) {
    return each.kind == Instruction::Kind::apply &&
           cost_of(*each.function, each.type) >= static_cast<double>(each.type.size());
  });
}

/// Such a task over the kernel's shape, where it is the same all along each line.
Kernel spread_along_lines(Kernel task, const Kernel& kernel) {
  const auto spread = [&](Reference& reference) {
    Dims& strides = reference.map.strides;
    if (!reference.indirect)
      strides.insert(strides.begin() + kernel.reduced.first, kernel.reduced.end - kernel.reduced.first, 0);
  };
  std::ranges::for_each(task.reads, spread);
  spread(task.outputs[0].reference);
  task.outputs[0].per_line = true;
  task.shape = kernel.shape;
  return task;
}

const Output* output_to(const Kernel& kernel, const Reference& reference) {
  const auto found = std::ranges::find(kernel.outputs, reference, &Output::reference);
  return found != kernel.outputs.end() ? &*found : nullptr;
}

/// Whether one of the two writes memory that the other reaches from another element.
bool crosses_lanes(const Kernel& kernel, const Kernel& task) {
  const auto clash = [&](const Reference& a, const Reference& b) {
    return a.buffer == b.buffer && a != b && may_overlap(a, kernel.shape, b, kernel.shape);
  };
  const Reference& written = task.outputs[0].reference;
  for (const Output& output : kernel.outputs) {
    if (clash(output.reference, written)) return true;
    if (std::ranges::any_of(task.reads, [&](const Reference& read) { return clash(output.reference, read); }))
      return true;
  }
  return std::ranges::any_of(kernel.reads, [&](const Reference& read) { return clash(read, written); });
}

/// Why `task` cannot follow the call in `kernel`, or else nothing.
std::string_view obstacle_after_call(const Kernel& kernel, const Kernel& task) {
  if (!task.reduced.empty()) return "that kernel is written by hand, and cannot reduce";
  if (!std::ranges::all_of(task.reads, lies_along_rows) || !lies_along_rows(task.outputs[0].reference))
    return "it goes across the rows that that kernel goes along";
  const auto after = static_cast<std::size_t>(&kernel.instructions.back() - kernel.call());
  const auto streams = std::ranges::count(kernel.reads, false, &Reference::feeds_call) +
                       std::ssize(kernel.outputs) + std::ssize(task.reads) - 1;
  if (after + task.instructions.size() > most_instructions_after_call || streams > most_streams_after_call)
    return "that kernel is full";
  return {};
}

void append(Kernel& kernel, const Kernel& task) {
  SmallVector<int, 32> renamed;
  for (Instruction instruction : task.instructions) {
    for (int& input : instruction.inputs) {
      if (input != none) input = renamed[input];
    }
    if (instruction.reads_reference()) {
      const Reference& read = task.reads[instruction.immediate];
      if (const Output* earlier = output_to(kernel, read)) {
        renamed.push_back(earlier->value);
        continue;
      }
      instruction.immediate = kernel.add(read);
    }
    renamed.push_back(kernel.add(instruction));
  }
  Output output = task.outputs[0];
  output.value = renamed[output.value];
  const auto replaced = std::ranges::find(kernel.outputs, output.reference, &Output::reference);
  if (replaced != kernel.outputs.end()) kernel.outputs.erase(replaced);
  kernel.outputs.push_back(std::move(output));
  if (!task.reduced.empty()) kernel.reduced = task.reduced;
  kernel.largest_position = std::max(kernel.largest_position, task.largest_position);
}

std::size_t length_of(const Kernel& kernel) {
  std::size_t length = 0;
  for (const Instruction& instruction : kernel.instructions)
    length += instruction.function != nullptr ? instruction.function->length() : 1;
  return length;
}

}  // namespace

/// The last step that must not come after `task`, or `none`.
int Fusion::last_dependency(const Kernel& task) const {
  int last = none;
  const auto scan = [&](const std::vector<Touch>& touches, const Reference& reference) {
    for (auto touch = touches.rbegin(); touch != touches.rend(); ++touch) {
      // Steps are never further out of order than the window, and neither those before it nor closed
      // ones can be joined.
      if (touch->step < std::max<std::int64_t>(std::ssize(steps_) - 2 * window, first_open_)) break;
      if (touch->step > last && may_overlap(touch->reference, touch->shape, reference, task.shape))
        last = touch->step;
    }
  };
  for (const Reference& read : task.reads) {
    if (read.buffer != none) scan(history_[read.buffer].writes, read);
  }
  if (const Reference& written = task.outputs[0].reference; written.buffer != none) {
    scan(history_[written.buffer].writes, written);
    scan(history_[written.buffer].reads, written);
  }
  return last;
}

/// For a task that does not depend on `kernel`.
bool Fusion::is_worth_joining(const Kernel& kernel, const Kernel& task) const {
  if (kernel.shape != task.shape || kernel.call() != nullptr) return false;
  const bool walk_alike = kernel.reduced == task.reduced;
  if (walk_alike && count_of(task.shape) <= launch_bound_elements) return true;
  return std::ranges::any_of(task.reads, [&](const Reference& read) {
    if (read.buffer == none) return false;
    if (walk_alike) return std::ranges::count(kernel.reads, read.buffer, &Reference::buffer) > 0;
    return std::ranges::count(kernel.reads, read) > 0;
  });
}

/// Joins them and returns nothing, or else returns why they cannot be joined.
std::string_view Fusion::try_to_join(int step, const Kernel& given, bool stores, bool depends) {
  Kernel& kernel = steps_[step].kernel;
  if (kernel.scatters() || given.scatters()) return "an assignment by indices may reach any element";
  const bool per_line = depends && is_per_line(kernel, given);
  if (!per_line && kernel.shape != given.shape) return "its shape is another";
  if (per_line && is_better_apart(kernel, given, machine_)) return "it vectorises better alone";
  if (!kernel.reduced.empty() && !given.reduced.empty() && kernel.reduced != given.reduced)
    return "it reduces other axes";
  const std::optional<Kernel> spread =
      per_line ? std::optional(spread_along_lines(given, kernel)) : std::nullopt;
  const Kernel& task = spread ? *spread : given;
  if (depends && crosses_lanes(kernel, task))
    return "it reads or writes at other positions what that kernel writes or reads";
  if (kernel.call() != nullptr) {
    if (const std::string_view obstacle = obstacle_after_call(kernel, task); !obstacle.empty())
      return obstacle;
  }

  Load load = loads_[step];
  load.stores += stores && output_to(kernel, task.outputs[0].reference) == nullptr ? 1 : 0;
  load.totals += task.reduced.empty() ? 0 : 1;
  load.argument_bytes +=
      immediate_bytes_of(task) + (stores ? argument_bytes_of(task.outputs[0].reference) : 16);
  std::size_t reads = kernel.reads.size();
  for (const Reference& read : task.reads) {
    if (const Output* earlier = output_to(kernel, read)) {
      if (earlier->per_line && !per_line) load.revisits_lines = true;
    } else if (std::ranges::count(kernel.reads, read) == 0) {
      load.argument_bytes += argument_bytes_of(read);
      ++reads;
    }
  }

  const std::size_t instructions = length_of(kernel) + length_of(task);
  if (per_line || load.revisits_lines) {
    const Lines lines = kernel.reduced.lines_of(kernel.shape);
    const ReductionMethod method = method_for(lines, machine_);
    if (method.chunks > 1 || (load.revisits_lines && !method.on_chip))
      return "it needs totals of lines that one group cannot hold";
    if (load.revisits_lines &&
        static_cast<std::int64_t>(instructions) * lines.length > most_instructions_times_length)
      return "that kernel is full";
  }
  // A call has arguments of its own.
  const std::int64_t room = kernel.call() != nullptr ? room_beside_call : machine_.argument_bytes - 256;
  if (instructions > most_kernel_instructions || reads > most_reads || load.stores > most_stores ||
      load.totals > most_totals || load.argument_bytes > room)
    return "that kernel is full";

  append(kernel, task);
  loads_[step] = load;
  return {};
}

void Fusion::remember(int step, const Kernel& task) {
  for (const Reference& read : task.reads) {
    if (read.buffer != none) history_[read.buffer].reads.push_back({step, read, task.shape});
  }
  if (const Reference& written = task.outputs[0].reference; written.buffer != none)
    history_[written.buffer].writes.push_back({step, written, task.shape});
}

int Fusion::place(Kernel task, bool stores, bool may_join) {
  const int count = static_cast<int>(steps_.size());
  std::string_view boundary = count == 0 ? "" : "it shares no work with an earlier kernel";
  if (task.call() != nullptr) boundary = "it is written by hand, and reads its operand at other positions";
  if (count > 0 && first_open_ == count)
    boundary = "a loop of small tasks is fused only a few turns at a time";
  if (may_join && first_open_ < count) {
    const int dependency = last_dependency(task);
    for (int step = std::max({dependency, count - window, first_open_}); step < count; ++step) {
      if (step != dependency && !is_worth_joining(steps_[step].kernel, task)) continue;
      const std::string_view refusal = try_to_join(step, task, stores, step == dependency);
      if (refusal.empty()) {
        remember(step, task);
        return step;
      }
      if (step == dependency) boundary = refusal;
    }
  }

  Load load{stores ? 1 : 0, task.reduced.empty() ? 0 : 1,
            immediate_bytes_of(task) + argument_bytes_of(task.outputs[0].reference)};
  for (const Reference& read : task.reads) load.argument_bytes += argument_bytes_of(read);
  loads_.push_back(load);
  remember(count, task);
  steps_.push_back({std::move(task), boundary});
  return count;
}

}  // namespace kernlink::ir
