#pragma once

#include <string>

#include "schedule/kernel.hpp"

namespace kernlink {

struct Batch;

/// The hand-written kernel behind a statement that is a call. `kernel` is the step of `batch` that has the
/// call, with the expressions before and after it.
class Callee {
 public:
  virtual ~Callee() = default;
  virtual void launch(const ir::Kernel& kernel, const Batch& batch) const = 0;
  virtual std::string source(const ir::Kernel& kernel, const Batch& batch) const = 0;
};

}  // namespace kernlink
