#pragma once

#include "backends/opencl/queue.hpp"

namespace kernlink::opencl {

/// Before version 6, PoCL counts the uses of a kernel's variants under one key, and aborts if it looks one up
/// while another runs. A launch does that, and so does the query of a program's binary. There each of them
/// therefore follows the last launch of the whole process. On other drivers the locks are empty.
class KernelTurns {
 public:
  explicit KernelTurns(Queue& queue);

  /// To be held until the launch is on the selected stream.
  [[nodiscard]] Lock to_launch() const;
  /// No kernel runs while it is held.
  [[nodiscard]] Lock to_read_binary() const;

 private:
  Queue& queue_;
  const bool needed_;
};

}  // namespace kernlink::opencl
