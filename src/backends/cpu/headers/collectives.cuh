// <cooperative_groups/reduce.h>, <cooperative_groups/scan.h> and <cooperative_groups/memcpy_async.h>.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define __KL_COMBINER(name, result)                                 \
  template <class _Type>                                            \
  struct name {                                                     \
    _Type operator()(_Type __a, _Type __b) const { return result; } \
  };
__KL_COMBINER(plus, __a + __b)
__KL_COMBINER(less, __b < __a ? __b : __a)
__KL_COMBINER(greater, __a < __b ? __b : __a)
__KL_COMBINER(bit_and, (__a & __b))
__KL_COMBINER(bit_or, __a | __b)
__KL_COMBINER(bit_xor, __a ^ __b)

template <class _Type, class _Combine = plus<_Type>>
_Type inclusive_scan(const coalesced_group& __group, _Type __value, _Combine __combine = {}) {
  for (unsigned __step = 1; __step < __group.size(); __step *= 2) {
    const _Type __before = __group.shfl_up(__value, __step);
    if (__group.thread_rank() >= __step) __value = __combine(__before, __value);
  }
  return __value;
}

template <class _Type, class _Combine = plus<_Type>>
_Type exclusive_scan(const coalesced_group& __group, _Type __value, _Combine __combine = {}) {
  const _Type __before = __group.shfl_up(inclusive_scan(__group, __value, __combine), 1);
  return __group.thread_rank() == 0 ? _Type() : __before;
}

template <class _Type, class _Combine>
_Type reduce(const coalesced_group& __group, _Type __value, _Combine __combine) {
  return __group.shfl(inclusive_scan(__group, __value, __combine), __group.size() - 1);
}

template <unsigned __count, class _Type, class _Combine>
_Type reduce(const __WideTile<__count>& __tile, _Type __value, _Combine __combine) {
  return __tile.__exchange(inclusive_scan(coalesced_group(~0u, 0, 1), __value, __combine),
                           [&](const _Type* __warps) {
                             _Type __all = __warps[0];
                             for (unsigned __at = 1; __at < __count / 32; ++__at)
                               __all = __combine(__all, __warps[__at]);
                             return __all;
                           });
}

inline void memcpy_async(const thread_group& __group, void* __to, const void* __from, size_t __bytes) {
  if (__group.thread_rank() == 0) memcpy(__to, __from, __bytes);
}
template <class _Type>
void memcpy_async(const thread_group& __group, _Type* __to, size_t __room, const _Type* __from,
                  size_t __count) {
  memcpy_async(__group, __to, __from, min(__room, __count) * sizeof(_Type));
}
inline void wait(const thread_group& __group, int __line = __builtin_LINE()) { __group.sync(__line); }
template <unsigned>
void wait_prior(const thread_group& __group, int __line = __builtin_LINE()) {
  __group.sync(__line);
}

}  // namespace cooperative_groups
