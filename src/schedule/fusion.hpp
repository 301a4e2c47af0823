#pragma once

#include "schedule/schedule.hpp"

namespace kernlink::ir {

/// Gathers tasks, which come in the program's order, into the steps that will be launched.
class Fusion {
 public:
  Fusion(std::size_t buffers, const Machine& machine) : machine_(machine), history_(buffers) {}

  /// Puts `task` into a step that exists, if that keeps the results and `may_join`, and else into a new last
  /// one. `stores` says that its output cannot be saved. Returns the step.
  int place(Kernel task, bool stores, bool may_join);

  /// No later task joins a step that exists now.
  void close_steps() { first_open_ = static_cast<int>(steps_.size()); }

  std::vector<Step> take_steps() { return std::move(steps_); }

 private:
  /// A reference of an earlier task.
  struct Touch {
    int step;
    Reference reference;
    Dims shape;
  };
  struct History {
    std::vector<Touch> reads;
    std::vector<Touch> writes;
  };
  /// What a step has used up of its limits.
  struct Load {
    int stores = 0;
    int totals = 0;
    std::int64_t argument_bytes = 0;
    bool revisits_lines = false;
  };

  int last_dependency(const Kernel& task) const;
  bool is_worth_joining(const Kernel& kernel, const Kernel& task) const;
  std::string_view try_to_join(int step, const Kernel& task, bool stores, bool depends);
  void remember(int step, const Kernel& task);

  const Machine& machine_;
  std::vector<History> history_;
  std::vector<Step> steps_;
  std::vector<Load> loads_;
  int first_open_ = 0;
};

}  // namespace kernlink::ir
