#pragma once

#include <map>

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

 private:
  struct Relay;
  /// Downloads into pinned memory of our own, from which the driver's thread then copies.
  void relay(void* to, Address from, std::int64_t bytes);

  Queue& queue_;
  Staging staging_;
  Mutex relays_mutex_;
  /// By their size, which is a power of two.
  std::multimap<std::int64_t, void*> idle_relays_;
};

}  // namespace kernlink::cuda
