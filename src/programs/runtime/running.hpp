#pragma once

#include "programs/runtime/kernels.hpp"
#include "programs/runtime/streams.hpp"

namespace kernlink::runtime {

struct KernelCall {
  struct Value {
    std::string bytes;
    /// As in `__kl::Argument`.
    std::int64_t element_bytes;
  };
  const __kl::Kernel* kernel = nullptr;
  __kl::Configuration configuration = {};
  std::vector<Value> arguments = {};
};

/// Runs a kernel to its end, and then those that it has launched. A fault is told, and is sticky.
void run(const KernelCall& call);
/// For a launch from a kernel.
void run_after_parent(Work launch);

}  // namespace kernlink::runtime
