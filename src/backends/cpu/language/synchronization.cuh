// Barriers, fences and warp functions.
#pragma once

#include "basics.cuh"

/// The library gives a kernel fibers if this function is left after linking.
__KL_OPAQUE __KL_UNSEEN inline __kl_cpu::Handover __kl_wait(void* scheduler, __kl_cpu::Meeting meeting,
                                                            unsigned key, unsigned long long value,
                                                            const __kl_cpu::Reply** reply,
                                                            const __kl_cpu::Launch* launch) {
  return launch->wait(scheduler, meeting, key, value, reply);
}

/// The library runs all of a kernel's blocks at once if this function is left after linking.
__KL_OPAQUE __KL_UNSEEN inline void __kl_meet_grid() {
  const __kl_cpu::Launch& launch = __kl_cpu::own_launch();
  if (launch.wait_for_grid == nullptr)
    __kl_cpu::__fault("a checked launch cannot synchronise a grid of several blocks, which was asked",
                      nullptr, -1);
  launch.wait_for_grid(launch.grid_barrier);
}

/// The library runs a kernel's fibers in lockstep if this function is left after linking.
__KL_OPAQUE __KL_UNSEEN inline void __kl_find_lanes() { asm volatile(""); }

namespace __kl_cpu {

#ifndef __KL_LOOPS
__KL_NOTING inline const Reply& meet(Meeting meeting, unsigned key, unsigned long long value) {
  // The block's other threads run meanwhile, and share this variable.
  const Triple thread{threadIdx.x, threadIdx.y, threadIdx.z};
  const Reply* reply;
  __KL_WATCHED(arrive(meeting, key, __builtin_frame_address(0)));
  const Handover handover = __kl_wait(current_scheduler, meeting, key, value, &reply, current_launch);
  *handover.slot = handover.context;
  __KL_SET(threadIdx, thread);
  __KL_WATCHED(resume(thread.x + blockDim.x * (thread.y + blockDim.y * thread.z), meeting, reply->members));
  return *reply;
}
#endif

__KL_UNSEEN inline unsigned members_of(const Reply& reply) { return reply.members; }
__KL_UNSEEN inline unsigned votes_of(const Reply& reply) { return reply.votes; }
__KL_UNSEEN inline unsigned long long value_of(const Reply& reply, int lane) { return reply.values[lane]; }
__KL_UNSEEN inline void fence([[maybe_unused]] bool for_device) {
  __KL_WATCHED(fence(for_device));
  for_device ? __atomic_thread_fence(__ATOMIC_SEQ_CST) : __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

inline int lane() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32; }

template <class T>
unsigned long long to_bits(T value) {
  static_assert(sizeof(T) <= 8, "warp functions take values of at most 8 bytes");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

/// What a shuffle gets from a lane that takes no part, unless the checker tries another value. CUDA leaves it
/// undefined, but GPUs give zero, and sums that NVIDIA publishes count on that.
__KL_NOTING inline unsigned long long stray([[maybe_unused]] int source) {
#ifdef __KL_CHECKED
  return __KL_WATCHED(stray(source, __builtin_frame_address(0)));
#else
  return 0;
#endif
}

template <class T>
T shuffle(unsigned mask, T value, int source) {
  const Reply& reply = meet(Meeting::lanes, mask, to_bits(value));
  const unsigned long long bits = members_of(reply) >> source & 1 ? value_of(reply, source) : stray(source);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

__KL_UNSEEN inline unsigned lanes_with(const Reply& reply, unsigned long long value) {
  unsigned found = 0;
  for (int other = 0; other < 32; ++other) found |= unsigned(reply.values[other] == value) << other;
  return found & reply.members;
}

template <class T, class Combine>
T reduce(unsigned mask, T value, Combine combine) {
  const Reply& reply = meet(Meeting::lanes, mask, value);
  for (unsigned rest = members_of(reply) & ~(1u << lane()); rest != 0; rest &= rest - 1) {
    value = combine(value, T(value_of(reply, __builtin_ctz(rest))));
  }
  return value;
}

inline unsigned __lanes_at(unsigned place) {
#ifndef __KL_LOOPS
  __kl_find_lanes();
#endif
  return members_of(meet(Meeting::place, place, 0));
}
/// `place` tells one barrier in the source from another.
inline int __barrier(unsigned place, int vote) { return votes_of(meet(Meeting::block, place, vote != 0)); }

}  // namespace __kl_cpu

#define __syncthreads_count(...) ::__kl_cpu::__barrier(__COUNTER__, __VA_ARGS__)
#define __syncthreads_and(...) int(__syncthreads_count(!int(__VA_ARGS__)) == 0)
#define __syncthreads_or(...) int(__syncthreads_count(__VA_ARGS__) != 0)
#ifdef __KL_LOOPS
inline void __sync_at(unsigned) { __kl_pause(__kl_cpu::Pause::barrier); }
#else
inline void __sync_at(unsigned place) { __kl_cpu::__barrier(place, 0); }
#endif
#define __syncthreads() __sync_at(__COUNTER__)
inline void __syncwarp(unsigned mask = ~0u) { __kl_cpu::meet(__kl_cpu::Meeting::lanes, mask, 0); }
/// Lets the block's other threads run, since the caller may be waiting for one of them.
#ifdef __KL_LOCKSTEP
__KL_NOTING inline void __nanosleep(unsigned) { __KL_STEP(volatile_read, nullptr); }
#else
inline void __nanosleep(unsigned) { __syncwarp(1u << __kl_cpu::lane()); }
#endif

inline void __threadfence_block() {
#if defined(__KL_LOCKSTEP) && !defined(__KL_CHECKED)
  // Warp-synchronous code may have this fence in place of `volatile`. This read has such a kernel run in
  // lockstep too.
  static volatile char __kl_fenced;
  [[maybe_unused]] const char seen = __kl_fenced;
#endif
  __kl_cpu::fence(false);
}
inline void __threadfence() { __kl_cpu::fence(true); }
inline void __threadfence_system() { __threadfence(); }

#define __activemask() ::__kl_cpu::__lanes_at(__COUNTER__)

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return __kl_cpu::shuffle(mask, value, ((__kl_cpu::lane() & -width) | (source & (width - 1))) & 31);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const int lane = __kl_cpu::lane(), source = lane - int(delta & 31);
  return __kl_cpu::shuffle(mask, value, source >= (lane & -width) ? source : lane);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const int lane = __kl_cpu::lane(), source = lane + int(delta & 31);
  return __kl_cpu::shuffle(mask, value, source <= ((lane | (width - 1)) & 31) ? source : lane);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
  const int lane = __kl_cpu::lane(), source = lane ^ (bits & 31);
  return __kl_cpu::shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return __kl_cpu::lanes_with(__kl_cpu::meet(__kl_cpu::Meeting::lanes, mask, predicate != 0), 1);
}
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  const unsigned long long bits = __kl_cpu::to_bits(value);
  return __kl_cpu::lanes_with(__kl_cpu::meet(__kl_cpu::Meeting::lanes, mask, bits), bits);
}
template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* same) {
  const unsigned long long bits = __kl_cpu::to_bits(value);
  const __kl_cpu::Reply& reply = __kl_cpu::meet(__kl_cpu::Meeting::lanes, mask, bits);
  *same = __kl_cpu::lanes_with(reply, bits) == __kl_cpu::members_of(reply);
  return *same ? __kl_cpu::members_of(reply) : 0;
}
inline int __uni_sync(unsigned mask, int predicate) {
  int same;
  __match_all_sync(mask, predicate != 0, &same);
  return same;
}

// A template, so that its body is compiled only where it is used.
#define __KL_REDUCE(name, T, result)                                          \
  template <class U = T>                                                      \
  T __reduce_##name##_sync(unsigned mask, T value) {                          \
    return __kl_cpu::reduce<U>(mask, value, [](U a, U b) { return result; }); \
  }
__KL_REDUCE(add, int, unsigned(a) + b)
__KL_REDUCE(min, int, a < b ? a : b)
__KL_REDUCE(max, int, a < b ? b : a)
__KL_REDUCE(add, unsigned, a + b)
__KL_REDUCE(min, unsigned, a < b ? a : b)
__KL_REDUCE(max, unsigned, a < b ? b : a)
__KL_REDUCE(and, unsigned, (a & b))
__KL_REDUCE(or, unsigned, a | b)
__KL_REDUCE(xor, unsigned, a ^ b)
