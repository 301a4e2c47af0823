// The functions through which the library calls a kernel.
#pragma once

#include "basics.cuh"

namespace __kl_cpu {

template <size_t... positions>
struct Positions {};
template <size_t count, size_t... positions>
struct PositionsBelow : PositionsBelow<count - 1, count - 1, positions...> {};
template <size_t... positions>
struct PositionsBelow<0, positions...> {
  typedef Positions<positions...> type;
};

#ifndef __KL_LOOPS
__KL_UNSEEN inline void enter(const Launch& launch, const Triple& block, const Triple& thread) {
  current_launch = &launch;
  __KL_SET(gridDim, launch.grid);
  __KL_SET(blockDim, launch.block);
  __KL_SET(blockIdx, block);
  __KL_SET(threadIdx, thread);
}
#endif

// Clang flattens one level only, and is given a high inlining threshold as well.
#define __KL_WHOLE __attribute__((flatten)) __KL_OPAQUE

#ifdef __KL_CHECKED
#define __KL_TELL(call) __kl_watcher->call
#else
#define __KL_TELL(call) void()
#endif

template <auto kernel, class Order, class... Parameters>
struct Caller;

template <auto kernel, size_t... positions, class... Parameters>
struct Caller<kernel, Positions<positions...>, Parameters...> {
  template <class T>
  __KL_UNSEEN static T& argument(const Launch& launch, size_t position) {
    return *static_cast<T*>(const_cast<void*>(launch.arguments[position]));
  }

#ifdef __KL_INSTRUMENTED
  __KL_WHOLE static void watched(Parameters... arguments) { kernel(arguments...); }

  __KL_UNSEEN static void run_thread(const Launch& launch, const Triple& block, const Triple& thread,
                                     void* scheduler) {
    // It saves every register itself, since an overrun of a local may spoil those that the kernel saves.
    __builtin_unwind_init();
    enter(launch, block, thread);
    current_scheduler = scheduler;
    __KL_TELL(begin(thread.x + launch.block.x * (thread.y + launch.block.y * thread.z), scheduler,
                    __builtin_frame_address(0)));
    watched(argument<Parameters>(launch, positions)...);
    __KL_TELL(finish());
  }
#endif

#ifdef __KL_CHECKED
  __KL_UNSEEN static void run_row(const Launch& launch, const Triple& block, const Triple& thread,
                                  unsigned count) {
    __builtin_unwind_init();
    enter(launch, block, thread);
    // Copying the arguments may call a hook, which must not begin a thread.
    __kl_shortcuts.now = 0;
    __kl_frame = __builtin_frame_address(0);
    const unsigned width = launch.block.x;
    loop(width * (thread.y + launch.block.y * thread.z), width, count,
         argument<Parameters>(launch, positions)...);
  }

  __KL_UNSEEN static void loop(unsigned first, unsigned width, unsigned count, Parameters... arguments) {
    for (; count > 0; --count, ++__kl_blockIdx.x) {
      for (unsigned x = 0; x < width; ++x) {
        __kl_threadIdx.x = x;
        __kl_shortcuts.now = __kl_shortcuts.time | size_t(first + x) << Shortcuts::thread_bit;
        if (first + x == 0) __kl_watcher->begin(0, nullptr, __kl_frame);
        watched(arguments...);
        if (__kl_shortcuts.now == 0) __kl_watcher->finish();
      }
    }
  }
#elif defined(__KL_LOOPS)
  static void step(__KL_GIVEN_PARAMETERS) noexcept {
    kernel(*static_cast<Parameters*>(const_cast<void*>(arguments[positions]))...);
  }
#elif !defined(__KL_LOCKSTEP)
  __KL_WHOLE static void run_thread(const Launch& launch, const Triple& block, const Triple& thread,
                                    void* scheduler) {
    enter(launch, block, thread);
    current_scheduler = scheduler;
    kernel(argument<Parameters>(launch, positions)...);
  }

  static void run_row(const Launch& launch, const Triple& block, const Triple& thread, unsigned count) {
    enter(launch, block, thread);
    loop(block.x, block.x + count, launch.block.x, argument<Parameters>(launch, positions)...);
  }

  /// GCC vectorises a kernel's accesses only if it can prove that their index does not wrap. With a signed
  /// loop over the global index, and these bounds, it can for int, unsigned, long and size_t, in one axis or
  /// more.
  __KL_WHOLE static void loop(unsigned first, unsigned last, unsigned width, Parameters... arguments) {
    if (width == 0 || width > 1024) return;
    blockDim.x = width;
    for (unsigned block = first; block < last; ++block) {
      blockIdx.x = block;
      const unsigned base = block * width;
      if (base >= row_limit) __builtin_unreachable();
      for (int index = base; index < int(base) + int(width); ++index) {
        threadIdx.x = index - int(base);
        kernel(arguments...);
      }
    }
  }
#endif
};

#ifdef __KL_LOOPS
/// The library makes an `Entry` of it.
struct __Entry {
  void (*step)(__KL_GIVEN_PARAMETERS);
  const void *second = nullptr, *third = nullptr;
};
#else
typedef Entry __Entry;
#endif

template <auto kernel, bool rows, class... Parameters>
constexpr __Entry __entry(void (*)(Parameters...)) {
  typedef Caller<kernel, typename PositionsBelow<sizeof...(Parameters)>::type, Parameters...> Calls;
#ifdef __KL_LOOPS
  return {Calls::step};
#else
  if constexpr (rows) {
    return {Calls::run_thread, Calls::run_row};
  } else {
    return {Calls::run_thread, nullptr};
  }
#endif
}

/// Its mangled name carries `Signature` to the library.
template <class Signature>
char __described;

}  // namespace __kl_cpu

#ifdef __clang__
#define __KL_EXPORT extern "C" __attribute__((__visibility__("default")))
#else
#define __KL_EXPORT extern "C" __attribute__((__visibility__("default"), __externally_visible__))
#endif
