// Unrolls a loop of small tasks as a compiler would: four whole turns at a time, and the rest one task at a
// time.
//
//     for j in range(1, 500):  p[:, j] = 1 / (a - p[:, j - 1])
//
// All those tasks could be fused. But if each kernel took as many as fit, then the ends of loops and the cuts
// between batches would leave kernels of every length and phase. Each would take a tenth of a second to
// compile, to save a few launches. For the same reason, a loop that branches at random is not fused at all.
#include "schedule/turns.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace kernlink::ir {
namespace {

constexpr std::size_t turns_together = 4;
/// Fewer repeats may be the components of a vector, or the sides of a box.
constexpr std::size_t least_turns = 12;
constexpr std::size_t most_tasks_in_turn = 16;

/// Equal for tasks that differ only in their buffers, offsets, extents and numbers, and in every process.
std::uint64_t form_of(const Kernel& task) {
  std::uint64_t form = task.shape.size();
  for (const Instruction& instruction : task.instructions) {
    form = form * 31 + static_cast<std::uint64_t>(instruction.kind) * 16 + instruction.inputs[0];
    if (const Operator* function = instruction.function)
      form = form * 31 + function->name.size() * 128 + function->name.front();
  }
  return form;
}

struct Repeats {
  std::size_t period = 0;
  /// The tasks that they cover, of which the last turn may be a part.
  std::size_t length = 0;
};

/// The loop that `forms` starts with, if there is one.
Repeats repeats_at_start(std::span<const std::uint64_t> forms) {
  for (std::size_t period = 1; period <= std::min(forms.size() / least_turns, most_tasks_in_turn); ++period) {
    const auto end = std::mismatch(forms.begin() + period, forms.end(), forms.begin()).first;
    const auto length = static_cast<std::size_t>(end - forms.begin());
    if (length >= least_turns * period) return {period, length};
  }
  return {};
}

/// Whether most runs of tasks occur only once, as they do where a loop branches at random.
bool is_irregular(std::span<const std::uint64_t> forms) {
  constexpr std::size_t run = 16;
  if (forms.size() < 3 * run) return false;
  std::unordered_set<std::uint64_t> runs;
  for (std::size_t first = 0; first + run <= forms.size(); ++first) {
    const auto own = forms.subspan(first, run);
    runs.insert(
        std::accumulate(own.begin(), own.end(), std::uint64_t{0},
                        [](std::uint64_t hash, std::uint64_t form) { return hash * 1000003 + form; }));
  }
  return 3 * runs.size() > 2 * (forms.size() - run);
}

}  // namespace

std::vector<char> block_starts(std::span<const Kernel> tasks) {
  std::vector<char> starts(tasks.size());
  if (tasks.size() < least_turns) return starts;
  std::vector<std::uint64_t> forms(tasks.size());
  std::ranges::transform(tasks, forms.begin(), form_of);
  const auto is_small = [](const Kernel& task) { return count_of(task.shape) <= launch_bound_elements; };

  std::vector<std::uint64_t> looping;
  std::vector<char> is_unrolled(tasks.size());
  for (std::size_t first = 0; first < tasks.size();) {
    const auto [period, length] = repeats_at_start(std::span(forms).subspan(first));
    if (period > 0 && std::ranges::all_of(tasks.subspan(first, period), is_small)) {
      const auto turn = std::span(forms).subspan(first, period);
      looping.insert(looping.end(), turn.begin(), turn.end());
      // Every block of this loop starts with the same task, wherever the batch began.
      std::size_t block = first + (std::ranges::min_element(turn) - turn.begin());
      for (const std::size_t size = turns_together * period; block + size <= first + length; block += size) {
        starts[block] = 1;
        std::fill_n(is_unrolled.begin() + block, size, 1);
      }
    }
    first += std::max<std::size_t>(length, 1);
  }

  if (is_irregular(forms)) {
    std::unordered_map<std::uint64_t, std::size_t> counts;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      if (is_small(tasks[index]) && ++counts[forms[index]] == least_turns) looping.push_back(forms[index]);
    }
  }

  bool follows_loop = false;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const bool is_in_loop =
        is_unrolled[index] != 0 || (std::ranges::count(looping, forms[index]) > 0 && is_small(tasks[index]));
    if (is_unrolled[index] == 0 && (is_in_loop || follows_loop)) starts[index] = 1;
    follows_loop = is_in_loop;
  }
  return starts;
}

}  // namespace kernlink::ir
