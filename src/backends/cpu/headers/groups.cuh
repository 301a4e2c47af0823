// <cooperative_groups.h>: a block, its grid, and groups of one warp's lanes. It comes after the user's
// macros, so its own names are reserved.
#pragma once

namespace cooperative_groups {

/// A whole block where the mask is 0.
class thread_group {
 public:
  thread_group() : __lanes(0) {}
  explicit thread_group(unsigned __mask) : __lanes(__mask) {}

  unsigned num_threads() const {
    return __lanes != 0 ? __popc(__lanes) : blockDim.x * blockDim.y * blockDim.z;
  }
  unsigned size() const { return num_threads(); }
  unsigned thread_rank() const {
    return __lanes != 0 ? __popc(__lanes & ((1u << __block_rank() % 32) - 1)) : __block_rank();
  }
  void sync(int __line = __builtin_LINE()) const {
    __lanes != 0 ? __syncwarp(__lanes) : __sync_at(__line << 12);
  }

  static unsigned __block_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  /// Those of its lanes whose ranks are in the caller's run of `__count`.
  unsigned __tile(unsigned __count) const {
    if (__count > 32 || (__count & (__count - 1)) != 0)
      __kl_cpu::__fault("a tile's size was no power of two up to 32", nullptr, -1);
    const unsigned __first = thread_rank() & -__count, __ranks = ~0u >> (32 - __count);
    if (__lanes != 0) return __spread(__ranks << __first);
    const unsigned __left = num_threads() - __first;
    return (__left < __count ? (1u << __left) - 1 : __ranks) << __first % 32;
  }
  /// The lanes of some ranks.
  unsigned __spread(unsigned __ranks) const {
    if (__is_run()) return __ranks << __builtin_ctz(__lanes) & __lanes;
    unsigned __found = 0;
    for (unsigned __rest = __lanes; __rest != 0; __rest &= __rest - 1, __ranks >>= 1)
      __found |= __ranks & 1 ? __rest & -__rest : 0;
    return __found;
  }
  /// The ranks of some lanes.
  unsigned __gather(unsigned __some) const {
    unsigned __found = 0, __bit = 1;
    for (unsigned __rest = __lanes; __rest != 0; __rest &= __rest - 1, __bit <<= 1)
      __found |= __some & __rest & -__rest ? __bit : 0;
    return __found;
  }
  bool __is_run() const { return ((__lanes + (__lanes & -__lanes)) & __lanes) == 0; }

  unsigned __lanes;
};

struct thread_block : thread_group {
  static void sync(int __line = __builtin_LINE()) { thread_group().sync(__line); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

struct grid_group {
  typedef unsigned long long __Count;
  static bool is_valid() { return true; }
  static __Count num_blocks() { return __Count(gridDim.x) * gridDim.y * gridDim.z; }
  static __Count block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + __Count(gridDim.y) * blockIdx.z);
  }
  static __Count num_threads() { return num_blocks() * thread_block().size(); }
  static __Count size() { return num_threads(); }
  static __Count thread_rank() { return block_rank() * thread_block().size() + thread_block().thread_rank(); }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
  static dim3 block_index() { return blockIdx; }
  static void sync(int __line = __builtin_LINE()) {
    thread_block::sync(__line);
    if (num_blocks() == 1) return;
    if (thread_block().thread_rank() == 0) __kl_meet_grid();
    thread_block::sync(__line);
  }
};

class coalesced_group : public thread_group {
 public:
  coalesced_group(unsigned __mask, unsigned __rank, unsigned __count)
      : thread_group(__mask), __meta_rank(__rank), __meta_size(__count) {}

  void sync() const { __syncwarp(__lanes); }
  unsigned meta_group_rank() const { return __meta_rank; }
  unsigned meta_group_size() const { return __meta_size; }

  template <class _Type>
  _Type shfl(_Type __value, unsigned __rank) const {
    const int __source = __builtin_ctz(__spread(1u << __rank % size()));
    unsigned long long __words[(sizeof __value + 7) / 8] = {};
    __builtin_memcpy(__words, &__value, sizeof __value);
    for (unsigned long long& __word : __words) __word = __shfl_sync(__lanes, __word, __source);
    __builtin_memcpy(&__value, __words, sizeof __value);
    return __value;
  }
  template <class _Type>
  _Type shfl_down(_Type __value, unsigned __delta) const {
    return shfl(__value, __or_own(thread_rank() + __delta));
  }
  template <class _Type>
  _Type shfl_up(_Type __value, unsigned __delta) const {
    return shfl(__value, __or_own(thread_rank() - __delta));
  }
  template <class _Type>
  _Type shfl_xor(_Type __value, unsigned __bits) const {
    return shfl(__value, __or_own(thread_rank() ^ __bits));
  }
  int any(int __predicate) const { return __any_sync(__lanes, __predicate); }
  int all(int __predicate) const { return __all_sync(__lanes, __predicate); }
  unsigned ballot(int __predicate) const { return __gather(__ballot_sync(__lanes, __predicate)); }
  template <class _Type>
  unsigned match_any(_Type __value) const {
    return __gather(__match_any_sync(__lanes, __value));
  }
  template <class _Type>
  unsigned match_all(_Type __value, int& __same) const {
    return __gather(__match_all_sync(__lanes, __value, &__same));
  }

 private:
  unsigned __or_own(unsigned __rank) const { return __rank < size() ? __rank : thread_rank(); }

