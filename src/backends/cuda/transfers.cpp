#include "backends/cuda/transfers.hpp"

#include "base/host_memory.hpp"
#include "base/pinning.hpp"
#include "kernlink/host_array.hpp"

namespace kernlink::cuda {
namespace {

class CudaChunk final : public PinnedChunk {
 public:
  CudaChunk(Queue& queue, std::int64_t bytes) : queue_(queue) {
    const Queue::Scope scope(queue_);
    queue_.check(queue_.driver.cuEventCreate(&done_, CU_EVENT_DISABLE_TIMING), "make an event");
    if (queue_.driver.cuMemHostAlloc(&data_, bytes, 0) == CUDA_SUCCESS) return;
    // Some systems, such as WSL, pin little. The driver copies pageable memory too, if more slowly.
    pageable_.emplace(uint8, Shape{bytes});
    data_ = pageable_->data();
  }
  ~CudaChunk() override {
    queue_.quietly([&] {
      queue_.driver.cuEventDestroy(done_);
      if (!pageable_) queue_.driver.cuMemFreeHost(data_);
    });
  }

  std::byte* data() override { return static_cast<std::byte*>(data_); }

  void start_upload(Address to, std::int64_t offset, std::int64_t into, std::int64_t bytes) override {
    const Queue::Scope scope(queue_);
    record(queue_.driver.cuMemcpyHtoDAsync(to + offset, data() + into, bytes, queue_.stream()));
  }
  void start_download(Address from, std::int64_t offset, std::int64_t bytes) override {
    const Queue::Scope scope(queue_);
    record(queue_.driver.cuMemcpyDtoHAsync(data_, from + offset, bytes, queue_.stream()));
  }
  void wait() override {
    const Queue::Scope scope(queue_);
    queue_.check(queue_.driver.cuEventSynchronize(done_), "finish a transfer");
  }

 private:
  void record(CUresult started) {
    queue_.check(started, "start a transfer");
    queue_.check(queue_.driver.cuEventRecord(done_, queue_.stream()), "record an event");
  }

  Queue& queue_;
  void* data_ = nullptr;
  std::optional<HostArray> pageable_;
  CUevent done_ = nullptr;
};

/// Small memory that nobody waits for is from `lend_pinned`.
bool is_staged(const void* host, std::int64_t bytes, bool waits) {
  return (waits || bytes > least_pinned_bytes) && !is_pinned(host);
}

}  // namespace

Transfers::Transfers(Queue& queue)
    : queue_(queue),
      staging_([&queue](std::int64_t bytes) { return std::make_unique<CudaChunk>(queue, bytes); }) {}

void Transfers::upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes, bool waits) {
  if (is_staged(from, bytes, waits)) return staging_.upload(to, offset, from, bytes, queue_.selected());
  const Queue::Scope scope(queue_);
  queue_.check(queue_.driver.cuMemcpyHtoDAsync(to + offset, from, bytes, queue_.stream()), "upload");
  if (waits) queue_.wait(queue_.selected());
}

void Transfers::download(void* to, Address from, std::int64_t offset, std::int64_t bytes, bool waits) {
  if (is_staged(to, bytes, waits)) return staging_.download(to, from, offset, bytes);
  const Queue::Scope scope(queue_);
  queue_.check(queue_.driver.cuMemcpyDtoHAsync(to, from + offset, bytes, queue_.stream()), "download");
  if (waits) queue_.wait(queue_.selected());
}

std::shared_ptr<std::byte> Transfers::lend_pinned(std::int64_t bytes) {
  return bytes <= least_pinned_bytes ? staging_.lend(bytes) : nullptr;
}

std::shared_ptr<void> Transfers::pin(void* pages, std::int64_t bytes) {
  const Queue::Scope scope(queue_);
  if (queue_.driver.cuMemHostRegister(pages, bytes, CU_MEMHOSTREGISTER_PORTABLE) != CUDA_SUCCESS)
    return nullptr;
  return {pages, [this](void* held) { queue_.quietly([&] { queue_.driver.cuMemHostUnregister(held); }); }};
}

}  // namespace kernlink::cuda
