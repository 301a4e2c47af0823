#pragma once

#include <array>
#include <vector>

#include "backends/cpu/fibers.hpp"
#include "backends/cpu/loops/regions.hpp"

namespace kernlink::cpu {

/// A kernel's `Entry::loops`, read.
struct Loops {
  explicit Loops(const unsigned long* words);

  CodeRegions regions;
  std::vector<__kl_cpu::RunRegion> functions;
};

/// Runs blocks on the calling thread. Neighbouring threads that have come to one region, and agree on its
/// common values, run it in one call.
class LoopScheduler {
 public:
  LoopScheduler(const Loops& loops, const Launch& launch);

  /// Throws Fault.
  void run(const Triple& block);

 private:
  using Pause = __kl_cpu::Pause;

  struct Lanes {
    unsigned live = 0, at_mask = 0, at_place = 0;
  };

  Pause pause_of(unsigned thread) const;
  /// Runs the threads from `first` up to `end`, which have one region next.
  void resume(unsigned first, unsigned end);
  /// Calls `visit(first, end)` for each run of threads that have one region next.
  template <class Visit>
  void each_run(unsigned first, unsigned end, const Visit& visit);
  void hold_meetings();
  void open_barrier();
  Lanes lanes_from(unsigned first);
  /// The lanes of the warp from thread `first` on that may go on.
  unsigned conclude_meetings(unsigned first);

  const Loops& loops_;
  const unsigned threads_;
  __kl_cpu::Block& block_;
};

}  // namespace kernlink::cpu
