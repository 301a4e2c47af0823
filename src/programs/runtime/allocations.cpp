#include "programs/runtime/allocations.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include "base/memory_cap.hpp"
#include "base/process.hpp"
#include "programs/runtime/contexts.hpp"
#include "programs/runtime/faults.hpp"

namespace kernlink::runtime {
namespace {

using Kind = Allocation::Kind;

/// A multiple of every processor's page, and as far as the checker blames an access on the nearest
/// allocation.
constexpr std::size_t spare_bytes = 64 << 10;

struct Memory {
  struct Entry : Allocation {
    ByteRanges unwritten;
  };
  std::recursive_mutex mutex;
  std::map<Address, Entry> entries;
  std::size_t bytes = 0;
  bool follows_writes = is_checked_run();

  /// An address just past an allocation counts as its own, unless another starts there.
  Entry* find(const void* address) {
    const auto after = entries.upper_bound(reinterpret_cast<Address>(address));
    if (after == entries.begin() || !std::prev(after)->second.holds(address, 0)) return nullptr;
    return &std::prev(after)->second;
  }

  static std::size_t counted_bytes(const Allocation& allocation) {
    return allocation.mapping && allocation.kind != Kind::reserved ? allocation.bytes : 0;
  }
  void erase(Address start) {
    const auto entry = entries.extract(start);
    if (entry) bytes -= counted_bytes(entry.mapped());
  }
};

template <class Work>
auto with_memory(const Work& work) {
  Memory& memory = immortal<Memory>();
  const std::lock_guard lock(memory.mutex);
  return work(memory);
}

}  // namespace

Allocation mapped(std::size_t bytes, Kind kind, const void* caller, const void* pool) {
  const std::size_t room = usable_memory_bytes(), size = bytes + 2 * spare_bytes;
  require(bytes <= room - std::min(room, allocated_bytes()), cudaErrorMemoryAllocation);
  void* const first = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(first != MAP_FAILED, cudaErrorMemoryAllocation);
  if (bytes >= 4 << 20) madvise(first, size, MADV_HUGEPAGE);
  // A checked run never uses an address twice, so that a stale pointer leads to no allocation.
  const auto unmap = [size](void* mapping) {
    is_checked_run() ? madvise(mapping, size, MADV_DONTNEED) : munmap(mapping, size);
  };
  return {reinterpret_cast<Address>(first) + spare_bytes,
          bytes,
          kind,
          "",
          caller,
          {first, unmap},
          pool,
          current_context()};
}

void* allocate(std::size_t bytes, Kind kind, const void* caller, const void* pool) {
  if (bytes == 0) return nullptr;
  const Allocation allocation = mapped(bytes, kind, caller, pool);
  add_allocation(allocation);
  return reinterpret_cast<void*>(allocation.start);
}

void release(void* start, std::initializer_list<Kind> kinds, const char* call, const void* caller) {
  if (start == nullptr) return;
  with_memory([&](Memory& memory) {
    const auto found = memory.entries.find(reinterpret_cast<Address>(start));
    if (found != memory.entries.end() && std::ranges::count(kinds, found->second.kind) > 0)
      return memory.erase(found->first);
    report_call(call, caller,
                "the pointer is not the start of an allocation that it frees, or was freed already");
    throw Refusal{cudaErrorInvalidValue};
  });
}

void release_all(CUcontext context) {
  for (const Allocation& allocation : all_allocations()) {
    if (context != nullptr ? allocation.context == context : allocation.kind != Kind::variable)
      forget_allocation(reinterpret_cast<void*>(allocation.start));
  }
}

void add_allocation(const Allocation& allocation) {
  with_memory([&](Memory& memory) {
    const auto [place, is_new] = memory.entries.try_emplace(allocation.start, Memory::Entry{allocation});
    Memory::Entry& entry = place->second;
    // Each file that declares a variable adds it, and an `extern` array has no size there.
    entry.bytes = std::max(entry.bytes, allocation.bytes);
    if (!is_new) return;
    memory.bytes += Memory::counted_bytes(allocation);
    if (entry.kind == Kind::device && memory.follows_writes) entry.unwritten = {{0, entry.bytes}};
  });
}

void forget_allocation(const void* start) {
  with_memory([&](Memory& memory) { memory.erase(reinterpret_cast<Address>(start)); });
}

void replace_allocation(const Allocation& allocation) {
  with_memory([&](Memory& memory) { memory.entries[allocation.start] = {allocation}; });
}

std::optional<Allocation> allocation_at(const void* address) {
  return with_memory([&](Memory& memory) {
    const Allocation* found = memory.find(address);
    return found != nullptr ? std::optional(*found) : std::nullopt;
  });
}

Allocation variable_at(const void* symbol) {
  const auto found = allocation_at(symbol);
  require(found && found->kind == Kind::variable && found->start == reinterpret_cast<Address>(symbol),
          cudaErrorInvalidSymbol);
  return *found;
}

std::vector<Allocation> all_allocations() {
  return with_memory([](Memory& memory) {
    const auto entries = std::views::values(memory.entries);
    return std::vector<Allocation>(entries.begin(), entries.end());
  });
}

std::size_t allocated_bytes() {
  return with_memory([](Memory& memory) { return memory.bytes; });
}

void note_written(const void* first, std::size_t count) {
  if (!is_checked_run()) return;
  with_memory([&](Memory& memory) {
    Memory::Entry* entry = memory.find(first);
    if (entry == nullptr) return;
    ByteRanges& ranges = entry->unwritten;
    const std::int64_t start = reinterpret_cast<Address>(first) - entry->start, end = start + count;
    const auto from = std::ranges::upper_bound(ranges, start, {}, &ByteRanges::value_type::second);
    const auto to = std::ranges::lower_bound(ranges, end, {}, &ByteRanges::value_type::first);
    if (from >= to) return;
    ByteRanges left;
    if (from->first < start) left.emplace_back(from->first, start);
    if (to[-1].second > end) left.emplace_back(end, to[-1].second);
    ranges.insert(ranges.erase(from, to), left.begin(), left.end());
  });
}

bool is_unwritten(const void* first, std::size_t count) {
  return is_checked_run() && with_memory([&](Memory& memory) {
           const Memory::Entry* entry = memory.find(first);
           if (entry == nullptr) return false;
           const std::int64_t start = reinterpret_cast<Address>(first) - entry->start;
           const auto range =
               std::ranges::upper_bound(entry->unwritten, start, {}, &ByteRanges::value_type::second);
           return range != entry->unwritten.end() && range->first <= start &&
                  std::cmp_less_equal(start + count, range->second);
         });
}

void inspect(const std::function<void(std::vector<Inspection::Global>)>& launch) {
  with_memory([&](Memory& memory) {
    std::vector<Inspection::Global> globals;
    for (auto& [start, entry] : memory.entries) {
      const bool is_ours = entry.kind != Kind::variable && entry.kind != Kind::registered;
      globals.push_back(
          {start, static_cast<std::int64_t>(entry.bytes), is_ours ? &entry.unwritten : nullptr, entry.name});
    }
    launch(std::move(globals));
  });
}

}  // namespace kernlink::runtime

void __kl_note_written(const void* pointer) {
  using namespace kernlink::runtime;
  with_memory([&](Memory& memory) {
    if (Memory::Entry* entry = memory.find(pointer)) entry->unwritten.clear();
    if (pointer != nullptr) return;
    memory.follows_writes = false;
    for (auto& [start, entry] : memory.entries) entry.unwritten.clear();
  });
}
