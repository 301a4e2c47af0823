#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "backends/cpu/check/region.hpp"
#include "backends/cpu/check/source_map.hpp"
#include "backends/cpu/language/interface.cuh"

namespace kernlink::cpu {

/// What is known of a loaded kernel that was compiled to be checked, from one launch to the next.
class CheckedImage {
 public:
  CheckedImage(const CompileRequest& request, const Binary& binary, Address base);

  const Address base;
  std::uint64_t extent = 0;
  const SourceMap source;
  /// Whether it has a shuffle or shared memory, and so may need trials.
  bool may_have_strays = false;
  struct Memory {
    /// The blocks that threads have taken with `malloc` and not yet freed, and the images' variables, among
    /// which are the tables of virtual functions.
    std::map<Address, std::uint64_t> heap, variables;
  };
  std::shared_ptr<Memory> memory = std::make_shared<Memory>();
  /// Lets it use the memory of a whole program's other kernels, and them its. They run one at a time.
  void join_program();
  /// Code that threads may reach both with and without passing a barrier.
  std::set<std::uint64_t> exits;

  /// Has the kernel tell `watcher` what it does on this thread, and gives its shared arrays and its
  /// variables.
  std::vector<Region> watch(__kl_cpu::Watcher* watcher, __kl_cpu::Shortcuts*& shortcuts,
                            std::int64_t dynamic_shared_bytes) const;
  /// Whether `exchange_variables` reaches all that a launch can change.
  bool has_portable_variables() const { return std::ranges::all_of(variables_, &Variable::portable); }
  /// Copies the variables from the kernel's unchecked form, or else back to it.
  void exchange_variables(Module& plain, bool from_plain) const;

 private:
  struct Variable {
    std::string symbol;
    std::uint64_t offset, bytes;
    bool writable;
    /// One that starts with pointers to this image's code or data would be wrong in another.
    bool portable = true;
  };
  std::vector<Variable> variables_, shared_;
  std::uint64_t anchor_ = 0;
  void* (*watch_)(__kl_cpu::Watcher*, __kl_cpu::Shortcuts**) = nullptr;
};

}  // namespace kernlink::cpu
