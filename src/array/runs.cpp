#include "array/runs.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ranges>

#include "base/shape.hpp"
#include "base/thread_pool.hpp"

namespace kernlink {

std::vector<int> memory_order(const View& view) {
  std::vector<int> order(view.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return std::abs(view.strides[axis]); });
  return order;
}

Runs::Runs(const View& view)
    : Runs({nullptr, view.dtype, view.shape, Shape(view.shape.size())}, view.byte_offset()) {
  const std::int64_t component = view.dtype.component().size();
  const std::vector<int> order = memory_order(view);
  for (const int axis : order | std::views::reverse) {
    const std::int64_t extent = view.shape[axis], stride = std::abs(view.strides[axis]) * component;
    if (extent == 1 || stride == 0) continue;
    const std::int64_t step = packed_bytes() / component;
    packed_.strides[axis] = view.strides[axis] > 0 ? step : -step;
    if (view.strides[axis] < 0) first_ -= stride * (extent - 1), packed_.offset += step * (extent - 1);
    add_axis(extent, stride);
  }
}

Runs Runs::by_rows(const View& view) {
  Runs runs({nullptr, view.dtype, view.shape, contiguous_strides(view.shape, view.dtype.width())},
            view.byte_offset());
  for (std::size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.shape[axis] > 1)
      runs.add_axis(view.shape[axis], view.strides[axis] * view.dtype.component().size());
  }
  return runs;
}

void Runs::add_axis(std::int64_t extent, std::int64_t stride) {
  if (axes_.empty() && stride == run_bytes_) {
    run_bytes_ *= extent;
  } else {
    axes_.emplace_back(extent, stride);
    count_ *= extent;
  }
}

std::int64_t Runs::offset_of(std::int64_t run) const {
  std::int64_t offset = first_;
  for (const auto& [extent, stride] : axes_) offset += run % extent * stride, run /= extent;
  return offset;
}

Array Runs::over(std::shared_ptr<Storage> storage) const {
  View view = packed_;
  view.storage = std::move(storage);
  return View::wrap(std::move(view));
}

bool Runs::are_packed_in(const View& view) const {
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != packed_.strides[axis]) return false;
  }
  return packed_.offset == 0;
}

/// `copy` takes a run's offsets in the storage and packed, and its bytes.
template <class Copy>
void Runs::for_each(const Copy& copy) const {
  const auto [extent, stride] = axes_.empty() ? std::pair<std::int64_t, std::int64_t>(1, 0) : axes_[0];
  const auto walk = [&, extent = extent, stride = stride](auto bytes) {
    parallel_spans(count_, std::max<std::int64_t>(1, (1 << 18) / run_bytes_),
                   [&](std::int64_t run, std::int64_t end) {
                     while (run < end) {
                       const std::int64_t stop = std::min(end, (run / extent + 1) * extent);
                       for (std::int64_t offset = offset_of(run); run < stop; ++run, offset += stride)
                         copy(offset, run * bytes, bytes);
                     }
                   });
  };
  // A copy whose size the compiler knows is one instruction.
  switch (run_bytes_) {
    case 1: return walk(std::integral_constant<std::int64_t, 1>());
    case 4: return walk(std::integral_constant<std::int64_t, 4>());
    case 8: return walk(std::integral_constant<std::int64_t, 8>());
    default: return walk(run_bytes_);
  }
}

void Runs::pack(const std::byte* storage, std::byte* packed) const {
  for_each([=](std::int64_t from, std::int64_t to, std::size_t bytes) {
    std::memcpy(packed + to, storage + from, bytes);
  });
}

void Runs::unpack(const std::byte* packed, std::byte* storage) const {
  for_each([=](std::int64_t to, std::int64_t from, std::size_t bytes) {
    std::memcpy(storage + to, packed + from, bytes);
  });
}

}  // namespace kernlink
