// Qualifiers, built-in variables, faults, and the part of the C library that device code has.
#pragma once

#include "interface.cuh"
#include "version.cuh"
#ifndef __KL_HOSTED
#include "vector_types.cuh"
#endif

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
// A block runs on one thread of the host, from start to end.
#ifdef __KL_CHECKED
// They lie far apart, so that an address tells which one an index has left.
#define __shared__ thread_local __attribute__((__aligned__(65536)))
#else
#define __shared__ thread_local
#endif
#define __forceinline__ inline
#define __inline_hint__
#define __noinline__
#define __launch_bounds__(...)
// These are attributes only so that they can stand where `__launch_bounds__` does.
#define __KL_BOUNDS(...) __KL_BOUNDS_IF(true, __VA_ARGS__)
#define __KL_BOUNDS_IF(wanted, ...) \
  __attribute__((__aligned__(::__kl_cpu::__record_bound<(wanted) ? ::__kl_cpu::__first(__VA_ARGS__) : 0>())))
#define __KL_IS_AT(file, first, last) \
  (__builtin_strcmp(__FILE__, file) == 0 && __LINE__ >= first && __LINE__ <= last)
#define __cluster_dims__(...)
#define __builtin_align__(bytes) __align__(bytes)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((__aligned__(bytes)))
#ifdef __clang__
#define __KL_OPAQUE __attribute__((noinline))
#else
#define __KL_OPAQUE __attribute__((noipa))
#define __builtin_assume(condition) ((condition) ? void() : __builtin_unreachable())
#endif

#ifndef __KL_HOSTED
#define NULL __null
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;
#endif

// The compiler knows that no pointer reaches a static variable.
#ifdef __KL_JOINED
#define __KL_STATIC
#else
#define __KL_STATIC static
#endif

#if defined(__KL_CHECKED) || defined(__KL_LOCKSTEP)
#define __KL_INSTRUMENTED
#endif

// What is `__KL_UNSEEN` is not instrumented, and so is not inlined into what is.
#ifndef __KL_INSTRUMENTED
#define __KL_UNSEEN
#elif defined(__KL_LOCKSTEP) && defined(__clang__)
#define __KL_UNSEEN __attribute__((noinline, no_sanitize("thread", "alignment", "object-size", "coverage")))
#elif defined(__KL_LOCKSTEP) && __has_attribute(no_sanitize_coverage)
#define __KL_UNSEEN __attribute__((no_sanitize("thread", "alignment", "object-size"), no_sanitize_coverage))
#else
#define __KL_UNSEEN __attribute__((no_sanitize("thread", "alignment", "object-size")))
#endif

// A function that is `__KL_NOTING` announces its own accesses with `__KL_NOTE`.
#ifdef __KL_INSTRUMENTED
#define __KL_NOTING __attribute__((noinline)) __KL_UNSEEN
#else
#define __KL_NOTING
#endif
#define __KL_NOTE(how, address, size) (__KL_STEP(how, address), __KL_TOUCH(how, address, size))
#define __KL_TOUCH(how, address, size) \
  __KL_WATCHED(touch(__kl_cpu::Touch::how, (const void*)(address), size, __builtin_return_address(0)))
#define __KL_HOOK extern "C" __attribute__((used, noinline)) __KL_UNSEEN

#ifndef __KL_HOST_PASS
__attribute__((used)) __kl_cpu::Hooks __kl_hooks;
#endif

#ifdef __KL_LOCKSTEP
/// Returns when the warp's other lanes have caught up with this one.
__attribute__((noinline)) __KL_UNSEEN inline void __kl_step(__kl_cpu::Touch how, const void* address,
                                                            const void* code, const void* frame);
#define __KL_STEP(how, address) \
  __kl_step(__kl_cpu::Touch::how, (const void*)(address), __builtin_return_address(0), __builtin_dwarf_cfa())
#else
#define __KL_STEP(how, address) void()
#endif

