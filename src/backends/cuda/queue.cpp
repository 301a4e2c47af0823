#include "backends/cuda/queue.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/interrupt.hpp"

namespace kernlink::cuda {
namespace {

class CudaMarker final : public Marker {
 public:
  CudaMarker(Queue& queue, bool timed) : queue_(queue) {
    queue_.check(queue_.driver.cuEventCreate(&handle, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
                 "make an event");
  }
  ~CudaMarker() override {
    queue_.quietly([&] { queue_.driver.cuEventDestroy(handle); });
  }

  bool done() override {
    bool done = true;
    queue_.quietly([&] { done = queue_.driver.cuEventQuery(handle) != CUDA_ERROR_NOT_READY; });
    return done;
  }
  void precede(Stream later) override {
    const Queue::Scope scope(queue_);
    queue_.check(queue_.driver.cuStreamWaitEvent(queue_.handle(later), handle, 0), "order two streams");
  }
  void wait() override {
    const Queue::Scope scope(queue_);
    queue_.check(queue_.driver.cuEventSynchronize(handle), "finish its work");
  }
  double seconds_since(const Marker& start) const override {
    const Queue::Scope scope(queue_);
    float milliseconds = 0;
    queue_.check(queue_.driver.cuEventElapsedTime_v1(&milliseconds,
                                                     static_cast<const CudaMarker&>(start).handle, handle),
                 "time its work");
    return milliseconds / 1000.0;
  }

  CUevent handle = nullptr;

 private:
  Queue& queue_;
};

}  // namespace

Queue::Scope::Scope(Queue& queue) : driver_(queue.driver) {
  queue.faults.require_healthy();
  CUcontext current = nullptr;
  driver_.cuCtxGetCurrent(&current);
  if (!queue.open_.load(std::memory_order_acquire)) queue.open();
  if (current == queue.context_) return;
  queue.check(driver_.cuCtxSetCurrent(queue.context_), "use its context");
  // With no context, CUDA's runtime uses the first device, so only that one's may stay current.
  restores_ = current != nullptr || queue.device_ != 0;
  previous_ = current;
}

void Queue::open() {
  const Lock lock(opening_);
  if (open_) return;
  check(driver.cuDevicePrimaryCtxRetain(&context_, device_), "open");
  check(driver.cuCtxSetCurrent(context_), "use its context");
  // This kind is in order with the legacy default stream, which PyTorch and CuPy use unless told otherwise.
  check(driver.cuStreamCreate(&own_, CU_STREAM_DEFAULT), "make a stream");
  watch_for_exit();
  open_ = true;
}

void Queue::wait(Stream stream, bool interruptible) {
  if (!open_) return;
  const Scope scope(*this);
  const std::uint64_t round = faults.begin_wait();
  if (interruptible)
    poll_until([&] { return driver.cuStreamQuery(handle(stream)) != CUDA_ERROR_NOT_READY; }, true);
  check(driver.cuStreamSynchronize(handle(stream)), "finish its work");
  if (!has_selected_) faults.acquit(round);
}

std::shared_ptr<Marker> Queue::record(Stream stream, bool timed) {
  const Scope scope(*this);
  auto event = std::make_shared<CudaMarker>(*this, timed);
  check(driver.cuEventRecord(event->handle, handle(stream)), "record an event on the stream");
  return event;
}

void Queue::discard(CUmodule module) {
  quietly([&] {
    const Lock lock(discarding_);
    discarded_.push_back(module);
  });
}

void Queue::unload_discarded() {
  Lock lock(discarding_);
  if (discarded_.size() < 16) return;
  const std::vector<CUmodule> modules = std::exchange(discarded_, {});
  lock.unlock();
  check(driver.cuCtxSynchronize(), "finish its work");
  for (CUmodule module : modules) driver.cuModuleUnload(module);
}

void Queue::raise(CUresult result, const char* action) {
  // After a kernel's fault every call fails, which tells it from an error of this call alone.
  if (open_ && driver.cuStreamSynchronize(own_) != CUDA_SUCCESS) faults.raise(name_, driver.describe(result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) fail<OutOfMemory>("{} has no room to {}", name_, action);
  fail<DeviceError>("{} cannot {}: {}{}", name_, action, driver.describe(result),
                    result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION
                        ? "; update NVIDIA's driver, or ask for machine code instead of PTX"
                        : "");
}

}  // namespace kernlink::cuda
