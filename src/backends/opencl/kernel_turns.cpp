#include "backends/opencl/kernel_turns.hpp"

#include <cstdlib>

namespace kernlink::opencl {
namespace {

/// Where the last launch went. Queues and their streams are never closed.
struct LastLaunch {
  Mutex mutex;
  Queue* queue = nullptr;
  cl_command_queue stream = nullptr;

  /// An error there is for that queue's next call to report.
  void finish() const {
    if (queue != nullptr) api().clFinish(stream);
  }
};

bool miscounts(cl_device_id device) {
  if (!is_pocl(device)) return false;
  const auto version = query<std::string>(api().clGetDeviceInfo, device, CL_DRIVER_VERSION);
  return std::strtol(version.c_str(), nullptr, 10) < 6;
}

}  // namespace

KernelTurns::KernelTurns(Queue& queue) : queue_(queue), needed_(miscounts(queue.device)) {}

Lock KernelTurns::to_launch() const {
  if (!needed_) return {};
  auto& last = immortal<LastLaunch>();
  Lock lock(last.mutex);
  cl_command_queue stream = queue_.handle();
  // An event orders only the streams of one context.
  if (last.queue != &queue_) {
    last.finish();
  } else if (last.stream != stream) {
    queue_.record(reinterpret_cast<Stream>(last.stream))->precede(reinterpret_cast<Stream>(stream));
  }
  last.queue = &queue_;
  last.stream = stream;
  return lock;
}

Lock KernelTurns::to_read_binary() const {
  if (!needed_) return {};
  auto& last = immortal<LastLaunch>();
  Lock lock(last.mutex);
  last.finish();
  return lock;
}

}  // namespace kernlink::opencl
