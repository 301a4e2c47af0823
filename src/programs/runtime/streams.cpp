#include "programs/runtime/streams.hpp"

#include <atomic>
#include <chrono>
#include <optional>

namespace {

/// A graph that some streams are recording. It is null once that has ended.
using Capture = std::shared_ptr<CUgraph_st*>;

}  // namespace

struct CUstream_st {
  unsigned flags = 0;
  int priority = 0;
  Capture capture = {};

  CUgraph_st* graph() const { return capture ? *capture : nullptr; }
};

struct CUevent_st {
  unsigned flags;
  std::optional<std::chrono::steady_clock::time_point> time = {};
  /// That of the stream on which it was last recorded, which a stream that waits for it joins.
  Capture capture = {};
};

namespace kernlink::runtime {
namespace {

using Streams = Handles<CUstream_st>;
using Events = Handles<CUevent_st>;

std::atomic<bool> is_null_per_thread = false;

bool is_legacy(cudaStream_t handle) {
  return handle == cudaStreamLegacy || (handle == nullptr && !is_null_per_thread);
}

CUstream_st& stream_of(cudaStream_t handle) {
  thread_local CUstream_st legacy, per_thread;
  if (is_legacy(handle)) return legacy;
  return handle == nullptr || handle == cudaStreamPerThread ? per_thread : Streams::at(handle);
}

}  // namespace

void enqueue(cudaStream_t stream, Work work) {
  CUgraph_st* const graph = stream_of(stream).graph();
  if (graph == nullptr) return work();
  graph->nodes.push_back(std::move(work));
}

bool is_capturing(cudaStream_t stream) { return stream_of(stream).graph() != nullptr; }

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cudaError_t __kl_use_per_thread_streams() {
  is_null_per_thread = true;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return answered([&] {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = Streams::add(std::make_unique<CUstream_st>(CUstream_st{flags, priority < 0 ? -1 : 0}));
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return answered([&] { Streams::erase(stream); });
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return answered([&] { require(!is_capturing(stream), cudaErrorStreamCaptureUnsupported); });
}
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return answered([&] { result(flags) = stream_of(stream).flags; });
}
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return answered([&] { result(priority) = stream_of(stream).priority; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return answered([&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = -1;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return answered([&] {
    CUstream_st& waiting = stream_of(stream);
    if (const Capture& capture = Events::at(event).capture; capture && *capture != nullptr)
      waiting.capture = capture;
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return answered([&] {
    require(callback != nullptr && flags == 0);
    require(!is_capturing(stream), cudaErrorStreamCaptureUnsupported);
    callback(stream, cudaSuccess, data);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return answered([&] {
    require(function != nullptr);
    enqueue(stream, [=] { function(data); });
  });
}

cudaError_t __kl_enqueue(cudaStream_t stream, cudaHostFn_t work, cudaHostFn_t release, void* data) {
  const std::shared_ptr<void> kept(data, release);
  return answered([&] { enqueue(stream, [work, kept] { work(kept.get()); }); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return answered([&] {
    require(event != nullptr && flags < 2 * cudaEventInterprocess);
    *event = Events::add(std::make_unique<CUevent_st>(CUevent_st{flags}));
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return answered([&] { Events::erase(event); });
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return answered([&] { Events::at(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return answered([&] {
    CUevent_st& recorded = Events::at(event);
    recorded.capture = stream_of(stream).capture;
    recorded.time = std::chrono::steady_clock::now();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return answered([&] {
    const auto time_of = [](cudaEvent_t handle) {
      const CUevent_st& event = Events::at(handle);
      require(event.time && (event.flags & cudaEventDisableTiming) == 0, cudaErrorInvalidResourceHandle);
      return *event.time;
    };
    result(milliseconds) = std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
  });
}

cudaError_t __kl_begin_capture(cudaStream_t stream, cudaGraph_t graph) {
  return answered([&] {
    require(!is_legacy(stream), cudaErrorStreamCaptureUnsupported);
    require(stream_of(stream).graph() == nullptr, cudaErrorIllegalState);
    stream_of(stream).capture = std::make_shared<CUgraph_st*>(
        graph != nullptr ? &Graphs::at(graph) : Graphs::add(std::make_unique<CUgraph_st>()));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return answered([&] {
    require(stream_of(stream).graph() != nullptr, cudaErrorIllegalState);
    CUgraph_st* const captured = std::exchange(*stream_of(stream).capture, nullptr);
    if (graph != nullptr) *graph = captured;
  });
}

cudaError_t __kl_captured_graph(cudaStream_t stream, cudaGraph_t* graph) {
  return answered([&] { result(graph) = stream_of(stream).graph(); });
}
