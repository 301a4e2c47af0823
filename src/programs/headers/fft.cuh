// <cufft.h>: plans of one to three axes, with batches and strides, on the cpu device's transforms.
#pragma once
#define _CUFFT_H_

#include <__kl_library.h>

extern "C++" {
#include <map>
#include <mutex>

// clang-format off
typedef enum cufftResult_t {
  CUFFT_SUCCESS, CUFFT_INVALID_PLAN, CUFFT_ALLOC_FAILED, CUFFT_INVALID_TYPE, CUFFT_INVALID_VALUE, CUFFT_INTERNAL_ERROR,
  CUFFT_EXEC_FAILED, CUFFT_SETUP_FAILED, CUFFT_INVALID_SIZE, CUFFT_UNALIGNED_DATA, CUFFT_INCOMPLETE_PARAMETER_LIST,
  CUFFT_INVALID_DEVICE, CUFFT_PARSE_ERROR, CUFFT_NO_WORKSPACE, CUFFT_NOT_IMPLEMENTED, CUFFT_LICENSE_ERROR,
  CUFFT_NOT_SUPPORTED, CUFFT_MISSING_DEPENDENCY, CUFFT_NVRTC_FAILURE, CUFFT_NVJITLINK_FAILURE, CUFFT_NVSHMEM_FAILURE
} cufftResult;
typedef enum cufftType_t {
  CUFFT_C2C = 0x29, CUFFT_R2C = 0x2a, CUFFT_C2R = 0x2c, CUFFT_Z2Z = 0x69, CUFFT_D2Z = 0x6a, CUFFT_Z2D = 0x6c
} cufftType;
// clang-format on
#define CUFFT_FORWARD -1
#define CUFFT_INVERSE 1
typedef int cufftHandle;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;

namespace __kl::fft {

/// Where one side's elements lie. With no `__room`, they have no gaps.
struct Layout {
  std::vector<long> __room;
  long __stride, __distance;
  /// A `Load` or a `Store`, or null, and what it is given.
  void *__callback, *__data;
};
template <class _Type>
using Load = _Type (*)(void* __all, size_t __place, void* __data, void* __shared);
template <class _Type>
using Store = void (*)(void* __all, size_t __place, _Type __value, void* __data, void* __shared);

struct Plan {
  cufftType __type;
  std::vector<long> __extents;
  long __batch;
  Layout __in, __out;
  cudaStream_t __stream;
};

inline std::mutex plans_mutex;
inline std::map<int, Plan> plans;
template <class _Work>
cufftResult with_plan(cufftHandle __handle, _Work __work) {
  const std::lock_guard<std::mutex> __lock(plans_mutex);
  return plans.count(__handle) > 0 ? __work(plans[__handle]) : CUFFT_INVALID_PLAN;
}

/// One side of a transform, whose elements are `_Type`s.
template <class _Type>
struct Side {
  Side(const Plan& __plan, const Layout& __given, bool __other_is_real, bool __is_in_place)
      : __extents(__plan.__extents), __layout(__given), __batch(__plan.__batch) {
    const long __half = __extents.back() / 2 + 1;
    if (__other_is_real) __extents.back() = __half;
    for (const long __extent : __extents) __count *= __extent;
    if (!__layout.__room.empty()) return;
    __layout = {__extents, 1, 1};
    // Real rows are padded to hold their transforms.
    if (__is_in_place && std::is_floating_point<_Type>::value) __layout.__room.back() = 2 * __half;
    for (const long __extent : __layout.__room) __layout.__distance *= __extent;
  }

  /// Calls `__visit(position with no gaps, position in the layout)` for each element.
  template <class _Visit>
  void walk(_Visit __visit) const {
    for (long __row = 0, __width = __extents.back(); __row * __width < __batch * __count; ++__row) {
      long __rest = __row, __start = 0, __step = __layout.__stride;
      for (size_t __axis = __extents.size() - 1; __axis > 0; --__axis) {
        __step *= __layout.__room[__axis];
        __start += __rest % __extents[__axis - 1] * __step;
        __rest /= __extents[__axis - 1];
      }
      __start += __rest * __layout.__distance;
      for (long __x = 0; __x < __width; ++__x)
        __visit(__row * __width + __x, __start + __x * __layout.__stride);
    }
  }

  std::vector<long> __extents;
  Layout __layout;
  long __batch, __count = 1;
};

template <class _In, class _Out>
cufftResult run(cufftHandle __handle, cufftType __type, _In* __in, _Out* __out, int __sign) {
  return with_plan(__handle, [&](const Plan& __plan) {
    if (__plan.__type != __type) return CUFFT_INVALID_TYPE;
    if (__in == nullptr || __out == nullptr || __sign * __sign != 1) return CUFFT_INVALID_VALUE;
    const auto __work = [=] {
      const bool __is_in_place = (void*)__in == (void*)__out;
      const Side<_In> __from(__plan, __plan.__in, std::is_floating_point<_Out>::value, __is_in_place);
      const Side<_Out> __to(__plan, __plan.__out, std::is_floating_point<_In>::value, __is_in_place);
      std::vector<_In> __given(__from.__count * __plan.__batch);
      std::vector<_Out> __made(__to.__count * __plan.__batch);
      __from.walk([&](long __dense, long __place) {
        const auto __load = (Load<_In>)__plan.__in.__callback;
        __given[__dense] = __load ? __load(__in, __place, __plan.__in.__data, nullptr) : __in[__place];
      });
      __kl_transform(__made.data(), __given.data(), __type, __sign, __plan.__extents.size(),
                     __plan.__extents.data(), __plan.__batch);
      __to.walk([&](long __dense, long __place) {
        const auto __store = (Store<_Out>)__plan.__out.__callback;
        __store ? __store(__out, __place, __made[__dense], __plan.__out.__data, nullptr)
                : void(__out[__place] = __made[__dense]);
      });
    };
    return enqueue(__plan.__stream, __out, __work) ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
  });
}

template <class _Int>
cufftResult make(cufftHandle __handle, int __rank, const _Int* __extents, const _Int* __in_room,
                 _Int __in_stride, _Int __in_distance, const _Int* __out_room, _Int __out_stride,
                 _Int __out_distance, cufftType __type, _Int __batch, size_t* __work_bytes) {
  if (__rank < 1 || __rank > 3 || __batch < 1) return CUFFT_INVALID_SIZE;
  for (int __axis = 0; __axis < __rank; ++__axis) {
    if (__extents[__axis] < 1) return CUFFT_INVALID_SIZE;
  }
  if (__work_bytes) *__work_bytes = 0;
  const auto __list = [&](const _Int* __first) {
    return std::vector<long>(__first, __first + (__first ? __rank : 0));
  };
  return with_plan(__handle, [&](Plan& __plan) {
    __plan = {__type,
              __list(__extents),
              __batch,
              {__list(__in_room), __in_stride, __in_distance},
              {__list(__out_room), __out_stride, __out_distance},
              __plan.__stream};
    return CUFFT_SUCCESS;
  });
}

}  // namespace __kl::fft

inline cufftResult cufftCreate(cufftHandle* __handle) {
  static int __last = 0;
  const std::lock_guard<std::mutex> __lock(__kl::fft::plans_mutex);
  __kl::fft::plans[*__handle = ++__last] = {};
  return CUFFT_SUCCESS;
}
inline cufftResult cufftDestroy(cufftHandle __handle) {
  return __kl::fft::with_plan(__handle,
                              [&](auto&) { return __kl::fft::plans.erase(__handle), CUFFT_SUCCESS; });
}
inline cufftResult cufftSetStream(cufftHandle __handle, cudaStream_t __stream) {
  return __kl::fft::with_plan(__handle,
                              [&](auto& __plan) { return __plan.__stream = __stream, CUFFT_SUCCESS; });
}

inline cufftResult cufftMakePlanMany(cufftHandle __handle, int __rank, const int* __extents,
                                     const int* __in_room, int __in_stride, int __in_distance,
                                     const int* __out_room, int __out_stride, int __out_distance,
                                     cufftType __type, int __batch, size_t* __work_bytes) {
  return __kl::fft::make(__handle, __rank, __extents, __in_room, __in_stride, __in_distance, __out_room,
                         __out_stride, __out_distance, __type, __batch, __work_bytes);
}
inline cufftResult cufftPlanMany(cufftHandle* __handle, int __rank, const int* __extents,
                                 const int* __in_room, int __in_stride, int __in_distance,
                                 const int* __out_room, int __out_stride, int __out_distance,
                                 cufftType __type, int __batch) {
  cufftCreate(__handle);
  return cufftMakePlanMany(*__handle, __rank, __extents, __in_room, __in_stride, __in_distance, __out_room,
                           __out_stride, __out_distance, __type, __batch, nullptr);
}

#define __KL_LIST(...) __VA_ARGS__
#define __KL_PLANS(rank, parameters, arguments, batch, ...)                                             \
  inline cufftResult cufftMakePlan##rank##d(cufftHandle __handle, __KL_LIST parameters,                 \
                                            size_t* __work_bytes) {                                     \
    const int __extents[] = {__VA_ARGS__};                                                              \
    return cufftMakePlanMany(__handle, rank, __extents, 0, 1, 0, 0, 1, 0, __type, batch, __work_bytes); \
  }                                                                                                     \
  inline cufftResult cufftPlan##rank##d(cufftHandle* __handle, __KL_LIST parameters) {                  \
    cufftCreate(__handle);                                                                              \
    return cufftMakePlan##rank##d(*__handle, __KL_LIST arguments, nullptr);                             \
  }
__KL_PLANS(1, (int __x, cufftType __type, int __batch), (__x, __type, __batch), __batch, __x)
__KL_PLANS(2, (int __x, int __y, cufftType __type), (__x, __y, __type), 1, __x, __y)
__KL_PLANS(3, (int __x, int __y, int __z, cufftType __type), (__x, __y, __z, __type), 1, __x, __y, __z)

#define __KL_TRANSFORM(type, In, Out, sign, ...)                                                  \
  inline cufftResult cufftExec##type(cufftHandle __handle, In* __in, Out* __out, ##__VA_ARGS__) { \
    return __kl::fft::run(__handle, CUFFT_##type, __in, __out, sign);                             \
  }
__KL_TRANSFORM(C2C, cufftComplex, cufftComplex, __sign, int __sign)
__KL_TRANSFORM(Z2Z, cufftDoubleComplex, cufftDoubleComplex, __sign, int __sign)
__KL_TRANSFORM(R2C, float, cufftComplex, -1)
__KL_TRANSFORM(D2Z, double, cufftDoubleComplex, -1)
__KL_TRANSFORM(C2R, cufftComplex, float, 1)
__KL_TRANSFORM(Z2D, cufftDoubleComplex, double, 1)
}
