#include "kernlink/sharing.hpp"

#include "array/lazy.hpp"
#include "array/recorder.hpp"
#include "array/view.hpp"
#include "base/error.hpp"
#include "base/host_memory.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"

namespace kernlink {
namespace {

Context& sharing_context(Device device, std::string_view operation) {
  Context& context = Context::of(device);
  if (!context.capabilities().pointer_offsets) {
    fail("{}: {} shares no memory or streams with other code; use cuda or cpu, or copy through the host",
         operation, device.name());
  }
  context.backend();
  return context;
}

/// The per-thread default stream, 2, would mean another stream on each of our threads. The legacy one is in
/// order with them all.
Stream stream_at(void* handle) {
  const auto stream = reinterpret_cast<Stream>(handle);
  return stream > 2 ? stream : default_stream;
}

Array borrowed(Address first, DType dtype, Shape shape, Device device, const BorrowOptions& options,
               bool read_only) {
  Context& context = sharing_context(device, "borrow");
  const HostView checked(nullptr, dtype, shape);
  if (checked.size() == 0) return empty_array(dtype, std::move(shape), &context);

  const std::int64_t component = dtype.component().size();
  Shape strides =
      options.strides.empty() ? contiguous_strides(shape, static_cast<int>(dtype.size())) : options.strides;
  if (strides.size() != shape.size()) {
    fail("borrow: shape {} needs {} strides, not {}", shape_text(shape), shape.size(), strides.size());
  }
  std::int64_t before = 0, after = dtype.size();
  bool aligned = first % component == 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(strides[axis], shape[axis] - 1, &reach) || reach > max_bytes ||
        reach < -max_bytes) {
      fail("borrow: the strides {} reach further than any memory", shape_text(options.strides));
    }
    (reach < 0 ? before : after) += std::abs(reach);
    aligned = aligned && (shape[axis] == 1 || strides[axis] % component == 0);
    // A broadcast holds each value once, so writes would race.
    read_only = read_only || (shape[axis] > 1 && strides[axis] == 0);
    strides[axis] /= component;
  }
  if (!aligned) {
    fail("borrow: the address and strides of {} must be multiples of {} bytes; load makes an aligned copy",
         dtype.name(), component);
  }
  if (first == 0 || !context.backend().owns(first - before) || !context.backend().owns(first + after - 1)) {
    fail("borrow: the {} at {:#x} are not memory of {}", bytes_text(before + after), first - before,
         device.name());
  }

  // Kernels choose their widest accesses by a view's offset, so the block starts where one of ours would.
  const Address start = (first - before) / block_alignment * block_alignment;
  const auto offset = static_cast<std::int64_t>(first - start);
  Block block{start, offset + after};
  if (context.capabilities().streams) {
    Streams& streams = context.streams();
    block.lane = options.stream ? streams.snapshot(stream_at(*options.stream)) : streams.of_this_thread(true);
  }
  return View::wrap({std::make_shared<Storage>(std::move(block), context, options.owner, read_only), dtype,
                     std::move(shape), std::move(strides), offset / component});
}

}  // namespace

Array borrow(void* pointer, DType dtype, Shape shape, Device device, const BorrowOptions& options) {
  return borrowed(reinterpret_cast<Address>(pointer), dtype, std::move(shape), device, options, false);
}

Array borrow(const void* pointer, DType dtype, Shape shape, Device device, const BorrowOptions& options) {
  return borrowed(reinterpret_cast<Address>(pointer), dtype, std::move(shape), device, options, true);
}

Loan lend(const Array& array, const LendOptions& options) {
  const View& view = View::of(array, "lend");
  view.storage->evaluate();
  Context& context = sharing_context(array.device(), "lend");
  const auto scope = context.streams().of_this_thread(true);
  const Stream stream = options.stream ? stream_at(*options.stream) : scope ? scope->stream : any_stream;

  // The loan begins first, so that no expression can become pending after the gate has computed the others.
  const std::shared_ptr<Storage> loan = view.storage->begin_loan();
  const Use use{loan.get(), loan->read_only() ? Access::read : Access::write};
  Gate gate(context, {&use, 1}, "lend");
  gate.lend(*loan, stream);
  gate.commit();
  Shape strides = view.strides;
  for (std::int64_t& stride : strides) stride *= view.dtype.component().size();
  return {
      {loan, reinterpret_cast<void*>(gate.address(*loan) + view.byte_offset())}, strides, loan->read_only()};
}

void* Array::device_pointer(std::optional<DType> type, bool writable) const {
  const View& view = View::of(*this, "device_pointer");
  if (type && *type != view.dtype.component()) {
    fail("device_pointer: the array is {}, not {}", view.dtype.name(), type->name());
  }
  if (!view.contiguous)
    fail("device_pointer: the array is not contiguous; clone it, or get its strides from lend");
  if (writable) view.storage->require_writable("device_pointer");
  const Loan loan = lend(*this);
  view.storage->share_for_good();
  return loan.data.get();
}

StreamScope::StreamScope(Device device, void* stream) : device_(device) {
  Context& context = sharing_context(device, "StreamScope");
  if (!context.capabilities().streams) return;
  lane_ = std::make_shared<Lane>(Lane{stream_at(stream)});
  context.streams().open(lane_);
}

StreamScope::StreamScope(const Queue& queue) : device_(queue.device_), lane_(*queue.lane_), queue_(queue) {
  if (lane_) Context::of(device_).streams().open(lane_);
}

StreamScope::~StreamScope() {
  if (!lane_) return;
  recorder::leave(Context::of(device_), lane_);
  Context::of(device_).streams().close(lane_);
}

}  // namespace kernlink
