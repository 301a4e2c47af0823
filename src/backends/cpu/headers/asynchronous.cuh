// <cuda/barrier>, <cuda/pipeline> and <cuda_pipeline.h>. A copy is made by the call that asks for it. It
// comes after the user's macros, so its own names are reserved.
#pragma once

#include <cooperative_groups.h>

#include <cuda/atomic>

inline void __pipeline_memcpy_async(void* __to, const void* __from, size_t __bytes, size_t __zeros = 0) {
  memcpy(__to, __from, __bytes - __zeros);
  memset(static_cast<char*>(__to) + __bytes - __zeros, 0, __zeros);
}
inline void __pipeline_commit() {}
inline void __pipeline_wait_prior(size_t) {}

namespace cuda {

template <size_t>
struct aligned_size_t {
  size_t value;
  constexpr explicit aligned_size_t(size_t __bytes) : value(__bytes) {}
  constexpr operator size_t() const { return value; }
};

/// It counts arrivals and never starts again, so a phase is over once the count has passed its end.
template <thread_scope __scope>
class barrier {
 public:
  typedef unsigned long long arrival_token;

  barrier() = default;
  explicit barrier(long __expected) { init(this, __expected); }
  friend void init(barrier* __it, long __expected) {
    __it->__arrived.__value = 0, __it->__each_phase = __expected;
  }

  arrival_token arrive(long __count = 1) { return __arrived.fetch_add(__count) / __each_phase; }
  void wait(arrival_token __phase) const {
    while (__arrived.load() / __each_phase <= __phase) continue;
  }
  void wait_parity(bool __parity) const {
    while (__arrived.load() / __each_phase % 2 == __parity) continue;
  }
  void arrive_and_wait() { wait(arrive()); }

 private:
  atomic<unsigned long long, __scope> __arrived;
  unsigned long long __each_phase;
};

enum class pipeline_role { producer, consumer };

template <thread_scope __scope>
struct __Stage {
  barrier<__scope> __filled, __emptied;
};

template <thread_scope __scope, unsigned char __count>
struct pipeline_shared_state {
  __Stage<__scope> __stages[__count];
};

/// That of one thread has no stages, since it has nothing to wait for.
template <thread_scope __scope>
struct pipeline {
  void producer_acquire() {
    if (__count > 0 && __made >= __count) __stages[__made % __count].__emptied.wait(__made / __count - 1);
  }
  void producer_commit() {
    if (__count > 0) __stages[__made++ % __count].__filled.arrive();
  }
  void consumer_wait() {
    if (__count > 0) __stages[__used % __count].__filled.wait(__used / __count);
  }
  void consumer_release() {
    if (__count > 0) __stages[__used++ % __count].__emptied.arrive();
  }

  __Stage<__scope>* __stages;
  unsigned __count, __made, __used;
};

inline pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <unsigned char>
void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>&) {}

/// With no number of producers, every thread both produces and consumes.
template <class _Group, thread_scope __scope, unsigned char __count>
pipeline<__scope> make_pipeline(const _Group& __group, pipeline_shared_state<__scope, __count>* __state,
                                size_t __producers = 0) {
  for (unsigned __at = __group.thread_rank(); __at < __count; __at += __group.size()) {
    init(&__state->__stages[__at].__filled, __producers > 0 ? __producers : __group.size());
    init(&__state->__stages[__at].__emptied, __group.size() - __producers);
  }
  __group.sync();
  return {__state->__stages, __count};
}
template <thread_scope __scope, unsigned char __count>
pipeline<__scope> make_pipeline(const cooperative_groups::thread_block& __block,
                                pipeline_shared_state<__scope, __count>* __state, pipeline_role __role) {
  return make_pipeline(__block, __state, size_t(__syncthreads_count(__role == pipeline_role::producer)));
}

template <class _Awaited>
void memcpy_async(void* __to, const void* __from, size_t __bytes, _Awaited&) {
  memcpy(__to, __from, __bytes);
}
template <class _Group, class _Awaited>
void memcpy_async(const _Group& __group, void* __to, const void* __from, size_t __bytes, _Awaited&) {
  const size_t __rank = __group.thread_rank(), __first = __bytes * __rank / __group.size();
  memcpy(static_cast<char*>(__to) + __first, static_cast<const char*>(__from) + __first,
         __bytes * (__rank + 1) / __group.size() - __first);
}

}  // namespace cuda
