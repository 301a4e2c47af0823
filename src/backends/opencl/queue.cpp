#include "backends/opencl/queue.hpp"

#include <algorithm>
#include <array>

#include "backends/opencl/division_trap.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"

namespace kernlink::opencl {

cl_context Queue::context() {
  if (!open_.load(std::memory_order_acquire)) open();
  return context_;
}

cl_command_queue Queue::handle() {
  faults.require_healthy();
  context();
  return queue_;
}

void Queue::open() {
  const Lock lock(opening_);
  if (open_) return;
  const DivisionTrap trap;
  cl_int code = CL_SUCCESS;
  context_ = api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
  opencl::check(code, "open the device");
  queue_ = api().clCreateCommandQueue(context_, device, 0, &code);
  opencl::check(code, "make a queue");
  watch_for_exit();
  open_ = true;
}

void Queue::check(cl_int code, const char* action) {
  if (code == CL_SUCCESS) return;
  // After a kernel's fault every call fails, which tells it from an error of this call alone.
  if (api().clFinish(queue_) != CL_SUCCESS) faults.raise(name_, error_name(code));
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE) fail<OutOfMemory>("{} has no room to {}", name_, action);
  fail<DeviceError>("{} cannot {}: {}", name_, action, error_name(code));
}

void Queue::wait() {
  if (!open_) return;
  const std::uint64_t round = faults.begin_wait();
  if (const cl_int code = api().clFinish(handle()); code != CL_SUCCESS) faults.raise(name_, error_name(code));
  faults.acquit(round);
  std::vector<Owned<cl_kernel>> finished;
  const Lock lock(discarding_);
  finished.swap(discarded_);
}

void Queue::discard(cl_kernel kernel) noexcept {
  if (!alive()) return;
  const Lock lock(discarding_);
  discarded_.emplace_back(kernel);
}

void Queue::poll(bool spare_core) {
  cl_event marker = nullptr;
  if (!open_ || api().clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &marker) != CL_SUCCESS) return;
  const Owned<cl_event> owner(marker);
  api().clFlush(queue_);
  poll_until(
      [&] {
        cl_int status = CL_COMPLETE;
        api().clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
        return status <= CL_COMPLETE;
      },
      spare_core);
}

void Queue::drain_at_thread_exit() {
  // With no heap memory, it is still sound if a global's destructor launches after this one has run.
  thread_local struct Drain {
    std::array<Queue*, 32> queues{};
    ~Drain() {
      for (Queue* queue : queues) {
        if (queue != nullptr && queue->alive()) api().clFinish(queue->queue_);
      }
    }
  } drain;
  const auto slot = std::ranges::find_if(drain.queues, [&](Queue* queue) { return queue == this || !queue; });
  if (slot != drain.queues.end()) *slot = this;
}

}  // namespace kernlink::opencl