#ifdef __KL_CHECKED
#define __KL_WATCHED(call) __kl_watching()->call
// One thread of the host runs a checked kernel.
#define __KL_PER_WORKER
#ifdef __KL_INDIRECT
extern __thread __kl_cpu::Watcher* __kl_watcher asm("kernlink_tls_watcher");
extern __thread __kl_cpu::Shortcuts __kl_shortcuts asm("kernlink_tls_shortcuts");
extern __thread const void* __kl_frame asm("kernlink_tls_frame");
#else
__attribute__((used)) __kl_cpu::Watcher* __kl_watcher;
__attribute__((used)) __kl_cpu::Shortcuts __kl_shortcuts;
__attribute__((used)) const void* __kl_frame;
#endif

/// A thread of a row begins, for the watcher, when it first has something to tell.
__attribute__((noinline)) __KL_UNSEEN inline __kl_cpu::Watcher* __kl_watching() {
  // Its own caller may be about to make a tail call.
  __kl_shortcuts.frame = __builtin_frame_address(2);
  if (__kl_shortcuts.now != 0)
    __kl_watcher->begin(__kl_shortcuts.now >> __kl_shortcuts.thread_bit & 1023, nullptr, __kl_frame);
  return __kl_watcher;
}
#else
#define __KL_WATCHED(call) void()
#define __KL_PER_WORKER __thread
#endif

#ifdef __KL_LOOPS
#include "loops.cuh"
#define __KL_SET(name, value) void()
#elif defined(__KL_INDIRECT) && !defined(__KL_INSTRUMENTED)
extern __thread uint3 threadIdx asm("kernlink_tls_threadIdx"), blockIdx asm("kernlink_tls_blockIdx"),
    blockDim asm("kernlink_tls_blockDim"), gridDim asm("kernlink_tls_gridDim");
