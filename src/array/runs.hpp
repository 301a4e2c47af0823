#pragma once

#include "array/view.hpp"

namespace kernlink {

/// A view's elements as runs of adjacent bytes, in the order in which they lie in memory. Packed, they follow
/// each other with no gaps, and what a broadcast repeats is there once.
class Runs {
 public:
  explicit Runs(const View& view);
  /// In row-major order instead, with repeats, which packs them as a contiguous copy.
  static Runs by_rows(const View& view);

  std::int64_t count() const { return count_; }
  std::int64_t run_bytes() const { return run_bytes_; }
  std::int64_t packed_bytes() const { return count_ * run_bytes_; }
  /// Where a run starts in the view's storage.
  std::int64_t offset_of(std::int64_t run) const;

  /// The same elements over `storage`, which holds them packed.
  Array over(std::shared_ptr<Storage> storage) const;
  /// Whether `view`, which has their type and shape, has them packed, though perhaps not from its storage's
  /// start.
  bool are_packed_in(const View& view) const;

  void pack(const std::byte* storage, std::byte* packed) const;
  void unpack(const std::byte* packed, std::byte* storage) const;

 private:
  Runs(View packed, std::int64_t first)
      : packed_(std::move(packed)), first_(first), run_bytes_(packed_.dtype.size()) {}
  void add_axis(std::int64_t extent, std::int64_t stride);
  template <class Copy>
  void for_each(const Copy& copy) const;

  View packed_;
  std::int64_t first_, run_bytes_, count_ = 1;
  /// The extent and the stride in bytes of each axis between runs, fastest first.
  std::vector<std::pair<std::int64_t, std::int64_t>> axes_;
};

/// A view's axes as they lie in memory, slowest first.
std::vector<int> memory_order(const View& view);

}  // namespace kernlink
