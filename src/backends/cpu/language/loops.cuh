// What a kernel has in place of fibers when it is compiled into loops; see loops/loop_compiler.hpp. The
// library replaces the calls of the functions that are only declared here.
#pragma once

#include "interface.cuh"

#define __KL_GIVEN_PARAMETERS                                                                              \
  unsigned region, unsigned rank, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y,  \
      unsigned block_z, unsigned width, unsigned height, unsigned depth, unsigned grid_x, unsigned grid_y, \
      unsigned grid_z, const void *const *arguments, void *saved, const void *common, void *next,          \
      void *block

extern "C" {
/// One of the thread's `Given` values.
__attribute__((const)) unsigned __kl_given(int which) noexcept;
__attribute__((const)) void* __kl_given_pointer(int which) noexcept;
__attribute__((convergent, noduplicate, nomerge)) void __kl_pause(__kl_cpu::Pause pause) noexcept;
/// Runs one region for one thread.
void __kl_step_thread(__KL_GIVEN_PARAMETERS) noexcept;

/// The library adds pauses of its own, and so needs the declaration.
void __kl_keep_pause() { __kl_pause(__kl_cpu::Pause::step); }

void __kl_run_region(__kl_cpu::Block* block, unsigned first, unsigned end, unsigned region) {
  const __kl_cpu::Launch launch = *block->launch;
  const __kl_cpu::Triple index = block->index, extents = launch.block;
  void* const saved = block->saved;
  __builtin_assume(extents.x <= 1024 && end <= 1024 && first < end);
  unsigned row = first < extents.x ? 0 : first / extents.x;
  unsigned z = row < extents.y ? 0 : row / extents.y, y = row - z * extents.y;
#pragma clang loop unroll(disable)
  for (unsigned start = row * extents.x; start < end; start += extents.x) {
    const int from = first > start ? first - start : 0,
              until = end - start < extents.x ? end - start : extents.x;
    // Between two pauses, no thread depends on another.
#pragma clang loop vectorize(assume_safety) interleave(disable)
    for (int x = from; x < until; ++x) {
      __builtin_assume(unsigned(x) < 1024);
      __kl_step_thread(region, int(start) + x, x, y, z, index.x, index.y, index.z, extents.x, extents.y,
                       extents.z, launch.grid.x, launch.grid.y, launch.grid.z, launch.arguments, saved,
                       block->common, block->next, block);
    }
    if (++y == extents.y) y = 0, ++z;
  }
}
}

namespace __kl_cpu {

inline Block& own_block() { return *static_cast<Block*>(__kl_given_pointer(Given::block)); }

template <int first>
struct Coordinates {
  __declspec(property(get = get_x)) unsigned x;
  __declspec(property(get = get_y)) unsigned y;
  __declspec(property(get = get_z)) unsigned z;
  static unsigned get_x() { return __kl_given(first); }
  static unsigned get_y() { return __kl_given(first + 1); }
  static unsigned get_z() { return __kl_given(first + 2); }
  operator uint3() const { return {x, y, z}; }
  operator dim3() const { return {x, y, z}; }
};

inline Reply meet(Meeting meeting, unsigned key, unsigned long long value) {
  Block& block = own_block();
  const unsigned rank = __kl_given(Given::rank);
  if (meeting == Meeting::block) {
    block.brought[rank] = value;
    __kl_pause(Pause::vote);
    return {0, block.votes, nullptr};
  }
  block.keys[rank] = key, block.brought[rank] = value;
  meeting == Meeting::lanes ? __kl_pause(Pause::lanes) : __kl_pause(Pause::place);
  return {block.members[rank], 0, block.shown + (rank & ~31u)};
}

}  // namespace __kl_cpu

static constexpr __kl_cpu::Coordinates<__kl_cpu::Given::thread> threadIdx;
static constexpr __kl_cpu::Coordinates<__kl_cpu::Given::block_index> blockIdx;
static constexpr __kl_cpu::Coordinates<__kl_cpu::Given::block_extents> blockDim;
static constexpr __kl_cpu::Coordinates<__kl_cpu::Given::grid> gridDim;
