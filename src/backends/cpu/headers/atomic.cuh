// <cuda/atomic>, on the `__nv_atomic_*` functions. It comes after the user's macros, so its own names are
// reserved.
#pragma once

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };
enum memory_order {
  memory_order_relaxed,
  memory_order_consume,
  memory_order_acquire,
  memory_order_release,
  memory_order_acq_rel,
  memory_order_seq_cst
};
namespace std {
using cuda::memory_order, cuda::memory_order_relaxed, cuda::memory_order_consume, cuda::memory_order_acquire,
    cuda::memory_order_release, cuda::memory_order_acq_rel, cuda::memory_order_seq_cst;
}

constexpr int __scope_of(thread_scope __scope) {
  return __scope >= thread_scope_block ? __NV_THREAD_SCOPE_BLOCK : __NV_THREAD_SCOPE_SYSTEM;
}

#define __KL_MEMORY_ORDER int __order = memory_order_seq_cst

inline void atomic_thread_fence(__KL_MEMORY_ORDER, thread_scope __scope = thread_scope_system) {
  __nv_atomic_thread_fence(__order, __scope_of(__scope));
}

/// `_Held` is a `_Type` or a reference to one.
template <class _Type, class _Held, thread_scope __scope>
struct __Atomic {
  typedef _Type value_type;
  static constexpr bool is_always_lock_free = true;

  _Held __value;
  _Type* __place() const { return const_cast<_Type*>(&__value); }

  _Type load([[maybe_unused]] __KL_MEMORY_ORDER) const {
#ifdef __KL_HOST_PASS
    return __kl_cpu::load(__place());
#else
    return __nv_atomic_load_n(__place(), __order);
#endif
  }
  operator _Type() const { return load(); }
  void store(_Type __given, __KL_MEMORY_ORDER) const { exchange(__given, __order); }
  void wait(_Type __old, __KL_MEMORY_ORDER) const {
    while (load(__order) == __old) continue;
  }
  void notify_one() const {}
  void notify_all() const {}

  bool compare_exchange_strong(_Type& __expected, _Type __given, __KL_MEMORY_ORDER,
                               int __on_failure = 0) const {
    return __nv_atomic_compare_exchange_n(__place(), &__expected, __given, false, __order, __on_failure,
                                          __scope_of(__scope));
  }
  bool compare_exchange_weak(_Type& __expected, _Type __given, __KL_MEMORY_ORDER,
                             int __on_failure = 0) const {
    return compare_exchange_strong(__expected, __given, __order, __on_failure);
  }

#define __KL_CHANGE(name, function)                                    \
  _Type name(_Type __given, __KL_MEMORY_ORDER) const {                 \
    return function(__place(), __given, __order, __scope_of(__scope)); \
  }
#define __KL_CHANGE_BY(name, sign)                    \
  __KL_CHANGE(fetch_##name, __nv_atomic_fetch_##name) \
  _Type operator sign##=(_Type __given) const { return fetch_##name(__given) sign __given; }
  __KL_CHANGE(exchange, __nv_atomic_exchange_n)
  __KL_CHANGE(fetch_min, __nv_atomic_fetch_min)
  __KL_CHANGE(fetch_max, __nv_atomic_fetch_max)
  __KL_CHANGE_BY(add, +)
  __KL_CHANGE_BY(sub, -)
  __KL_CHANGE_BY(and, &)
  __KL_CHANGE_BY(or, |)
  __KL_CHANGE_BY(xor, ^)
  _Type operator++() const { return *this += 1; }
  _Type operator--() const { return *this -= 1; }
  _Type operator++(int) const { return fetch_add(1); }
  _Type operator--(int) const { return fetch_sub(1); }
};

template <class _Type, thread_scope __scope = thread_scope_system>
struct atomic : __Atomic<_Type, _Type, __scope> {
  atomic() = default;
  constexpr atomic(_Type __first) : __Atomic<_Type, _Type, __scope>{__first} {}
  atomic(const atomic&) = delete;
  _Type operator=(_Type __given) { return this->store(__given), __given; }
};

template <class _Type, thread_scope __scope = thread_scope_system>
struct atomic_ref : __Atomic<_Type, _Type&, __scope> {
  explicit atomic_ref(_Type& __target) : __Atomic<_Type, _Type&, __scope>{__target} {}
  _Type operator=(_Type __given) const { return this->store(__given), __given; }
};

}  // namespace cuda
