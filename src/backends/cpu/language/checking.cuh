// What the compiler's instrumentation calls in a checked kernel. These are hidden in the kernel's own object,
// where they cannot meet those of a sanitizer in the host program.
#pragma once

#include "entry.cuh"

#define __KL_HOOK extern "C" __attribute__((used, noinline)) __KL_UNSEEN

#ifdef __clang__
#define __KL_HOT
#else
#define __KL_HOT __attribute__((optimize("O2", "optimize-sibling-calls")))
#endif

namespace __kl_cpu {

/// Whether the `Shortcuts` are enough for an access, which is then noted.
template <bool writes, size_t size>
__attribute__((always_inline)) __KL_UNSEEN inline bool settled(size_t address, size_t code) {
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

#define __KL_ACCESS_HOOK(name, how, ...)                            \
  __KL_HOOK void __tsan_##name(void* address) {                     \
    __kl_watching()->how(__VA_ARGS__, __builtin_return_address(0)); \
  }
#define __KL_PLAIN_HOOK(how, writes, size)                                                        \
  __attribute__((noinline)) __KL_UNSEEN static void __kl_##how##size(void* address, void* code) { \
    __kl_watching()->how(address, size, code);                                                    \
  }                                                                                               \
  __KL_HOOK __KL_HOT void __tsan_##how##size(void* address) {                                     \
    if (!__kl_cpu::settled<writes, size>(size_t(address), size_t(__builtin_return_address(0))))   \
      __kl_##how##size(address, __builtin_return_address(0));                                     \
  }
#define __KL_ACCESS_HOOKS(size)                                                                         \
  __KL_PLAIN_HOOK(read, false, size)                                                                    \
  __KL_PLAIN_HOOK(write, true, size)                                                                    \
  __KL_ACCESS_HOOK(unaligned_read##size, touch, __kl_cpu::Touch::read, address, size)                   \
  __KL_ACCESS_HOOK(unaligned_write##size, touch, __kl_cpu::Touch::write, address, size)                 \
  __KL_ACCESS_HOOK(volatile_read##size, touch, __kl_cpu::Touch::volatile_read, address, size)           \
  __KL_ACCESS_HOOK(volatile_write##size, touch, __kl_cpu::Touch::volatile_write, address, size)         \
  __KL_ACCESS_HOOK(unaligned_volatile_read##size, touch, __kl_cpu::Touch::volatile_read, address, size) \
  __KL_ACCESS_HOOK(unaligned_volatile_write##size, touch, __kl_cpu::Touch::volatile_write, address, size)
__KL_ACCESS_HOOKS(1)
__KL_ACCESS_HOOKS(2)
__KL_ACCESS_HOOKS(4)
__KL_ACCESS_HOOKS(8)
__KL_ACCESS_HOOKS(16)
__KL_ACCESS_HOOK(vptr_read, read, address, 8)

__KL_HOOK void __tsan_vptr_update(void* address, void*) { __KL_NOTE(write, address, 8); }
__KL_HOOK void __tsan_read_range(void* address, long size) { __KL_NOTE(read, address, size); }
__KL_HOOK void __tsan_write_range(void* address, long size) { __KL_NOTE(write, address, size); }
__KL_HOOK void __tsan_init() {}

namespace __kl_cpu {

// The C library's own, under names that are not taken here. Clang would turn them back into the hooks
// if `room` were `bytes`.
void* copy_bytes(void* to, const void* from, size_t bytes, size_t room) asm("__memmove_chk");
void* set_bytes(void* to, int value, size_t bytes, size_t room) asm("__memset_chk");

}  // namespace __kl_cpu

#define __KL_COPY_HOOK(name)                                                \
  __KL_HOOK void* name(void* to, const void* from, size_t bytes) noexcept { \
    __KL_NOTE(read, from, bytes);                                           \
    __KL_NOTE(write, to, bytes);                                            \
    return __kl_cpu::copy_bytes(to, from, bytes, bytes | 1);                \
  }
#define __KL_SET_HOOK(name)                                          \
  __KL_HOOK void* name(void* to, int value, size_t bytes) noexcept { \
    __KL_NOTE(write, to, bytes);                                     \
    return __kl_cpu::set_bytes(to, value, bytes, bytes | 1);         \
  }
__KL_COPY_HOOK(memcpy)
__KL_COPY_HOOK(memmove)
__KL_SET_HOOK(memset)
#ifdef __clang__
__KL_COPY_HOOK(__tsan_memcpy)
__KL_COPY_HOOK(__tsan_memmove)
__KL_SET_HOOK(__tsan_memset)
#endif

__KL_HOOK void* malloc(size_t bytes) noexcept { return __kl_watching()->allocate(bytes); }
__KL_HOOK void free(void* block) noexcept { __kl_watching()->release(block); }

__KL_HOOK void __ubsan_handle_out_of_bounds(void* subscript, void* index) {
  __kl_watching()->outside(*static_cast<__kl_cpu::Subscript*>(subscript), long(index),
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
