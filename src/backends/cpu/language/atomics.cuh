// These are templates, which cost nothing until used, and which a source's own overloads take precedence
// over.
#pragma once

#include "basics.cuh"

namespace __kl_cpu {

/// Replaces `*address` with `change` of it, and returns what it was.
template <class T, class Change>
__KL_UNSEEN T update(T* address, Change change) {
  T old, next;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  do {
    next = change(old);
    if (__builtin_memcmp(&next, &old, sizeof old) == 0) break;
  } while (!__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
  return old;
}

template <class T>
__KL_UNSEEN auto add(T* address, T value, int) -> decltype(T(value % value)) {
  return __atomic_fetch_add(address, value, __ATOMIC_ACQ_REL);
}
template <class T>
__KL_UNSEEN T add(T* address, T value, long) {
  return update(address, [&](T old) { return old + value; });
}

template <class T>
__KL_UNSEEN T exchange(T* address, T value) {
  T old;
  __atomic_exchange(address, &value, &old, __ATOMIC_ACQ_REL);
  return old;
}

template <class T>
__KL_UNSEEN T compare_and_swap(T* address, T expected, T value) {
  __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return expected;
}

}  // namespace __kl_cpu

// The checker allows a plain read as the first guess of an `atomicCAS` only if no other thread runs between
// the two. So there a lane in lockstep waits after the operation, and not before it.
#ifdef __KL_CHECKED
#define __KL_BEFORE_CAS(address, size) __KL_TOUCH(update, address, size)
#define __KL_AFTER_CAS(address) __KL_STEP(update, address)
#else
#define __KL_BEFORE_CAS(address, size) __KL_NOTE(update, address, size)
#define __KL_AFTER_CAS(address) void()
#endif

#define __KL_ATOMIC_AS(how, name, ...)                         \
  template <class T>                                           \
  __KL_NOTING T name(T* address, __kl_cpu::Exactly<T> value) { \
    __KL_NOTE(how, address, sizeof(T));                        \
    return __VA_ARGS__;                                        \
  }
#define __KL_ATOMIC(name, ...) __KL_ATOMIC_AS(update, name, __VA_ARGS__)
#define __KL_ATOMIC_UPDATE(name, result) \
  __KL_ATOMIC(name, __kl_cpu::update(address, [&](T old) -> T { return result; }))

#define __KL_ATOMICS(scope)                                                                               \
  __KL_ATOMIC(atomicAdd##scope, __kl_cpu::add(address, value, 0))                                         \
  __KL_ATOMIC(atomicSub##scope, __atomic_fetch_sub(address, value, __ATOMIC_ACQ_REL))                     \
  __KL_ATOMIC(atomicAnd##scope, __atomic_fetch_and(address, value, __ATOMIC_ACQ_REL))                     \
  __KL_ATOMIC(atomicOr##scope, __atomic_fetch_or(address, value, __ATOMIC_ACQ_REL))                       \
  __KL_ATOMIC(atomicXor##scope, __atomic_fetch_xor(address, value, __ATOMIC_ACQ_REL))                     \
  __KL_ATOMIC_AS(exchange, atomicExch##scope, __kl_cpu::exchange(address, value))                         \
  __KL_ATOMIC_UPDATE(atomicMin##scope, value < old ? value : old)                                         \
  __KL_ATOMIC_UPDATE(atomicMax##scope, old < value ? value : old)                                         \
  __KL_ATOMIC_UPDATE(atomicInc##scope, old >= value ? 0 : old + 1)                                        \
  __KL_ATOMIC_UPDATE(atomicDec##scope, old == 0 || old > value ? value : old - 1)                         \
  template <class T>                                                                                      \
  __KL_NOTING T atomicCAS##scope(T* address, __kl_cpu::Exactly<T> expected, __kl_cpu::Exactly<T> value) { \
    __KL_BEFORE_CAS(address, sizeof(T));                                                                  \
    const T old = __kl_cpu::compare_and_swap(address, expected, value);                                   \
    __KL_AFTER_CAS(address);                                                                              \
    return old;                                                                                           \
  }

__KL_ATOMICS()
__KL_ATOMICS(_block)
__KL_ATOMICS(_system)
