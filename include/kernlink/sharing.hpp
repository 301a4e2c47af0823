#pragma once

#include <memory>
#include <optional>

#include "kernlink/array.hpp"
#include "kernlink/queue.hpp"

// Memory and streams that belong to the application or to another library, on `cuda` and `cpu`. A stream is a
// `cudaStream_t` or `CUstream` of the device's primary context, and null is CUDA's legacy default stream.
// Kernlink's own stream is always in order with that one. `cpu` ignores streams. An OpenCL device has a
// context of its own, so these throw ArgumentError for it.
#pragma GCC visibility push(default)
namespace kernlink {

struct BorrowOptions {
  /// In bytes, one for each axis. Row-major by default.
  Shape strides = {};
  /// Kept until the last handle is gone and the work queued on the memory is done.
  std::shared_ptr<void> owner = {};
  /// The stream whose work so far must finish before Kernlink's use of the memory.
  std::optional<void*> stream = {};
};

/// An array over memory that someone else owns, with no copy. Expressions on it run at once, since its owner
/// may change it unseen. Throws ArgumentError for memory that is not the device's or is misaligned.
Array borrow(void* pointer, DType dtype, Shape shape, Device device, const BorrowOptions& options = {});
/// The same, where writing is an error.
Array borrow(const void* pointer, DType dtype, Shape shape, Device device, const BorrowOptions& options = {});

struct Loan {
  /// The first element. The memory stays where it is until the last copy of this is gone, even if the array
  /// is unloaded.
  std::shared_ptr<void> data;
  /// In bytes.
  Shape strides;
  bool read_only;
};

struct LendOptions {
  /// The one stream on which the memory will be used. It is made to wait for Kernlink's work on the array. By
  /// default it is that of this thread's `StreamScope`; with neither, any stream after a `synchronize`.
  std::optional<void*> stream = {};
};

/// Computes or uploads `array`, and gives its device memory to other code to read and write.
Loan lend(const Array& array, const LendOptions& options = {});

/// While it lives, this thread's work on `device` is queued on `stream`, in order with the application's own.
/// Arrays that were last used on another stream are waited for there, and not by the host. Scopes may nest.
class StreamScope {
 public:
  StreamScope(Device device, void* stream);
  /// The same for a queue, on any device.
  explicit StreamScope(const Queue& queue);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  Device device_;
  std::shared_ptr<Lane> lane_;
  std::optional<Queue> queue_;
};

}  // namespace kernlink
#pragma GCC visibility pop
