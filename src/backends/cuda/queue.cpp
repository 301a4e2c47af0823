#include "backends/cuda/queue.hpp"

#include "base/error.hpp"

namespace kernlink::cuda {

Queue::Scope::Scope(Queue& queue) : driver_(queue.driver) {
  queue.faults.require_healthy();
  CUcontext current = nullptr;
  driver_.cuCtxGetCurrent(&current);
  if (!queue.open_.load(std::memory_order_acquire)) queue.open();
  if (current == queue.context_) return;
  queue.check(driver_.cuCtxSetCurrent(queue.context_), "use its context");
  previous_ = current;
}

void Queue::open() {
  const Lock lock(opening_);
  if (open_) return;
  check(driver.cuDevicePrimaryCtxRetain(&context_, device_), "open");
  check(driver.cuCtxSetCurrent(context_), "use its context");
  check(driver.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "make a stream");
  watch_for_exit();
  open_ = true;
}

void Queue::wait() {
  if (!open_) return;
  const Scope scope(*this);
  const std::uint64_t round = faults.begin_wait();
  check(driver.cuStreamSynchronize(stream_), "finish its work");
  faults.acquit(round);
}

void Queue::raise(CUresult result, const char* action) {
  // After a kernel's fault every call fails, which tells it from an error of this call alone.
  if (open_ && driver.cuStreamSynchronize(stream_) != CUDA_SUCCESS)
    faults.raise(name_, driver.describe(result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) fail<OutOfMemory>("{} has no room to {}", name_, action);
  fail<DeviceError>("{} cannot {}: {}", name_, action, driver.describe(result));
}

}  // namespace kernlink::cuda
