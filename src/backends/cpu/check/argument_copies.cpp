#include "backends/cpu/check/argument_copies.hpp"

#include "base/error.hpp"
#include "base/host_memory.hpp"

namespace kernlink::cpu {
namespace {

/// Adds the parts of `ranges` from `first` to `last`, moved by `shift`.
void add_ranges(ByteRanges& to, const ByteRanges& ranges, std::int64_t first, std::int64_t last,
                std::int64_t shift) {
  for (const auto& range : ranges) {
    const std::int64_t begin = std::max(range.first, first) + shift,
                       end = std::min(range.second, last) + shift;
    if (begin >= end) continue;
    if (to.empty() || to.back().second != begin) to.emplace_back(begin, begin);
    to.back().second = end;
  }
}

}  // namespace

ArgumentCopies::ArgumentCopies(std::span<LaunchArgument> arguments, const Inspection& inspection) {
  const auto start_of = [&](const Inspection::Buffer& buffer) {
    return arguments[buffer.argument].block + arguments[buffer.argument].amount;
  };
  std::vector<Inspection::Buffer> buffers = inspection.buffers;
  std::ranges::stable_sort(buffers, {}, start_of);
  std::vector<std::size_t> region_of;
  std::uint64_t largest = 0;
  for (const Inspection::Buffer& buffer : buffers) {
    const Address start = start_of(buffer);
    if (regions_.empty() || start >= originals_.back().start + regions_.back().bytes) {
      originals_.push_back({start, arguments[buffer.argument].amount, buffer.unwritten});
      regions_.push_back({0, 0, Region::Kind::argument, false});
    }
    Region& region = regions_.back();
    const auto offset = static_cast<std::int64_t>(start - originals_.back().start);
    region.bytes = std::max<std::uint64_t>(region.bytes, offset + buffer.bytes);
    region.writable = region.writable || buffer.writable;
    region.names.push_back({buffer.name, offset, buffer.bytes, buffer.element_bytes});
    region_of.push_back(regions_.size() - 1);
    largest = std::max(largest, region.bytes);
  }

  // A process that is confined, or runs under a sanitizer, has less address space.
  constexpr Address huge_page = 2 << 20;
  count_ = regions_.size();
  while ((space_ = Mapping((count_ << slot_bits_) + huge_page, false)).start() == 0) {
    if (std::uint64_t{1} << --slot_bits_ < 2 * (largest + huge_page))
      fail<OutOfMemory>("checking needs a copy of each array, for which the host has no room");
  }
  first_slot_ = (space_.start() + huge_page - 1) / huge_page * huge_page;
  for (std::size_t index = 0; index < count_; ++index) {
    Region& region = regions_[index];
    const auto& [start, offset, unwritten] = originals_[index];
    const Address middle = first_slot_ + ((2 * index + 1) << (slot_bits_ - 1));
    // Copies that all began at one offset in a page would compete for the same sets of the cache.
    region.start = middle + index % 16 * block_alignment + start % block_alignment;
    if (!space_.open(middle, region.start - middle + region.bytes))
      fail<OutOfMemory>("checking needs a copy of each array, for which the host has no room");
    add_ranges(region.unwritten, *unwritten, offset, offset + region.bytes, -offset);
    copy_host(reinterpret_cast<void*>(region.start), reinterpret_cast<void*>(start), region.bytes);
  }
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const std::size_t region = region_of[index];
    arguments[buffers[index].argument] = LaunchArgument::of_buffer(
        regions_[region].start + (start_of(buffers[index]) - originals_[region].start));
  }
}

void ArgumentCopies::open_windows(__kl_cpu::Shortcuts& shortcuts) const {
  for (const Region& region : regions_) {
    if (region.writable && region.start % 16 != 0) continue;
    // An aligned value that starts in the window ends in the region.
    const Address end = std::max(region.start, (region.start + region.bytes) / 16 * 16);
    const std::uint64_t window = region.start >> __kl_cpu::Shortcuts::window_bit & 15,
                        bytes = end - region.start, written = region.unwritten.empty() ? bytes : 0;
    shortcuts.starts[window] = region.start;
    shortcuts.const_bytes[window] = region.writable ? 0 : written;
    shortcuts.shadowed_bytes[window] = region.writable ? bytes : 0;
    shortcuts.written_bytes[window] = region.writable ? written : 0;
    shortcuts.shadows[window] = &region.shadow;
  }
}

bool ArgumentCopies::tolerate(Address address, std::uint64_t size) {
  // A multiple of every processor's page.
  constexpr Address page = 64 << 10;
  constexpr std::size_t most_pages = 1024;
  if (size > page || around(address) == nullptr || around(address + size) != around(address)) return false;
  return std::ranges::all_of(std::array{address, address + size}, [&](Address end) {
    return !pages_.insert(end / page).second ||
           (pages_.size() <= most_pages && space_.open(end / page * page, page));
  });
}

void ArgumentCopies::write_back() const {
  for (std::size_t index = 0; index < count_; ++index) {
    const Region& region = regions_[index];
    const auto& [start, offset, unwritten] = originals_[index];
    if (!region.writable || region.cells() == nullptr) continue;
    const auto bytes = static_cast<std::int64_t>(region.bytes);
    copy_host(reinterpret_cast<void*>(start), reinterpret_cast<void*>(region.start), bytes);
    ByteRanges left;
    add_ranges(left, *unwritten, 0, offset, 0);
    add_ranges(left, region.still_unwritten(), 0, bytes, offset);
    add_ranges(left, *unwritten, offset + bytes, std::numeric_limits<std::int64_t>::max(), 0);
    *unwritten = std::move(left);
  }
}

}  // namespace kernlink::cpu
