// The common parts of CUB that kernels call. An algorithm's name only tunes for a GPU, and is ignored.
#pragma once

#include <functional>
#include <limits>

namespace cub {

// clang-format off
enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockLoadAlgorithm { BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE,
                          BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED };
enum BlockStoreAlgorithm { BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE,
                           BLOCK_STORE_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED };
// clang-format on

template <class _Key, class _Value>
struct KeyValuePair {
  _Key key;
  _Value value;
};

#define __KL_OPERATOR(name, result)                \
  struct name {                                    \
    template <class _Type>                         \
    _Type operator()(_Type __a, _Type __b) const { \
      return result;                               \
    }                                              \
  };
__KL_OPERATOR(Sum, __a + __b)
__KL_OPERATOR(Max, __a < __b ? __b : __a)
__KL_OPERATOR(Min, __b < __a ? __b : __a)
__KL_OPERATOR(ArgMax, __a.value < __b.value || (__a.value == __b.value && __b.key < __a.key) ? __b : __a)
__KL_OPERATOR(ArgMin, __b.value < __a.value || (__a.value == __b.value && __b.key < __a.key) ? __b : __a)

inline int __rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

/// What `__count` neighbouring threads share: a block's, or with `__is_warp` some of a warp's.
template <class _Type, int __count, bool __is_warp>
class __Team {
 public:
  /// It has no constructor, as shared memory must not.
  struct TempStorage {
    alignas(_Type) char __bytes[(__count + 1) * sizeof(_Type)];
  };

  __Team(TempStorage& __room) : __values(reinterpret_cast<_Type*>(__room.__bytes)) {}
  __Team() : __Team(__own_room()[__is_warp ? __rank() / __count : 0]) {}

  /// The result is for the first thread.
  template <class _Combine>
  _Type Reduce(_Type __value, _Combine __combine, int __valid = __count) {
    __values[__place()] = __value;
    __wait();
    // Pairs keep the rounding of a long sum small.
    for (int __step = 1; __place() == 0 && __step < __count; __step *= 2) {
      for (int __at = 0; __at + __step < min(__valid, __count); __at += 2 * __step)
        __values[__at] = __combine(__values[__at], __values[__at + __step]);
    }
    if (__place() == 0) __value = __values[0];
    __wait();
    return __value;
  }
  template <int __items, class _Combine>
  _Type Reduce(_Type (&__given)[__items], _Combine __combine) {
    return Reduce(__total(__given, __combine), __combine);
  }
  _Type Sum(_Type __value, int __valid = __count) { return Reduce(__value, cub::Sum(), __valid); }
  template <int __items>
  _Type Sum(_Type (&__given)[__items]) {
    return Reduce(__given, cub::Sum());
  }

  // `_Items` is one value, or an array of them. `__all` may receive the total of the whole team.
  template <class _Items, class _Combine, class... _Total>
  void InclusiveScan(const _Items& __in, _Items& __out, _Combine __combine, _Total&... __all) {
    __scan(__in, __out, nullptr, __combine, __all...);
  }
  template <class _Items, class _Combine, class... _Total>
  void ExclusiveScan(const _Items& __in, _Items& __out, _Type __start, _Combine __combine, _Total&... __all) {
    __scan(__in, __out, &__start, __combine, __all...);
  }
  template <class _Items, class... _Total>
  void InclusiveSum(const _Items& __in, _Items& __out, _Total&... __all) {
    InclusiveScan(__in, __out, cub::Sum(), __all...);
  }
  template <class _Items, class... _Total>
  void ExclusiveSum(const _Items& __in, _Items& __out, _Total&... __all) {
    ExclusiveScan(__in, __out, _Type(), cub::Sum(), __all...);
  }

