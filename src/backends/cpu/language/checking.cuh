// What the compiler's instrumentation calls in a checked kernel. These are hidden in the kernel's own object,
// where they cannot meet those of a sanitizer in the host program.
#pragma once

#include "entry.cuh"

#define __KL_HOOK extern "C" __attribute__((used, noinline)) __KL_UNSEEN

#ifdef __clang__
#define __KL_JUMPS
#else
#define __KL_JUMPS __attribute__((optimize("optimize-sibling-calls")))
#endif
#define __KL_ACCESS_HOOK(name, how, ...) \
  __KL_HOOK __KL_JUMPS void __tsan_##name(void* address) { __kl_watcher->how(__VA_ARGS__, __builtin_return_address(0)); }
#define __KL_ACCESS_HOOKS(size)                                                                         \
  __KL_ACCESS_HOOK(read##size, read, address, size)                                                     \
  __KL_ACCESS_HOOK(write##size, write, address, size)                                                   \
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

// The C library's own, under names that are not taken here.
void* copy_bytes(void* to, const void* from, size_t bytes, size_t room) asm("__memmove_chk");
void* set_bytes(void* to, int value, size_t bytes, size_t room) asm("__memset_chk");

}  // namespace __kl_cpu

#define __KL_COPY_HOOK(name)                                                \
  __KL_HOOK void* name(void* to, const void* from, size_t bytes) noexcept { \
    __KL_NOTE(read, from, bytes);                                           \
    __KL_NOTE(write, to, bytes);                                            \
    return __kl_cpu::copy_bytes(to, from, bytes, bytes);                    \
  }
#define __KL_SET_HOOK(name)                                          \
  __KL_HOOK void* name(void* to, int value, size_t bytes) noexcept { \
    __KL_NOTE(write, to, bytes);                                     \
    return __kl_cpu::set_bytes(to, value, bytes, bytes);             \
  }
__KL_COPY_HOOK(memcpy)
__KL_COPY_HOOK(memmove)
__KL_SET_HOOK(memset)
#ifdef __clang__
__KL_COPY_HOOK(__tsan_memcpy)
__KL_COPY_HOOK(__tsan_memmove)
__KL_SET_HOOK(__tsan_memset)
#endif

__KL_HOOK void* malloc(size_t bytes) noexcept { return __kl_watcher->allocate(bytes); }
__KL_HOOK void free(void* block) noexcept { __kl_watcher->release(block); }

__KL_HOOK void __ubsan_handle_out_of_bounds(void* subscript, void* index) {
  __kl_watcher->outside(*static_cast<__kl_cpu::Subscript*>(subscript), long(index),
                        __builtin_return_address(0));
}

/// From its address and its symbol, the library tells where the shared arrays lie.
__shared__ char __kl_anchor;
__KL_EXPORT __KL_UNSEEN void* __kl_watch(__kl_cpu::Watcher* watcher) {
  __kl_watcher = watcher;
  return &__kl_anchor;
}
