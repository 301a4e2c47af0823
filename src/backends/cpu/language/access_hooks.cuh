// What `-fsanitize=thread` calls before each access, in a kernel that is checked or in lockstep. These are
// hidden in the kernel's own object, where they cannot meet those of a sanitizer in the host program.
// The file that includes this one defines `__KL_PLAIN_HOOK`, for aligned reads and writes.
#pragma once

#include "basics.cuh"

#define __KL_ACCESS_HOOK(name, how, size) \
  __KL_HOOK void __tsan_##name(void* address) { __KL_NOTE(how, address, size); }
#define __KL_ACCESS_HOOKS(size)                                        \
  __KL_PLAIN_HOOK(read, size)                                          \
  __KL_PLAIN_HOOK(write, size)                                         \
  __KL_ACCESS_HOOK(unaligned_read##size, read, size)                   \
  __KL_ACCESS_HOOK(unaligned_write##size, write, size)                 \
  __KL_ACCESS_HOOK(volatile_read##size, volatile_read, size)           \
  __KL_ACCESS_HOOK(volatile_write##size, volatile_write, size)         \
  __KL_ACCESS_HOOK(unaligned_volatile_read##size, volatile_read, size) \
  __KL_ACCESS_HOOK(unaligned_volatile_write##size, volatile_write, size)
__KL_ACCESS_HOOKS(1)
__KL_ACCESS_HOOKS(2)
__KL_ACCESS_HOOKS(4)
__KL_ACCESS_HOOKS(8)
__KL_ACCESS_HOOKS(16)
__KL_ACCESS_HOOK(vptr_read, read, 8)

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
