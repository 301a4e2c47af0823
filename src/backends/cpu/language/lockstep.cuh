// How the lanes of a kernel that uses `volatile` memory wait for each other. See `lockstep.hpp` in the
// library.
#pragma once

#include "synchronization.cuh"

__attribute__((noinline)) __KL_UNSEEN inline void __kl_step(__kl_cpu::Touch how, const void* address,
                                                            const void* code, const void* frame) {
#ifdef __KL_CHECKED
  // The checker reports any plain access whose order matters.
  if (how == __kl_cpu::Touch::read || how == __kl_cpu::Touch::write) return;
#endif
  if (__kl_hooks.must_wait != nullptr && __kl_hooks.must_wait({how, address, code}, frame))
    __kl_cpu::meet(__kl_cpu::Meeting::place, 0, 0);
}

#ifndef __KL_CHECKED
#define __KL_PLAIN_HOOK(how, size) __KL_ACCESS_HOOK(how##size, how, size)
#include "access_hooks.cuh"
#endif

#ifndef __clang__
namespace __kl_cpu {

inline void leave_a_mark() { asm volatile(""); }

/// Keeps a basic block before a loop and at the start of its body. Without them, GCC gives nested loops one
/// start, and their rounds cannot be told apart.
constexpr bool __marks_loop() {
  if (!__builtin_is_constant_evaluated()) leave_a_mark();
  return false;
}

}  // namespace __kl_cpu

// clang-format off
#define __KL_MARK if (::__kl_cpu::__marks_loop()) {} else
#define do __KL_MARK do __KL_MARK
#define for(...) __KL_MARK for (__VA_ARGS__) __KL_MARK
// clang-format on
#endif
