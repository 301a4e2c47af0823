// Every copy and fill is one of a box of rows.
#include "programs/runtime/copies.hpp"

#include <fmt/core.h>

#include <cstring>

#include "base/host_memory.hpp"
#include "base/thread_pool.hpp"
#include "programs/runtime/allocations.hpp"
#include "programs/runtime/faults.hpp"
#include "programs/runtime/textures.hpp"

namespace kernlink::runtime {
namespace {

struct Rows {
  char* first;
  size_t pitch, page_pitch;

  char* row(const cudaExtent& extent, size_t index) const {
    return first + index / extent.height * page_pitch + index % extent.height * pitch;
  }
  /// From the first byte to past the last.
  size_t span(const cudaExtent& extent) const {
    return row(extent, extent.height * extent.depth - 1) - first + extent.width;
  }
};

bool is_empty(const cudaExtent& extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

Rows rows_of(const cudaPitchedPtr& memory, const cudaPos& at, const cudaExtent& extent) {
  require(extent.width <= memory.pitch || extent.height * extent.depth == 1, cudaErrorInvalidPitchValue);
  const size_t page_pitch = memory.pitch * memory.ysize;
  return {static_cast<char*>(memory.ptr) + at.z * page_pitch + at.y * memory.pitch + at.x, memory.pitch,
          page_pitch};
}

/// `extent.width` counts bytes, and `at.x` texels.
Rows rows_of(const cudaArray& array, const cudaPos& at, const cudaExtent& extent) {
  const cudaPitchedPtr memory = array.memory();
  require(at.x * array.texel.size() + extent.width <= memory.pitch && at.y + extent.height <= memory.ysize &&
          at.z + extent.depth <= std::max<size_t>(array.extent.depth, 1));
  return rows_of(memory, {at.x * array.texel.size(), at.y, at.z}, extent);
}

/// One side of a copy must lie within one allocation, unless it may be the host's own memory.
void require_inside(const Rows& rows, const cudaExtent& extent, bool is_on_device, const char* call,
                    const char* side, const void* caller) {
  const auto allocation = allocation_at(rows.first);
  const size_t bytes = rows.span(extent);
  if (allocation ? allocation->holds(rows.first, bytes) : rows.first != nullptr && !is_on_device) return;
  // The program's own memory may lie next to a variable, or to what it has registered.
  if (!is_on_device && allocation && allocation->caller == nullptr) return;
  report_call(
      call, caller,
      allocation
          ? fmt::format("out of bounds: the {} has {} bytes from byte {} of an allocation of {}", side, bytes,
                        reinterpret_cast<Address>(rows.first) - allocation->start, allocation->bytes)
          : fmt::format("the {} is {}", side, rows.first == nullptr ? "null" : "not the device's memory"));
  throw Refusal{cudaErrorInvalidValue};
}

cudaPitchedPtr pitched(const void* memory, size_t pitch, size_t height = 1) {
  return {const_cast<void*>(memory), pitch, pitch, height};
}

/// The bytes of a variable from `offset` on.
cudaPitchedPtr part_of_variable(const void* symbol, size_t offset, size_t bytes, const void* caller) {
  const Allocation variable = variable_at(symbol);
  if (offset > variable.bytes || bytes > variable.bytes - offset) {
    report_call("copy", caller,
                fmt::format("out of bounds: {} bytes from byte {} of `{}`, which has {}", bytes, offset,
                            variable.name, variable.bytes));
    throw Refusal{cudaErrorInvalidValue};
  }
  return pitched(static_cast<const char*>(symbol) + offset, bytes);
}

/// The texels of an array from byte `x` of row `y` on.
cudaPitchedPtr part_of_array(cudaArray_const_t handle, size_t x, size_t y, size_t width, size_t height,
                             bool wraps) {
  cudaPitchedPtr memory = array_of(handle).memory();
  require(wraps || (x + width <= memory.pitch && y + height <= memory.ysize));
  memory.ptr = static_cast<char*>(memory.ptr) + y * memory.pitch + x;
  return memory;
}

void copy_rows(cudaPitchedPtr to, cudaPitchedPtr from, size_t width, size_t height, cudaMemcpyKind kind,
               cudaStream_t stream, const void* caller) {
  enqueue(stream,
          copying({.srcPtr = from, .dstPtr = to, .extent = {width, height, 1}, .kind = kind}, caller));
}

}  // namespace

Work copying(const cudaMemcpy3DParms& copy, const void* caller) {
  require(copy.kind >= cudaMemcpyHostToHost && copy.kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  cudaExtent extent = copy.extent;
  if (is_empty(extent)) return [] {};
  if (const cudaArray* array = copy.srcArray != nullptr ? copy.srcArray : copy.dstArray)
    extent.width *= array_of(array).texel.size();
  const Rows from = copy.srcArray != nullptr ? rows_of(array_of(copy.srcArray), copy.srcPos, extent)
                                             : rows_of(copy.srcPtr, copy.srcPos, extent);
  const Rows to = copy.dstArray != nullptr ? rows_of(array_of(copy.dstArray), copy.dstPos, extent)
                                           : rows_of(copy.dstPtr, copy.dstPos, extent);
  const bool is_within_device = copy.kind == cudaMemcpyDeviceToDevice;
  require_inside(from, extent, is_within_device || copy.kind == cudaMemcpyDeviceToHost, "copy", "source",
                 caller);
  require_inside(to, extent, is_within_device || copy.kind == cudaMemcpyHostToDevice, "copy", "destination",
                 caller);

  return [=] {
    const size_t span = from.span(extent);
    const bool has_no_values = is_unwritten(from.first, span);
    if (const auto target = allocation_at(to.first);
        has_no_values && !(target && target->kind == Allocation::Kind::device))
      report_call("copy", caller,
                  fmt::format("uninitialized read: nothing has written the source's {} bytes", span));
    const bool is_one_run = span == extent.width * extent.height * extent.depth && to.span(extent) == span;
    const size_t bytes = is_one_run ? span : extent.width;
    for (size_t index = 0; index < (is_one_run ? 1 : extent.height * extent.depth); ++index) {
      char *source = from.row(extent, index), *target = to.row(extent, index);
      if (source < target + bytes && target < source + bytes) {
        std::memmove(target, source, bytes);
      } else {
        copy_host(target, source, static_cast<std::int64_t>(bytes));
      }
      if (!has_no_values) note_written(target, bytes);
    }
  };
}

Work filling(cudaPitchedPtr memory, unsigned value, unsigned size, cudaExtent extent, const void* caller) {
  require(size == 1 || size == 2 || size == 4);
  extent.width *= size;
  if (is_empty(extent)) return [] {};
  require(extent.width <= memory.pitch || extent.height * extent.depth == 1);
  const Rows to = rows_of(memory, {}, extent);
  require_inside(to, extent, true, "memset", "destination", caller);
  return [=] {
    for (size_t index = 0; index < extent.height * extent.depth; ++index) {
      char* const row = to.row(extent, index);
      parallel_spans(static_cast<std::int64_t>(extent.width), 4 << 20,
                     [&](std::int64_t at, std::int64_t end) {
                       if (size == 1) std::memset(row + at, static_cast<int>(value), end - at);
                       for (; size > 1 && at < end; at += size) std::memcpy(row + at, &value, size);
                     });
      note_written(row, extent.width);
    }
  };
}

}  // namespace kernlink::runtime

using namespace kernlink::runtime;

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  KERNLINK_ANSWER(copy_rows(pitched(to, bytes), pitched(from, bytes), bytes, 1, kind, stream, caller));
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  KERNLINK_ANSWER(
      copy_rows(pitched(to, to_pitch), pitched(from, from_pitch), width, height, kind, stream, caller));
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  KERNLINK_ANSWER(enqueue(stream, copying(result(copy), caller)));
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  KERNLINK_ANSWER(require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost,
                          cudaErrorInvalidMemcpyDirection);
                  copy_rows(part_of_variable(symbol, offset, bytes, caller), pitched(from, bytes), bytes, 1,
                            kind, stream, caller));
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  KERNLINK_ANSWER(require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice,
                          cudaErrorInvalidMemcpyDirection);
                  copy_rows(pitched(to, bytes), part_of_variable(symbol, offset, bytes, caller), bytes, 1,
                            kind, stream, caller));
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  KERNLINK_ANSWER(copy_rows(part_of_array(to, x, y, width, height, false), pitched(from, pitch), width,
                            height, kind, stream, caller));
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                       size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  KERNLINK_ANSWER(copy_rows(pitched(to, pitch), part_of_array(from, x, y, width, height, false), width,
                            height, kind, stream, caller));
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  KERNLINK_ANSWER(copy_rows(part_of_array(to, x, y, bytes, 1, true), pitched(from, bytes), bytes, 1, kind,
                            stream, caller));
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  KERNLINK_ANSWER(copy_rows(pitched(to, bytes), part_of_array(from, x, y, bytes, 1, true), bytes, 1, kind,
                            stream, caller));
}

cudaError_t __kl_fill(void* to, unsigned value, unsigned size, size_t count, cudaStream_t stream) {
  KERNLINK_ANSWER(enqueue(stream, filling(pitched(to, size * count), value, size, {count, 1, 1}, caller)));
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  KERNLINK_ANSWER(enqueue(stream, filling(pitched(to, pitch), value, 1, {width, height, 1}, caller)));
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  KERNLINK_ANSWER(enqueue(stream, filling(to, value, 1, extent, caller)));
}
