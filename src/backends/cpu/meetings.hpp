#pragma once

#include <algorithm>
#include <bit>

#include "backends/cpu/fibers.hpp"
#include "base/error.hpp"

// When the lanes of a warp that wait in warp functions may go on. Sets of lanes are masks.
namespace kernlink::cpu {

/// The mask or the place with which each lane of a warp waits.
using Keys = std::span<const unsigned, warp_size>;

inline unsigned lanes_with_key(Keys keys, unsigned lanes, unsigned key) {
  if (lanes == ~0U && std::ranges::count(keys, key) == warp_size) return lanes;
  unsigned found = 0;
  for (; lanes != 0; lanes &= lanes - 1) found |= keys[std::countr_zero(lanes)] == key ? lanes & -lanes : 0;
  return found;
}

/// Calls `release(lanes)` for each mask whose live lanes have all come.
template <class Release>
void release_complete(Keys keys, unsigned waiting, unsigned live, const Release& release) {
  while (waiting != 0) {
    const unsigned mask = keys[std::countr_zero(waiting)], present = lanes_with_key(keys, waiting, mask);
    if ((mask & live & ~present) == 0) release(present);
    waiting &= ~present;
  }
}

/// These go first, so that lanes in a branch catch up with those that wait after it.
inline unsigned at_earliest_place(Keys keys, unsigned waiting) {
  unsigned earliest = ~0U;
  for (unsigned rest = waiting; rest != 0; rest &= rest - 1)
    earliest = std::min(earliest, keys[std::countr_zero(rest)]);
  return lanes_with_key(keys, waiting, earliest);
}

/// For the warp from thread `first` on, whose `waiting` lanes can never go on.
[[noreturn]] inline void fail_deadlock(const Launch& launch, const Triple& block, unsigned first, Keys keys,
                                       unsigned waiting, unsigned live) {
  const unsigned lane = std::countr_zero(waiting), thread = first + lane, row = thread / launch.block.x;
  fail<Deadlock>(
      "deadlock in block ({}, {}, {}): thread ({}, {}, {}) is in a warp function with the mask {:#010x}, but "
      "lanes {:#010x} wait at a barrier or with another mask",
      block.x, block.y, block.z, thread % launch.block.x, row % launch.block.y, row / launch.block.y,
      keys[lane], keys[lane] & live & ~lanes_with_key(keys, waiting, keys[lane]));
}

}  // namespace kernlink::cpu
