// What the compiler's instrumentation calls in a checked kernel.
#pragma once

#include "entry.cuh"

#ifdef __clang__
#define __KL_HOT
#else
#define __KL_HOT __attribute__((optimize("O2", "optimize-sibling-calls")))
#endif

namespace __kl_cpu {

/// Whether the `Shortcuts` are enough for an access, which is then noted.
template <Touch how, size_t size>
__attribute__((always_inline)) __KL_UNSEEN inline bool settled(size_t address, size_t code) {
  constexpr bool writes = how == Touch::write;
  const size_t window = address >> Shortcuts::window_bit & 15,
               offset = address - __kl_shortcuts.starts[window];
  if (address % size != 0) return false;
  if (!writes && __builtin_expect(offset < __kl_shortcuts.const_bytes[window], true)) return true;
  if (offset >= (writes ? __kl_shortcuts.shadowed_bytes : __kl_shortcuts.written_bytes)[window]) return false;
  const Shortcuts::Shadow& shadow = *__kl_shortcuts.shadows[window];
  const size_t now = __kl_shortcuts.now;
  if (now == 0 || shadow.shift != __builtin_ctz(size)) return false;
  size_t* const cell = static_cast<size_t*>(shadow.cells) + offset / size * 2;
  // No stamp is later than this thread's, and one that is not set wraps round.
  if (__builtin_expect((cell[0] | cell[1]) != 0, false) && (cell[0] - 1 < now - 1 || cell[1] - 1 < now - 1))
    return false;
  code -= __kl_shortcuts.base;
  cell[!writes] = now | (code >> (Shortcuts::thread_bit - 1) == 0 ? code : 0);
  return true;
}

}  // namespace __kl_cpu

#define __KL_PLAIN_HOOK(how, size)                                                                \
  __attribute__((noinline)) __KL_UNSEEN static void __kl_##how##size(void* address, void* code) { \
    __kl_watching()->how(address, size, code);                                                    \
  }                                                                                               \
  __KL_HOOK __KL_HOT void __tsan_##how##size(void* address) {                                     \
    if (!__kl_cpu::settled<__kl_cpu::Touch::how, size>(size_t(address),                           \
                                                       size_t(__builtin_return_address(0))))      \
      __kl_##how##size(address, __builtin_return_address(0));                                     \
  }
#include "access_hooks.cuh"

__KL_HOOK void* malloc(size_t bytes) noexcept { return __kl_watching()->allocate(bytes); }
__KL_HOOK void free(void* block) noexcept { __kl_watching()->release(block); }

__KL_HOOK void __ubsan_handle_out_of_bounds(void* subscript, void* index) {
  __kl_watching()->outside(*static_cast<__kl_cpu::Operation*>(subscript), long(index),
                           __builtin_return_address(0));
}

// The hooks above see a vector's components one by one, and miss what the compiler knows to be misaligned.
__KL_HOOK void __ubsan_handle_type_mismatch_v1(void* use, void* address) {
  struct Use {
    const char* file;
    unsigned line, column;
    const void* type;
    unsigned char log_alignment;
  };
  __kl_watching()->misaligned(address, 1UL << static_cast<Use*>(use)->log_alignment,
                              __builtin_return_address(0));
}
__KL_HOOK void __ubsan_handle_alignment_assumption(void*, void*, void*, void*) {}

/// From its address and its symbol, the library tells where the shared arrays lie.
__shared__ char __kl_anchor;
__KL_EXPORT __KL_UNSEEN void* __kl_watch(__kl_cpu::Watcher* watcher, __kl_cpu::Shortcuts** shortcuts) {
  __kl_watcher = watcher;
  *shortcuts = &__kl_shortcuts;
  return &__kl_anchor;
}
