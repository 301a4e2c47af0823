#pragma once

#include <map>
#include <set>

#include "backends/cpu/language/interface.cuh"
#include "backends/cpu/loops/llvm.hpp"

namespace kernlink::cpu {

/// The function that runs one thread of a kernel, with everything inlined, and what can be told of it. Its
/// parameters are those of `__kl_cpu::Given`.
class ThreadCode {
 public:
  using Values = std::set<llvm::Value>;

  struct Loop {
    llvm::Block header;
    Values blocks;
  };

  ThreadCode(const llvm::Module& code, llvm::Value function) : code(code), function(function) {}

  const llvm::Module& code;
  const llvm::Value function;

  llvm::Value given(int which) const { return code.GetParam(function, which); }
  bool is_pause(llvm::Value instruction) const { return code.callee(instruction) == "__kl_pause"; }
  bool has_pause(const Loop& loop) const;
  /// Whether it depends only on its operands, and can be run anywhere.
  bool is_pure(llvm::Value instruction) const;

  std::map<llvm::Block, std::vector<llvm::Block>> predecessors() const;
  std::vector<Loop> loops() const;
  /// `sources`, and all that is computed from them.
  Values dependents(Values sources) const;
  /// The values that probably differ between the threads which are at one place together. It is only a guess,
  /// since the threads of a run are checked to agree on the rest.
  Values varying() const;
};

/// Rewrites each counter that starts at a thread's own value and takes the same steps in all, as that value
/// plus a common counter. A loop that strides by a block or a grid also gets a pause, so that neighbouring
/// threads take each step together.
void keep_threads_together(const ThreadCode& thread);

}  // namespace kernlink::cpu
