// Qualifiers, built-in variables, faults, and the part of the C library that device code has.
#pragma once

#include "interface.cuh"
#include "vector_types.cuh"

#define __CUDACC__ 1
// The oldest architecture that CUDA 13 supports, so that sources take the paths with the least inline PTX.
#define __CUDA_ARCH__ 750

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
// A block runs on one thread of the host, from start to end.
#define __shared__ thread_local
#define __forceinline__ inline
#define __inline_hint__
#define __noinline__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((__aligned__(bytes)))
#ifdef __clang__
#define __KL_OPAQUE __attribute__((noinline))
#else
#define __KL_OPAQUE __attribute__((noipa))
#define __builtin_assume(condition) ((condition) ? void() : __builtin_unreachable())
#endif

#define NULL __null
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;

// A dim3's constructor would take its address, after which any store of the kernel's might change it.
static __thread uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

extern "C" {
int printf(const char* format, ...);
void* malloc(size_t bytes) noexcept;
void free(void* block) noexcept;
void* memcpy(void* to, const void* from, size_t bytes) noexcept;
void* memset(void* to, int value, size_t bytes) noexcept;
}

namespace __kl_cpu {

static __thread const Launch* current_launch;
static __thread void* current_scheduler;

template <class T>
struct Identity {
  typedef T type;
};
/// A parameter that is converted to `T` rather than deduced.
template <class T>
using Exactly = typename Identity<T>::type;

[[noreturn]] inline void __fault(const char* assertion, const char* file, int line) {
  current_launch->fault(
      current_scheduler,
      {assertion, file, line, {blockIdx.x, blockIdx.y, blockIdx.z}, {threadIdx.x, threadIdx.y, threadIdx.z}});
  __builtin_unreachable();
}

struct Time {
  long seconds, nanoseconds;
};
int read_clock(int clock, Time* time) noexcept asm("clock_gettime");

}  // namespace __kl_cpu

// Kernels are not linked with the C++ library.
__attribute__((weak)) void* operator new(size_t bytes) { return malloc(bytes); }
__attribute__((weak)) void* operator new[](size_t bytes) { return malloc(bytes); }
__attribute__((weak)) void operator delete(void* block) noexcept { free(block); }
__attribute__((weak)) void operator delete[](void* block) noexcept { free(block); }
extern "C" __attribute__((weak)) void __cxa_pure_virtual() {
  __kl_cpu::__fault("a pure virtual function is not called", nullptr, 0);
}

inline long long clock64() {
  constexpr int monotonic = 1;
  __kl_cpu::Time time;
  __kl_cpu::read_clock(monotonic, &time);
  return time.seconds * 1000000000LL + time.nanoseconds;
}
inline clock_t clock() { return clock64(); }

[[noreturn]] inline void __trap(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  __kl_cpu::__fault(nullptr, file, line);
}

// NDEBUG is defined after this file if at all, so each use of `assert` looks for it.
#define __KL_PASTE(a, b) a##b
#define __KL_ASSERT_FOR(setting) __KL_PASTE(__KL_ASSERT_, setting)
#define __KL_ASSERT_NDEBUG(text, ...) ((__VA_ARGS__) ? void() : ::__kl_cpu::__fault(text, __FILE__, __LINE__))
#define __KL_ASSERT_(...) void()
#define __KL_ASSERT_0(...) void()
#define __KL_ASSERT_1(...) void()
#define assert(...) __KL_ASSERT_FOR(NDEBUG)(#__VA_ARGS__, __VA_ARGS__)

#define __KL_LOAD(name)      \
  template <class T>         \
  T name(const T* address) { \
    return *address;         \
  }
#define __KL_STORE(name)                              \
  template <class T>                                  \
  void name(T* address, __kl_cpu::Exactly<T> value) { \
    *address = value;                                 \
  }
__KL_LOAD(__ldg)
__KL_LOAD(__ldca)
__KL_LOAD(__ldcs)
__KL_LOAD(__ldlu)
__KL_STORE(__stwb)
__KL_STORE(__stcg)
__KL_STORE(__stcs)
__KL_STORE(__stwt)

// These two are used to poll, so they read memory every time.
template <class T>
T __ldcv(const T* address) {
  asm volatile("" ::: "memory");
  return *address;
}
template <class T>
T __ldcg(const T* address) {
  return __ldcv(address);
}
