// The `__nv_atomic_*` functions, which take an order and a scope, on the plain atomics and fences.
#pragma once

#include "atomics.cuh"
#include "synchronization.cuh"

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

inline void __nv_atomic_thread_fence(int order, int scope = __NV_THREAD_SCOPE_SYSTEM) {
  if (order != __NV_ATOMIC_RELAXED && scope != __NV_THREAD_SCOPE_THREAD)
    __kl_cpu::fence(scope > __NV_THREAD_SCOPE_CLUSTER);
}

namespace __kl_cpu {

/// Every atomic operation here acquires, so only a release needs a fence.
inline void release(int order, int scope) {
  if (order >= __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(order, scope);
}

template <class T>
__KL_NOTING T load(const T* address) {
  __KL_NOTE(atomic_read, address, sizeof(T));
  alignas(T) char bytes[sizeof(T)];
  T& value = *reinterpret_cast<T*>(bytes);
  __atomic_load(address, &value, __ATOMIC_ACQUIRE);
  return value;
}

}  // namespace __kl_cpu

#define __KL_ORDER int order, int scope = __NV_THREAD_SCOPE_SYSTEM

/// The caller may be polling, so the block's other threads have a turn first.
template <class T>
T __nv_atomic_load_n(const T* address, int, int = 0) {
  __nanosleep(0);
  return __kl_cpu::load(address);
}
template <class T>
void __nv_atomic_load(const T* address, T* value, __KL_ORDER) {
  *value = __nv_atomic_load_n(address, order, scope);
}

#define __KL_ORDERED(fetching, plain, atomic)                      \
  template <class T>                                               \
  T fetching(T* address, __kl_cpu::Exactly<T> value, __KL_ORDER) { \
    __kl_cpu::release(order, scope);                               \
    return atomic(address, value);                                 \
  }                                                                \
  template <class T>                                               \
  void plain(T* address, __kl_cpu::Exactly<T> value, __KL_ORDER) { \
    fetching(address, value, order, scope);                        \
  }
__KL_ORDERED(__nv_atomic_exchange_n, __nv_atomic_store_n, atomicExch)
__KL_ORDERED(__nv_atomic_fetch_add, __nv_atomic_add, atomicAdd)
__KL_ORDERED(__nv_atomic_fetch_and, __nv_atomic_and, atomicAnd)
__KL_ORDERED(__nv_atomic_fetch_or, __nv_atomic_or, atomicOr)
__KL_ORDERED(__nv_atomic_fetch_xor, __nv_atomic_xor, atomicXor)
__KL_ORDERED(__nv_atomic_fetch_min, __nv_atomic_min, atomicMin)
__KL_ORDERED(__nv_atomic_fetch_max, __nv_atomic_max, atomicMax)
// `atomicSub` has no floating types.
#define __KL_SUBTRACT(address, value) atomicAdd(address, -value)
__KL_ORDERED(__nv_atomic_fetch_sub, __nv_atomic_sub, __KL_SUBTRACT)

template <class T>
void __nv_atomic_store(T* address, const T* value, __KL_ORDER) {
  __nv_atomic_store_n(address, *value, order, scope);
}
template <class T>
void __nv_atomic_exchange(T* address, const T* value, T* old, __KL_ORDER) {
  *old = __nv_atomic_exchange_n(address, *value, order, scope);
}

template <class T>
bool __nv_atomic_compare_exchange_n(T* address, T* expected, __kl_cpu::Exactly<T> value, bool, int order, int,
                                    int scope = __NV_THREAD_SCOPE_SYSTEM) {
  __kl_cpu::release(order, scope);
  const T wanted = *expected, old = atomicCAS(address, wanted, value);
  if (__builtin_memcmp(&old, &wanted, sizeof old) == 0) return true;
  *expected = old;
  return false;
}
template <class T>
bool __nv_atomic_compare_exchange(T* address, T* expected, const T* value, bool weak, int order,
                                  int failure_order, int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange_n(address, expected, *value, weak, order, failure_order, scope);
}
