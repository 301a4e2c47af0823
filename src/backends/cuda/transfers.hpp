#pragma once

#include "backends/cuda/queue.hpp"
#include "device/staging.hpp"

namespace kernlink::cuda {

/// The seam's transfers. The driver is quick, and returns early, only with pinned memory.
class Transfers {
 public:
  explicit Transfers(Queue& queue);

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes, bool waits);
  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes, bool waits);
  std::shared_ptr<void> pin(void* pages, std::int64_t bytes);
  /// For what is too small to `pin`.
  std::shared_ptr<std::byte> lend_pinned(std::int64_t bytes);

 private:
  Queue& queue_;
  Staging staging_;
};

}  // namespace kernlink::cuda
