// Barriers, fences and warp functions.
#pragma once

#include "basics.cuh"

/// The library gives a kernel fibers if this function is left after linking.
__KL_OPAQUE inline __kl_cpu::Handover __kl_wait(void* scheduler, __kl_cpu::Meeting meeting, unsigned key,
                                                unsigned long long value, const __kl_cpu::Reply** reply,
                                                const __kl_cpu::Launch* launch) {
  return launch->wait(scheduler, meeting, key, value, reply);
}

namespace __kl_cpu {

inline const Reply& meet(Meeting meeting, unsigned key, unsigned long long value) {
  // The block's other threads run meanwhile, and share this variable.
  const unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  const Reply* reply;
  const Handover handover = __kl_wait(current_scheduler, meeting, key, value, &reply, current_launch);
  *handover.slot = handover.context;
  threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
  return *reply;
}

inline int lane() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32; }

template <class T>
unsigned long long to_bits(T value) {
  static_assert(sizeof(T) <= 8, "warp functions take values of at most 8 bytes");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

/// The value of lane `source`, or the caller's own if that lane takes no part.
template <class T>
T shuffle(unsigned mask, T value, int source) {
  const Reply& reply = meet(Meeting::lanes, mask, to_bits(value));
  if (reply.members >> source & 1) __builtin_memcpy(&value, &reply.values[source], sizeof value);
  return value;
}

inline unsigned lanes_with(const Reply& reply, unsigned long long value) {
  unsigned found = 0;
  for (int other = 0; other < 32; ++other) found |= unsigned(reply.values[other] == value) << other;
  return found & reply.members;
}

template <class T, class Combine>
T reduce(unsigned mask, T value, Combine combine) {
  const Reply& reply = meet(Meeting::lanes, mask, value);
  for (unsigned rest = reply.members & ~(1u << lane()); rest != 0; rest &= rest - 1) {
    value = combine(value, T(reply.values[__builtin_ctz(rest)]));
  }
  return value;
}

inline unsigned __lanes_at(unsigned place) { return meet(Meeting::place, place, 0).members; }

}  // namespace __kl_cpu

inline void __syncthreads() { __kl_cpu::meet(__kl_cpu::Meeting::block, 0, 0); }
inline int __syncthreads_count(int predicate) {
  return __kl_cpu::meet(__kl_cpu::Meeting::block, 0, predicate != 0).votes;
}
inline int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
inline void __syncwarp(unsigned mask = ~0u) { __kl_cpu::meet(__kl_cpu::Meeting::lanes, mask, 0); }
/// Lets the block's other threads run, since the caller may be waiting for one of them.
inline void __nanosleep(unsigned) { __syncwarp(1u << __kl_cpu::lane()); }

inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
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
  *same = __kl_cpu::lanes_with(reply, bits) == reply.members;
  return *same ? reply.members : 0;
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
