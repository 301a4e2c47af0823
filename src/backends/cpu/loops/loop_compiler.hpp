#pragma once

#include "backends/cpu/compiler.hpp"

// Where Clang and LLVM are installed, a kernel that waits needs no fibers. Its code is cut at each barrier
// and warp function into regions, and each region becomes a loop over the threads, which LLVM vectorises.
// `LoopScheduler` chooses which threads run which region.
namespace kernlink::cpu {

class LoopCompiler {
 public:
  /// That of KERNLINK_CLANG, or else of the newest Clang from version 15 on that is on the PATH with its
  /// LLVM. Null for none. Nothing is run or loaded yet.
  static const LoopCompiler* installed();

  /// All that its output depends on besides the source and the processor.
  std::string identity() const;
  const std::string& program() const { return clang_; }
  /// It compiles source into what `object_for` takes.
  const Compiler& front_end() const;
  /// An object with the loops of the kernel whose `Entry` is called `symbol`. Throws Error for a kernel that
  /// cannot have them, or with `needs_pause` that gains nothing by them.
  std::string object_for(std::string_view bitcode, const std::string& symbol, bool needs_pause) const;

 private:
  LoopCompiler(std::string clang, std::string library)
      : clang_(std::move(clang)), library_(std::move(library)) {}

  const std::string clang_;
  /// The name of its LLVM.
  const std::string library_;
};

/// Whether source may have a loop that strides by a block or a grid. It only saves trying the others.
bool may_stride(std::string_view source);

/// Gives what `build` makes with the installed compiler, or nothing if there is none or it fails.
/// KERNLINK_TRACE shows why.
std::optional<Binary> try_loops(std::string_view kernel,
                                const std::function<Binary(const LoopCompiler&)>& build);

}  // namespace kernlink::cpu