  unsigned __meta_rank, __meta_size;
};

inline coalesced_group tiled_partition(const thread_group& __parent, unsigned __count) {
  return {__parent.__tile(__count), __parent.thread_rank() / __count,
          (__parent.size() + __count - 1) / __count};
}

template <unsigned __count, class _Parent = void>
struct thread_block_tile : coalesced_group {
  explicit thread_block_tile(const coalesced_group& __group) : coalesced_group(__group) {}
  template <class _Other>
  thread_block_tile(const thread_block_tile<__count, _Other>& __other) : coalesced_group(__other) {}

  static constexpr unsigned num_threads() { return __count; }
  static constexpr unsigned size() { return __count; }
};

/// A tile of several warps.
template <unsigned __count>
struct __WideTile {
  static constexpr unsigned num_threads() { return __count; }
  static constexpr unsigned size() { return __count; }
  static unsigned thread_rank() { return thread_block::__block_rank() % __count; }
  static unsigned meta_group_rank() { return thread_block::__block_rank() / __count; }
  static unsigned meta_group_size() { return (thread_block().size() + __count - 1) / __count; }
  /// How often the tile's threads have come to `sync`, in all.
  static unsigned* __arrivals() {
    static __shared__ unsigned __kl_arrivals[1024 / __count];
    return __kl_arrivals + meta_group_rank();
  }
  static void sync() {
#ifndef __KL_HOST_PASS
    const unsigned __phase = __nv_atomic_fetch_add(__arrivals(), 1u, __NV_ATOMIC_ACQ_REL) / __count;
    while (__nv_atomic_load_n(__arrivals(), __NV_ATOMIC_ACQUIRE) / __count == __phase) continue;
#endif
  }
  /// Its warps lie in the block as its own do.
  static unsigned __tile(unsigned __narrow) { return thread_block().__tile(__narrow); }

  /// Gives `__read` of the values that the last lanes of the tile's warps have brought, or lane `__lane`.
  template <class _Type, class _Read>
  static _Type __exchange(_Type __value, _Read __read, unsigned __lane = 31) {
    struct alignas(_Type) _Room {
      char __bytes[sizeof(_Type)];
    };
    static __shared__ _Room __kl_warps[32];
    _Type* const __own = reinterpret_cast<_Type*>(__kl_warps) + meta_group_rank() * (__count / 32);
    if (thread_rank() % 32 == __lane) __own[thread_rank() / 32] = __value;
    sync();
    __value = __read(__own);
    sync();
    return __value;
  }
  template <class _Type>
  static _Type shfl(_Type __value, unsigned __rank) {
    return __exchange(
        __value, [&](const _Type* __warps) { return __warps[__rank % __count / 32]; }, __rank % 32);
  }
  static int any(int __predicate) {
    return __exchange(__any_sync(~0u, __predicate), [](const int* __warps) {
      int __found = 0;
      for (unsigned __at = 0; __at < __count / 32; ++__at) __found |= __warps[__at];
      return __found;
    });
  }
  static int all(int __predicate) { return !any(!__predicate); }
};
#define __KL_WIDE_TILE(count)                                     \
  template <class _Parent>                                        \
  struct thread_block_tile<count, _Parent> : __WideTile<count> {  \
    thread_block_tile(__WideTile<count> = {}) {}                  \
    template <class _Other>                                       \
    thread_block_tile(const thread_block_tile<count, _Other>&) {} \
  };
__KL_WIDE_TILE(64)
__KL_WIDE_TILE(128)
__KL_WIDE_TILE(256)
__KL_WIDE_TILE(512)

template <unsigned __count, class _Parent>
thread_block_tile<__count, _Parent> tiled_partition(const _Parent& __parent) {
  if constexpr (__count > 32) {
    __parent.sync();
    if (__WideTile<__count>::thread_rank() == 0) *__WideTile<__count>::__arrivals() = 0;
    __parent.sync();
    return {};
  } else {
    return thread_block_tile<__count, _Parent>(coalesced_group(__parent.__tile(__count),
                                                               __parent.thread_rank() / __count,
                                                               (__parent.size() + __count - 1) / __count));
  }
}

template <class _Label>
coalesced_group labeled_partition(const coalesced_group& __parent, _Label __label) {
  return {__match_any_sync(__parent.__lanes, __label), 0, 1};
}
inline coalesced_group binary_partition(const coalesced_group& __parent, bool __side) {
  return {__match_any_sync(__parent.__lanes, __side), __side, 2};
}

inline thread_block this_thread_block() { return {}; }
template <unsigned = 1024>
struct block_tile_memory {};
template <unsigned __most>
thread_block this_thread_block(block_tile_memory<__most>&) {
  return {};
}
inline grid_group this_grid() { return {}; }
inline thread_block_tile<1> this_thread() { return tiled_partition<1>(thread_block()); }
inline coalesced_group coalesced_threads(int __line = __builtin_LINE()) {
  return {__kl_cpu::__lanes_at(__line << 12), 0, 1};
}

inline void sync(const thread_group& __group, int __line = __builtin_LINE()) { __group.sync(__line); }
inline void sync(const grid_group& __group, int __line = __builtin_LINE()) { __group.sync(__line); }
template <unsigned __count>
void sync(const __WideTile<__count>& __group) {
  __group.sync();
}

}  // namespace cooperative_groups