 private:
  static TempStorage* __own_room() {
    __shared__ TempStorage __rooms[__is_warp ? 1024 / __count : 1];
    return __rooms;
  }
  static int __place() { return __rank() % __count; }
  static void __wait() {
    if constexpr (__is_warp) {
      __syncwarp(~0u >> (32 - __count) << (__rank() % 32 - __place()));
    } else {
      __syncthreads();
    }
  }
  template <class _Items, class _Combine>
  static _Type __total(const _Items& __given, _Combine __combine) {
    const _Type* __items = reinterpret_cast<const _Type*>(&__given);
    _Type __sum = __items[0];
    for (size_t __at = 1; __at < sizeof __given / sizeof(_Type); ++__at)
      __sum = __combine(__sum, __items[__at]);
    return __sum;
  }

  /// With a `__start`, it is exclusive.
  template <class _Items, class _Combine, class... _Total>
  void __scan(const _Items& __in, _Items& __out, const _Type* __start, _Combine __combine, _Total&... __all) {
    __values[__place()] = __total(__in, __combine);
    __wait();
    for (int __at = 1; __place() == 0 && __at < __count; ++__at)
      __values[__at] = __combine(__values[__at - 1], __values[__at]);
    __wait();
    ((__all = __values[__count - 1]), ...);
    bool __has_sum = __start != nullptr || __place() > 0;
    _Type __sum = __start != nullptr ? *__start : __values[max(__place() - 1, 0)];
    if (__start != nullptr && __place() > 0) __sum = __combine(__sum, __values[__place() - 1]);
    for (size_t __at = 0; __at < sizeof __in / sizeof(_Type); ++__at, __has_sum = true) {
      const _Type __item = reinterpret_cast<const _Type*>(&__in)[__at],
                  __next = __has_sum ? __combine(__sum, __item) : __item;
      reinterpret_cast<_Type*>(&__out)[__at] = __start != nullptr ? __sum : __next;
      __sum = __next;
    }
    __wait();
  }

  _Type* __values;
};

template <class _Type, int __x, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int __y = 1, int __z = 1>
using BlockReduce = __Team<_Type, __x * __y * __z, false>;
template <class _Type, int __x, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int __y = 1, int __z = 1>
using BlockScan = __Team<_Type, __x * __y * __z, false>;
template <class _Type, int __lanes = 32>
using WarpReduce = __Team<_Type, __lanes, true>;
template <class _Type, int __lanes = 32>
using WarpScan = __Team<_Type, __lanes, true>;

/// Each thread has neighbouring items, or with `__is_striped` those that lie a block apart.
template <class _Type, int __count, int __items, bool __is_striped>
struct __Mover {
  struct TempStorage {};
  __Mover() = default;
  __Mover(TempStorage&) {}

  template <class _Iterator>
  void Load(_Iterator __from, _Type (&__own)[__items], int __valid = __count * __items) {
    for (int __item = 0; __item < __items; ++__item) {
      if (__place(__item) < __valid) __own[__item] = __from[__place(__item)];
    }
  }
  template <class _Iterator, class _Other>
  void Load(_Iterator __from, _Type (&__own)[__items], int __valid, _Other __otherwise) {
    for (_Type& __each : __own) __each = __otherwise;
    Load(__from, __own, __valid);
  }
  template <class _Iterator>
  void Store(_Iterator __to, _Type (&__own)[__items], int __valid = __count * __items) {
    for (int __item = 0; __item < __items; ++__item) {
      if (__place(__item) < __valid) __to[__place(__item)] = __own[__item];
    }
  }

  static int __place(int __item) {
    return __is_striped ? __item * __count + __rank() : __rank() * __items + __item;
  }
};

template <class _Type, int __x, int __items, BlockLoadAlgorithm __how = BLOCK_LOAD_DIRECT, int __y = 1,
          int __z = 1>
using BlockLoad = __Mover<_Type, __x * __y * __z, __items, __how == BLOCK_LOAD_STRIPED>;
template <class _Type, int __x, int __items, BlockStoreAlgorithm __how = BLOCK_STORE_DIRECT, int __y = 1,
          int __z = 1>
using BlockStore = __Mover<_Type, __x * __y * __z, __items, __how == BLOCK_STORE_STRIPED>;

}  // namespace cub
