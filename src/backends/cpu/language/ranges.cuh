// What a user's kernel calls in place of a conversion or a shift that is out of range. See `ranges.hpp` in
// the library.
#pragma once

#include "basics.cuh"

__KL_HOOK void __ubsan_handle_float_cast_overflow_abort(void* conversion, void* value) {
  __kl_hooks.refuse_conversion(*static_cast<__kl_cpu::Operation*>(conversion), long(value));
  __builtin_trap();
}

__KL_HOOK void __ubsan_handle_shift_out_of_bounds_abort(void* shift, void*, void* count) {
  __kl_hooks.refuse_shift(*static_cast<__kl_cpu::Operation*>(shift), long(count));
  __builtin_trap();
}