#define __KL_SET(name, value) name.x = value.x, name.y = value.y, name.z = value.z
#elif defined(__KL_INSTRUMENTED)
// Reads of a constant are not instrumented, so only the prelude has these under names that it can write.
#ifdef __KL_INDIRECT
#define __KL_BUILT_IN(name)                                    \
  extern __thread const uint3 name asm("kernlink_tls_" #name); \
  extern __thread uint3 __kl_##name asm("kernlink_tls_" #name);
#else
#define __KL_BUILT_IN(name)                                   \
  extern __KL_PER_WORKER const uint3 name asm("__kl_" #name); \
  __attribute__((used)) __KL_PER_WORKER uint3 __kl_##name;
#endif
__KL_BUILT_IN(threadIdx)
__KL_BUILT_IN(blockIdx)
__KL_BUILT_IN(blockDim)
__KL_BUILT_IN(gridDim)
#define __KL_SET(name, value) __kl_##name.x = value.x, __kl_##name.y = value.y, __kl_##name.z = value.z
#else
// A dim3's constructor would take its address, after which any store of the kernel's might change it.
__KL_STATIC __thread uint3 threadIdx, blockIdx, blockDim, gridDim;
#define __KL_SET(name, value) name.x = value.x, name.y = value.y, name.z = value.z
#endif
constexpr int warpSize = 32;

extern "C" {
int printf(const char* format, ...);
void* malloc(size_t bytes) noexcept;
void free(void* block) noexcept;
void* memcpy(void* to, const void* from, size_t bytes) noexcept;
void* memset(void* to, int value, size_t bytes) noexcept;
}

namespace __kl_cpu {

#ifdef __KL_LOOPS
inline const Launch& own_launch() { return *own_block().launch; }
constexpr void* current_scheduler = nullptr;
#else
#ifdef __KL_INDIRECT
extern __thread const Launch* current_launch asm("kernlink_tls_current_launch");
extern __thread void* current_scheduler asm("kernlink_tls_current_scheduler");
#else
__KL_STATIC __KL_PER_WORKER const Launch* current_launch;
__KL_STATIC __KL_PER_WORKER void* current_scheduler;
#endif
__KL_UNSEEN inline const Launch& own_launch() { return *current_launch; }
#endif

template <class... Others>
constexpr long __first(long first, Others...) {
  return first;
}

/// The library reads a kernel's limit from this array's size.
template <long threads>
__attribute__((used)) char __kl_bound[threads];

/// Gives an alignment that suits any function.
template <long threads>
constexpr int __record_bound() {
  if constexpr (threads > 0) void(&__kl_bound<threads>);
  return 16;
}

template <class T>
struct Identity {
  typedef T type;
};
/// A parameter that is converted to `T` rather than deduced.
template <class T>
using Exactly = typename Identity<T>::type;

[[noreturn]] __KL_UNSEEN inline void __fault(const char* assertion, const char* file, int line) {
  own_launch().fault(
      current_scheduler,
      {assertion, file, line, {blockIdx.x, blockIdx.y, blockIdx.z}, {threadIdx.x, threadIdx.y, threadIdx.z}});
  __builtin_unreachable();
}

struct Time {
  long seconds, nanoseconds;
};
int read_clock(int clock, Time* time) noexcept asm("clock_gettime");

}  // namespace __kl_cpu

#ifndef __KL_HOSTED
// <type_traits> and <limits> do not declare these.
inline void* operator new(size_t, void* place) noexcept { return place; }
inline void* operator new[](size_t, void* place) noexcept { return place; }
#endif
#ifndef __KL_HOST_PASS
// Kernels do without those of the C++ library.
__attribute__((weak)) void* operator new(size_t bytes) { return malloc(bytes); }
__attribute__((weak)) void* operator new[](size_t bytes) { return malloc(bytes); }
__attribute__((weak)) void operator delete(void* block) noexcept { free(block); }
__attribute__((weak)) void operator delete[](void* block) noexcept { free(block); }
extern "C" __attribute__((weak)) void __cxa_pure_virtual() {
  __kl_cpu::__fault("a pure virtual function is not called", nullptr, 0);
}
#endif

inline long long clock64() {
  constexpr int monotonic = 1;
  __kl_cpu::Time time;
  __kl_cpu::read_clock(monotonic, &time);
  return time.seconds * 1000000000LL + time.nanoseconds;
}

[[noreturn]] inline void __trap(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  __kl_cpu::__fault(nullptr, file, line);
}

#ifndef __KL_HOSTED
inline clock_t clock() { return clock64(); }

// NDEBUG is defined after this file if at all, so each use of `assert` looks for it.
#define __KL_PASTE(a, b) a##b
#define __KL_ASSERT_FOR(setting) __KL_PASTE(__KL_ASSERT_, setting)
#define __KL_ASSERT_NDEBUG(text, ...) ((__VA_ARGS__) ? void() : ::__kl_cpu::__fault(text, __FILE__, __LINE__))
#define __KL_ASSERT_(...) void()
#define __KL_ASSERT_0(...) void()
#define __KL_ASSERT_1(...) void()
#define assert(...) __KL_ASSERT_FOR(NDEBUG)(#__VA_ARGS__, __VA_ARGS__)
#endif

#define __KL_LOAD(name)      \
  template <class T>         \
  T name(const T* address) { \
    return *address;         \
  }
#define __KL_STORE(name, how)                                     \
  template <class T>                                              \
  __KL_NOTING void name(T* address, __kl_cpu::Exactly<T> value) { \
    __KL_NOTE(how, address, sizeof(T));                           \
    *address = value;                                             \
  }
__KL_LOAD(__ldg)
__KL_LOAD(__ldca)
__KL_LOAD(__ldcs)
__KL_LOAD(__ldlu)
__KL_STORE(__stwb, write)
__KL_STORE(__stcg, write)
__KL_STORE(__stcs, write)
__KL_STORE(__stwt, volatile_write)

// These two are used to poll, so they read memory every time.
template <class T>
__KL_NOTING T __ldcv(const T* address) {
  __KL_NOTE(volatile_read, address, sizeof(T));
  asm volatile("" ::: "memory");
  return *address;
}
template <class T>
T __ldcg(const T* address) {
  return __ldcv(address);
}
