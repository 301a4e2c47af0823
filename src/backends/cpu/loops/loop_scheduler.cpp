#include "backends/cpu/loops/loop_scheduler.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <utility>

#include "backends/cpu/meetings.hpp"

namespace kernlink::cpu {
namespace {

/// The end of the run of equal values from `first`, in an array whose values have so many bytes.
unsigned end_of_run(const void* values, std::size_t bytes, unsigned first, unsigned end) {
  const auto* start = static_cast<const unsigned char*>(values) + first * bytes;
  const std::size_t compared = (end - first - 1) * bytes;
  if (std::memcmp(start, start + bytes, compared) == 0) return end;
  std::size_t same = 0;
  while (same + 8 <= compared && std::memcmp(start + same, start + same + bytes, 8) == 0) same += 8;
  while (start[same] == start[same + bytes]) ++same;
  return first + 1 + static_cast<unsigned>(same / bytes);
}

/// The calling thread's own, which it keeps from one launch to the next.
__kl_cpu::Block& block_with(std::size_t saved_bytes) {
  struct alignas(64) Line {
    std::array<char, 64> bytes;
  };
  thread_local const auto block = std::make_unique<__kl_cpu::Block>();
  thread_local std::vector<Line> saved;
  saved.resize(std::max(saved.size(), saved_bytes / sizeof(Line)));
  block->saved = saved.data();
  return *block;
}

}  // namespace

Loops::Loops(const unsigned long* words) {
  regions.saved_bytes = *words++;
  regions.all.resize(*words++);
  for (CodeRegion& region : regions.all) {
    functions.push_back(reinterpret_cast<__kl_cpu::RunRegion>(*words++));
    region.pause = static_cast<__kl_cpu::Pause>(*words++);
    region.common.resize(*words++);
    for (SavedValue& value : region.common) value = {*words++, *words++};
  }
}

LoopScheduler::LoopScheduler(const Loops& loops, const Launch& launch)
    : loops_(loops), threads_(volume(launch.block)), block_(block_with(loops.regions.saved_bytes)) {
  block_.launch = &launch;
}

LoopScheduler::Pause LoopScheduler::pause_of(unsigned thread) const {
  return block_.next[thread] == __kl_cpu::no_region ? Pause::end
                                                    : loops_.regions.all[block_.next[thread]].pause;
}

template <class Visit>
void LoopScheduler::each_run(unsigned first, unsigned end, const Visit& visit) {
  for (unsigned next = 0; first < end; first = next)
    visit(first, next = end_of_run(block_.next, 1, first, end));
}

void LoopScheduler::resume(unsigned first, unsigned end) {
  const unsigned region = block_.next[first];
  const std::vector<SavedValue>& common = loops_.regions.all[region].common;
  for (unsigned agreeing = end; first < end; first = std::exchange(agreeing, end)) {
    for (std::size_t index = 0; index < common.size(); ++index) {
      const char* values = static_cast<const char*>(block_.saved) + common[index].offset;
      agreeing = end_of_run(values, common[index].bytes, first, agreeing);
      // The region reads only as many of these bytes as the value has.
      std::memcpy(&block_.common[index], values + first * common[index].bytes, sizeof *block_.common);
    }
    loops_.functions[region](&block_, first, agreeing);
  }
}

void LoopScheduler::run(const Triple& block) {
  block_.index = block;
  loops_.functions[0](&block_, 0, threads_);
  while (true) {
    bool has_stepped = false, has_meeting = false, is_done = false;
    each_run(0, threads_, [&](unsigned first, unsigned end) {
      const Pause pause = pause_of(first);
      const bool is_whole = end - first == threads_;
      is_done = is_whole && pause == Pause::end;
      has_meeting = has_meeting || pause == Pause::lanes || pause == Pause::place;
      if (pause == Pause::step || (is_whole && pause == Pause::barrier))
        resume(first, end), has_stepped = true;
    });
    if (is_done) return;
    if (has_stepped) continue;
    has_meeting ? hold_meetings() : open_barrier();
  }
}

void LoopScheduler::open_barrier() {
  block_.votes = 0;
  each_run(0, threads_, [&](unsigned first, unsigned end) {
    if (pause_of(first) == Pause::vote)
      block_.votes += std::count(block_.brought + first, block_.brought + end, 1);
  });
  each_run(0, threads_, [&](unsigned first, unsigned end) {
    if (pause_of(first) != Pause::end) resume(first, end);
  });
}

LoopScheduler::Lanes LoopScheduler::lanes_from(unsigned first) {
  Lanes lanes;
  each_run(first, std::min<unsigned>(first + warp_size, threads_), [&](unsigned from, unsigned end) {
    const unsigned run = ~0U >> (warp_size - (end - from)) << (from - first);
    const Pause pause = pause_of(from);
    if (pause != Pause::end) lanes.live |= run;
    if (pause == Pause::lanes) lanes.at_mask |= run;
    if (pause == Pause::place) lanes.at_place |= run;
  });
  return lanes;
}

unsigned LoopScheduler::conclude_meetings(unsigned first) {
  const auto [live, at_mask, at_place] = lanes_from(first);
  if ((at_mask | at_place) == 0) return 0;
  const Keys keys(block_.keys + first, warp_size);
  unsigned released = 0;
  const auto release = [&](unsigned lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane)
      block_.members[first + lane] = (lanes & 1U << lane) != 0 ? lanes : block_.members[first + lane];
    released |= lanes;
  };
  release_complete(keys, at_mask, live, release);
  if (released == 0 && at_place != 0) {
    // Each call of a function has its own region, and regions are numbered in the program's order.
    std::array<unsigned, warp_size> regions{};
    std::copy_n(block_.next + first, std::min(warp_size, threads_ - first), regions.begin());
    release(at_earliest_place(regions, at_place));
  }
  std::copy_n(block_.brought + first, warp_size, block_.shown + first);
  return released;
}

void LoopScheduler::hold_meetings() {
  // Runs of released threads may span warps.
  unsigned start = 0, end = 0;
  const auto flush = [&] {
    each_run(start, end, [&](unsigned first, unsigned last) { resume(first, last); });
  };
  for (unsigned first = 0; first < threads_; first += warp_size) {
    for (std::uint64_t released = conclude_meetings(first); released != 0;) {
      const unsigned lane = std::countr_zero(released), count = std::countr_one(released >> lane);
      if (first + lane != end) flush(), start = first + lane;
      end = first + lane + count;
      released &= ~std::uint64_t{0} << (lane + count);
    }
  }
  flush();
  for (unsigned first = 0; end == 0; first += warp_size) {
    const auto [live, at_mask, at_place] = lanes_from(first);
    if (at_mask != 0)
      fail_deadlock(*block_.launch, block_.index, first, Keys(block_.keys + first, warp_size), at_mask, live);
  }
}

}  // namespace kernlink::cpu
