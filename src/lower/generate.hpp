#pragma once

#include "compile/program_cache.hpp"
#include "lower/plan.hpp"
#include "lower/scalar_code.hpp"

namespace kernlink {

/// The kernel for `plan`. Its arguments are the output, the layout, the graph's buffers and constants in
/// order, and for a reduction the identity.
ProgramSource generate(const Plan& plan, const DeviceInfo& device);

/// What a reduction or a scan makes of two values, as the kernel's `COMBINE(a, b)`. It may be nothing.
struct Combiner {
  const Operator* function = nullptr;
  /// Or else an expression of constants and two buffers, of which `left` stands for the earlier value.
  NodePtr formula = {};
  const Storage* left = nullptr;

  std::string key() const;
};

/// The source by which another kernel reads `plan`'s elements. feed.kl says how.
std::string feed_source(const Plan& plan, const Combiner& combiner);

}  // namespace kernlink
