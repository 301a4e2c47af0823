// <cub/cub.cuh>, with the common parts of CUB that the host calls. They run as host code, on one core.
#pragma once

// Programs count on CUB to bring this.
#include <chrono>

#include <__kl_library.h>
#include <cub/block/block_reduce.cuh>

#include <algorithm>
#include <iterator>
#include <numeric>

namespace cub {

template <class _Iterator>
using __Value = typename std::iterator_traits<_Iterator>::value_type;

/// A call with no `__room` only asks how much it needs.
template <class _Work>
cudaError_t __run(void* __room, size_t& __bytes, cudaStream_t __stream, _Work __work) {
  if (__room == nullptr) return __bytes = 1, cudaSuccess;
  __kl_note_written(nullptr);
  return __kl::enqueue(__stream, nullptr, __work) ? cudaSuccess : cudaPeekAtLastError();
}

/// By halves, which keeps the rounding of a long sum small. `__count` is at least 1.
template <class _Result, class _In, class _Combine>
_Result __reduced(_In __in, long __count, _Combine __combine) {
  if (__count == 1) return __in[0];
  return __combine(__reduced<_Result>(__in, __count / 2, __combine),
                   __reduced<_Result>(__in + __count / 2, __count - __count / 2, __combine));
}

#define __KL_CUB(name, ...) \
  static cudaError_t name(void* __room, size_t& __bytes, __VA_ARGS__, cudaStream_t __stream = 0)

struct DeviceReduce {
  template <class _In, class _Out, class _Combine, class _Type>
  __KL_CUB(Reduce, _In __in, _Out __out, long __count, _Combine __combine, _Type __start) {
    typedef std::common_type_t<_Type, __Value<_In>> _Total;
    return __run(__room, __bytes, __stream, [=] {
      *__out = __count > 0 ? _Total(__combine(_Total(__start), __reduced<_Total>(__in, __count, __combine)))
                           : _Total(__start);
    });
  }
#define __KL_REDUCTION(name, start)                                                     \
  template <class _In, class _Out>                                                      \
  __KL_CUB(name, _In __in, _Out __out, long __count) {                                  \
    return Reduce(__room, __bytes, __in, __out, __count, cub::name(), start, __stream); \
  }
  __KL_REDUCTION(Sum, __Value<_Out>())
  __KL_REDUCTION(Min, std::numeric_limits<__Value<_In>>::max())
  __KL_REDUCTION(Max, std::numeric_limits<__Value<_In>>::lowest())
};

struct DeviceScan {
  template <class _In, class _Out, class _Combine>
  __KL_CUB(InclusiveScan, _In __in, _Out __out, _Combine __combine, long __count) {
    return __run(__room, __bytes, __stream,
                 [=] { std::partial_sum(__in, __in + __count, __out, __combine); });
  }
  template <class _In, class _Out, class _Combine, class _Type>
  __KL_CUB(ExclusiveScan, _In __in, _Out __out, _Combine __combine, _Type __start, long __count) {
    typedef std::common_type_t<_Type, __Value<_In>> _Total;
    return __run(__room, __bytes, __stream, [=] {
      _Total __sum = __start;
      for (long __at = 0; __at < __count; ++__at)
        __out[__at] = std::exchange(__sum, __combine(__sum, _Total(__in[__at])));
    });
  }
  template <class _In, class _Out>
  __KL_CUB(InclusiveSum, _In __in, _Out __out, long __count) {
    return InclusiveScan(__room, __bytes, __in, __out, Sum(), __count, __stream);
  }
  template <class _In, class _Out>
  __KL_CUB(ExclusiveSum, _In __in, _Out __out, long __count) {
    return ExclusiveScan(__room, __bytes, __in, __out, Sum(), __Value<_In>(), __count, __stream);
  }
};

struct DeviceSelect {
  template <class _In, class _Flags, class _Out, class _Count>
  __KL_CUB(Flagged, _In __in, _Flags __flags, _Out __out, _Count __selected, long __count) {
    return __run(__room, __bytes, __stream, [=] {
      long __kept = 0;
      for (long __at = 0; __at < __count; ++__at) {
        if (__flags[__at]) __out[__kept++] = __in[__at];
      }
      *__selected = __kept;
    });
  }
};

}  // namespace cub
