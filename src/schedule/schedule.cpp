#include "schedule/schedule.hpp"

#include <algorithm>

#include "base/invariant.hpp"
#include "schedule/fusion.hpp"
#include "schedule/inlining.hpp"
#include "schedule/task.hpp"
#include "schedule/turns.hpp"

namespace kernlink::ir {
namespace {

/// Whether a task reads, from another element, memory that it writes.
bool overlaps_itself(const Kernel& task) {
  const Reference& written = task.outputs[0].reference;
  return std::ranges::any_of(task.reads, [&](const Reference& read) {
    return read.buffer == written.buffer && (read != written || read.indirect) &&
           may_overlap(read, task.shape, written, task.shape);
  });
}

class Scheduler {
 public:
  Scheduler(const Graph& graph, const Machine& machine, Fusing fusing)
      : graph_(graph),
        fusing_(fusing),
        liveness_(liveness_of(graph)),
        inlined_(fusing == Fusing::whole_formula ? std::vector<char>(graph.nodes.size(), 1)
                                                 : choose_inlining(graph, liveness_, machine)),
        fusion_(graph.buffers.size(), machine),
        step_of_(graph.nodes.size(), none) {}

  Schedule run() && {
    tasks_.reserve(std::ranges::count(inlined_, 0));
    for (int node = 0; node < std::ssize(graph_.nodes); ++node) {
      if (liveness_.nodes[node].wanted && (inlined_[node] == 0 || !liveness_.nodes[node].is_value))
        add_task(node);
    }
    fuse_tasks();
    result_.steps = fusion_.take_steps();
    // A program that is all dead still has updates to finish.
    if (result_.steps.empty()) result_.steps.emplace_back();
    drop_unread_outputs();
    assign_nodes();
    assign_buffers();
    return std::move(result_);
  }

 private:
  void add_task(int node) {
    Kernel task = task_for(graph_, liveness_, inlined_, node);
    const bool calls = task.call() != nullptr;
    const bool suits_call = fusing_ == Fusing::all && std::ranges::all_of(task.reads, lies_along_rows);
    if (overlaps_itself(task) || (calls && !suits_call)) {
      // The operands are stored apart first.
      for (const int input : graph_.nodes[node].inputs) {
        const int value = input == none ? none : liveness_.buffers[input].value;
        if (value == none || inlined_[value] == 0) continue;
        inlined_[value] = 0;
        add_task(value);
      }
      task = task_for(graph_, liveness_, inlined_, node);
      invariant(!overlaps_itself(task), "an update's own operands never overlap its target");
    }
    tasks_.push_back(std::move(task));
    task_nodes_.push_back(node);
  }

  void fuse_tasks() {
    const std::vector<char> starts_block = block_starts(tasks_);
    for (std::size_t index = 0; index < tasks_.size(); ++index) {
      if (starts_block[index] != 0) fusion_.close_steps();
      const int node = task_nodes_[index];
      const bool may_join =
          fusing_ == Fusing::all && graph_.nodes[node].target != none && tasks_[index].call() == nullptr;
      const bool stores = liveness_.nodes[node].must_store || !liveness_.nodes[node].is_value;
      step_of_[node] = fusion_.place(std::move(tasks_[index]), stores, may_join);
    }
  }

  bool must_hold_values(int buffer) const {
    const Liveness::OfBuffer& own = liveness_.buffers[buffer];
    return own.value != none ? liveness_.nodes[own.value].must_store : own.kept;
  }

  /// A value whose readers are all in its own kernel never reaches memory.
  void drop_unread_outputs() {
    std::vector<char> read_later(graph_.buffers.size());
    for (auto step = result_.steps.rbegin(); step != result_.steps.rend(); ++step) {
      Kernel& kernel = step->kernel;
      const auto is_unread = [&](const Output& output) {
        const int buffer = output.reference.buffer;
        return buffer != none && read_later[buffer] == 0 && !must_hold_values(buffer);
      };
      for (const Output& output : kernel.outputs) {
        const int value = is_unread(output) ? liveness_.buffers[output.reference.buffer].value : none;
        if (value != none) inlined_[value] = 1;
      }
      kernel.outputs.erase(std::remove_if(kernel.outputs.begin(), kernel.outputs.end(), is_unread),
                           kernel.outputs.end());
      kernel.remove_dead_code();
      for (const Reference& read : kernel.reads) {
        if (read.buffer != none) read_later[read.buffer] = 1;
      }
    }
  }

  /// A write that nothing reads is finished by the step that overwrites it, and not before, in case that
  /// fails.
  void assign_nodes() {
    for (int node = 0; node < std::ssize(graph_.nodes); ++node) {
      const Liveness::OfNode& own = liveness_.nodes[node];
      const int target = graph_.nodes[node].target;
      if (target == none) continue;
      if (own.is_value && (!own.wanted || inlined_[node] != 0)) {
        if (own.wanted && liveness_.buffers[target].kept) result_.left_pending.push_back(node);
        continue;
      }
      const int finisher = own.wanted ? node : own.overwritten_by;
      result_.steps[finisher == none ? 0 : step_of_[finisher]].finishes.push_back(node);
    }
  }

  void assign_buffers() {
    std::vector<int> last_step(graph_.buffers.size(), 0);
    for (int step = 0; step < std::ssize(result_.steps); ++step) {
      for (const Reference& read : result_.steps[step].kernel.reads) {
        if (read.buffer != none) last_step[read.buffer] = step;
      }
      for (const int node : result_.steps[step].finishes) last_step[graph_.nodes[node].target] = step;
    }
    for (int buffer = 0; buffer < std::ssize(last_step); ++buffer)
      result_.steps[last_step[buffer]].releases.push_back(buffer);
  }

  const Graph& graph_;
  const Fusing fusing_;
  const Liveness liveness_;
  std::vector<char> inlined_;
  std::vector<Kernel> tasks_;
  std::vector<int> task_nodes_;
  Fusion fusion_;
  std::vector<int> step_of_;
  Schedule result_;
};

}  // namespace

Schedule schedule(const Graph& graph, const Machine& machine, Fusing fusing) {
  return Scheduler(graph, machine, fusing).run();
}

}  // namespace kernlink::ir
