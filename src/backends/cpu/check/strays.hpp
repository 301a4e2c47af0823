#pragma once

#include <map>
#include <optional>

#include "backends/cpu/check/finding.hpp"

namespace kernlink::cpu {

/// Shuffles from a lane that takes no part, and reads of shared memory that nothing has written. CUDA leaves
/// their value undefined, which is a fault only where it is used. So a launch that has one is run again with
/// other values there, to see whether its results change.
struct Strays {
  /// For such a run: the value, the place that gives it or none for all, and how often threads may wait and
  /// use memory before they count as caught in a loop.
  struct Trial {
    std::uint64_t bits;
    std::optional<CallPath> only;
    std::int64_t most_waits, most_accesses;
  };
  static constexpr std::uint64_t not_a_number = ~0ULL;
  /// A large number of each sign, that is finite in every floating type; NaN or -1; and 1.
  static constexpr std::array<std::uint64_t, 4> trial_bits{0x7b7b7b7b7b7b7b7b, 0xfbfbfbfbfbfbfbfb,
                                                           not_a_number, 0x100000001};

  std::optional<Trial> trial;
  /// The first from each place.
  std::map<CallPath, Finding> found = {};
  std::int64_t waits = 0;
};

}  // namespace kernlink::cpu
