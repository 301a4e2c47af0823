#pragma once

#include "backends/cpu/loops/thread_code.hpp"

namespace kernlink::cpu {

/// A value that a thread keeps over a pause. All threads' values lie side by side from `offset` in
/// `Block::saved`.
struct SavedValue {
  std::uint64_t offset, bytes;
};

/// The code from the kernel's start, or from a pause, to the next pauses.
struct CodeRegion {
  __kl_cpu::Pause pause;
  /// The values that threads must agree on to run it together. It reads them from `Block::common`.
  std::vector<SavedValue> common;
};

struct CodeRegions {
  std::vector<CodeRegion> all;
  std::uint64_t saved_bytes = 0;
};

/// Makes the function run only the region that it is given, and then note the thread's next in `Block::next`.
/// Throws CompileError for code that it cannot cut.
CodeRegions cut_into_regions(const ThreadCode& thread);

}  // namespace kernlink::cpu
