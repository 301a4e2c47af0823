#include "backends/cuda/transfers.hpp"

#include <bit>
#include <cstring>

#include "base/host_memory.hpp"
#include "base/pinning.hpp"

namespace kernlink::cuda {
namespace {

/// Chunks last as long as their device, which is never destroyed.
class CudaChunk final : public PinnedChunk {
 public:
  CudaChunk(Queue& queue, std::int64_t bytes) : queue_(queue) {
    const Queue::Scope scope(queue_);
    queue_.check(queue_.driver.cuMemHostAlloc(&data_, bytes, 0), "pin host memory");
    queue_.check(queue_.driver.cuEventCreate(&done_, CU_EVENT_DISABLE_TIMING), "make an event");
  }

  std::byte* data() override { return static_cast<std::byte*>(data_); }

  void start_upload(Address to, std::int64_t offset, std::int64_t bytes) override {
    const Queue::Scope scope(queue_);
    record(queue_.driver.cuMemcpyHtoDAsync(to + offset, data_, bytes, queue_.stream()));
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
  CUevent done_ = nullptr;
};

}  // namespace

struct Transfers::Relay {
  Transfers& owner;
  void* to;
  std::int64_t bytes, capacity;
  void* pinned = nullptr;

  static void finish(void* relay) {
    const std::unique_ptr<Relay> own(static_cast<Relay*>(relay));
    std::memcpy(own->to, own->pinned, own->bytes);
    const Lock lock(own->owner.relays_mutex_);
    own->owner.idle_relays_.emplace(own->capacity, own->pinned);
  }
};

Transfers::Transfers(Queue& queue)
    : queue_(queue),
      staging_([&queue](std::int64_t bytes) { return std::make_unique<CudaChunk>(queue, bytes); }) {}

void Transfers::upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes, bool waits) {
  if (bytes >= Staging::threshold && !is_pinned(from)) return staging_.upload(to, offset, from, bytes);
  const Queue::Scope scope(queue_);
  queue_.check(queue_.driver.cuMemcpyHtoDAsync(to + offset, from, bytes, queue_.stream()), "upload");
  if (waits) queue_.wait(queue_.selected());
}

void Transfers::download(void* to, Address from, std::int64_t offset, std::int64_t bytes, bool waits) {
  if (bytes >= Staging::threshold && !is_pinned(to)) return staging_.download(to, from, offset, bytes);
  const Queue::Scope scope(queue_);
  if (!waits && bytes <= least_kept_bytes && !is_pinned(to)) return relay(to, from + offset, bytes);
  queue_.check(queue_.driver.cuMemcpyDtoHAsync(to, from + offset, bytes, queue_.stream()), "download");
  if (waits) queue_.wait(queue_.selected());
}

void Transfers::relay(void* to, Address from, std::int64_t bytes) {
  const Driver& driver = queue_.driver;
  const auto capacity =
      static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(bytes, 4096)));
  auto relay = std::make_unique<Relay>(Relay{*this, to, bytes, capacity});
  {
    const Lock lock(relays_mutex_);
    if (const auto idle = idle_relays_.extract(capacity)) relay->pinned = idle.mapped();
  }
  if (relay->pinned == nullptr)
    queue_.check(driver.cuMemHostAlloc(&relay->pinned, capacity, 0), "pin host memory");
  queue_.check(driver.cuMemcpyDtoHAsync(relay->pinned, from, bytes, queue_.stream()), "download");
  queue_.check(driver.cuLaunchHostFunc(queue_.stream(), Relay::finish, relay.release()), "download");
}

std::shared_ptr<void> Transfers::pin(void* pages, std::int64_t bytes) {
  const Queue::Scope scope(queue_);
  if (queue_.driver.cuMemHostRegister(pages, bytes, CU_MEMHOSTREGISTER_PORTABLE) != CUDA_SUCCESS)
    return nullptr;
  return {pages, [this](void* held) { queue_.quietly([&] { queue_.driver.cuMemHostUnregister(held); }); }};
}

}  // namespace kernlink::cuda
