#include "backends/opencl/chunk.hpp"

#include <optional>
#include <tuple>

#include "kernlink/host_array.hpp"

namespace kernlink::opencl {
namespace {

/// Drivers pin a buffer that is allocated on the host, and see that when its mapping is used in a transfer.
class OpenclChunk final : public PinnedChunk {
 public:
  OpenclChunk(Queue& queue, std::int64_t bytes) : queue_(queue), idle_(queue.idle_handle()) {
    cl_int code = CL_SUCCESS;
    buffer_.reset(api().clCreateBuffer(queue.context(), CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &code));
    if (code == CL_SUCCESS) {
      data_ = api().clEnqueueMapBuffer(idle_, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                       nullptr, nullptr, &code);
    }
    if (code == CL_SUCCESS) return;
    // The driver copies pageable memory too, if more slowly.
    buffer_.reset();
    pageable_.emplace(uint8, Shape{bytes});
    data_ = pageable_->data();
  }
  ~OpenclChunk() override {
    if (pageable_) return;
    if (!queue_.alive() || queue_.faults.faulted()) {
      std::ignore = buffer_.release();
      return;
    }
    api().clEnqueueUnmapMemObject(idle_, buffer_.get(), data_, 0, nullptr, nullptr);
    api().clFinish(idle_);
  }

  std::byte* data() override { return static_cast<std::byte*>(data_); }
  void start_upload(Address to, std::int64_t offset, std::int64_t into, std::int64_t bytes) override {
    start(api().clEnqueueWriteBuffer, to, offset, into, bytes);
  }
  void start_download(Address from, std::int64_t offset, std::int64_t bytes) override {
    start(api().clEnqueueReadBuffer, from, offset, 0, bytes);
  }
  void wait() override {
    if (cl_event event = done_.get()) queue_.check(api().clWaitForEvents(1, &event), "finish a transfer");
  }

 private:
  template <class Transfer>
  void start(Transfer transfer, Address block, std::int64_t offset, std::int64_t into, std::int64_t bytes) {
    cl_event event = nullptr;
    queue_.check(transfer(queue_.handle(), buffer_at(block), CL_FALSE, offset, bytes, data() + into, 0,
                          nullptr, &event),
                 "start a transfer");
    done_.reset(event);
    queue_.check(api().clFlush(queue_.handle()), "start a transfer");
  }

  Queue& queue_;
  cl_command_queue idle_;
  Owned<cl_mem> buffer_;
  void* data_ = nullptr;
  std::optional<HostArray> pageable_;
  Owned<cl_event> done_;
};

}  // namespace

std::unique_ptr<PinnedChunk> make_chunk(Queue& queue, std::int64_t bytes) {
  return std::make_unique<OpenclChunk>(queue, bytes);
}

}  // namespace kernlink::opencl
