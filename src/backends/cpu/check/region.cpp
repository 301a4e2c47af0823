#include "backends/cpu/check/region.hpp"

#include <sys/mman.h>

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink::cpu {

Mapping::Mapping(std::size_t bytes, bool usable) {
  void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;
  start_ = start;
  bytes_ = bytes;
  if (usable && !open(this->start(), bytes)) munmap(std::exchange(start_, nullptr), bytes);
}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  std::swap(start_, other.start_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Mapping::~Mapping() {
  if (start_ != nullptr) munmap(start_, bytes_);
}

bool Mapping::open(Address start, std::size_t bytes) const {
  if (bytes >= 4 << 20) madvise(reinterpret_cast<void*>(start), bytes, MADV_HUGEPAGE);
  return mprotect(reinterpret_cast<void*>(start), bytes, PROT_READ | PROT_WRITE) == 0;
}

void Region::refine(std::uint64_t multiple) {
  const int finer = std::min(std::countr_zero(multiple), cells() != nullptr ? shadow.shift : 4);
  const std::uint64_t count = (bytes >> finer) + 1;
  Mapping room(count * sizeof(Cell), true);
  if (room.start() == 0)
    fail<OutOfMemory>("checking needs {} more than the host has", bytes_text(count * sizeof(Cell)));
  auto* const fresh = reinterpret_cast<Cell*>(room.start());
  for (std::uint64_t at = 0; cells() != nullptr && at < count; ++at) {
    const Cell& cell = cells()[at >> (shadow.shift - finer)];
    if ((cell.writer.bits | cell.reader.bits) != 0) fresh[at] = cell;
  }
  mapping = std::move(room);
  shadow = {fresh, finer};
}

bool Region::was_unwritten(std::uint64_t offset, std::uint64_t size) const {
  const auto after = std::ranges::upper_bound(unwritten, static_cast<std::int64_t>(offset), {},
                                              &ByteRanges::value_type::first);
  return after != unwritten.begin() && std::cmp_less_equal(offset + size, after[-1].second);
}

ByteRanges Region::still_unwritten() const {
  if (cells() == nullptr) return unwritten;
  ByteRanges left;
  for (const auto& [first, last] : unwritten) {
    for (std::int64_t at = first, next = 0; at < last; at = next) {
      next = std::min(((at >> shadow.shift) + 1) << shadow.shift, last);
      if (cells()[at >> shadow.shift].writer.bits != 0) continue;
      if (left.empty() || left.back().second != at) left.emplace_back(at, at);
      left.back().second = next;
    }
  }
  return left;
}

const Region::Name& Region::name_at(std::int64_t offset) const {
  return *std::ranges::min_element(names, {}, [&](const Name& name) {
    return std::max<std::int64_t>({name.offset - offset, offset + 1 - name.offset - name.bytes, 0});
  });
}

}  // namespace kernlink::cpu
