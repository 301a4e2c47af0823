// <type_traits> for NVRTC, from the toolkit's own.
#pragma once

#include <cuda/std/type_traits>

namespace std {

#define __KL_TRAIT(name, suffix) using ::cuda::std::name, ::cuda::std::name##suffix;
#define __KL_TRAITS(suffix, a, b, c, d) \
  __KL_TRAIT(a, suffix) __KL_TRAIT(b, suffix) __KL_TRAIT(c, suffix) __KL_TRAIT(d, suffix)
__KL_TRAITS(_v, is_same, is_integral, is_floating_point, is_arithmetic)
__KL_TRAITS(_v, is_signed, is_unsigned, is_pointer, is_enum)
__KL_TRAITS(_v, is_const, is_convertible, is_base_of, is_trivially_copyable)
__KL_TRAITS(_t, enable_if, conditional, decay, common_type)
__KL_TRAITS(_t, remove_cv, remove_const, remove_reference, remove_pointer)
__KL_TRAITS(_t, make_signed, make_unsigned, underlying_type, add_const)
using ::cuda::std::integral_constant, ::cuda::std::bool_constant, ::cuda::std::true_type,
    ::cuda::std::false_type, ::cuda::std::void_t;

}  // namespace std
