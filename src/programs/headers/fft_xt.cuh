// <cufftXt.h>: plans by their types, and callbacks, on the one device.
#pragma once

#include <cufft.h>

extern "C++" {
// clang-format off
enum cufftXtCallbackType {
  CUFFT_CB_LD_COMPLEX, CUFFT_CB_LD_COMPLEX_DOUBLE, CUFFT_CB_LD_REAL, CUFFT_CB_LD_REAL_DOUBLE,
  CUFFT_CB_ST_COMPLEX, CUFFT_CB_ST_COMPLEX_DOUBLE, CUFFT_CB_ST_REAL, CUFFT_CB_ST_REAL_DOUBLE
};
// clang-format on
#define __KL_CALLBACKS(letter, T)                       \
  typedef __kl::fft::Load<T> cufftCallbackLoad##letter; \
  typedef __kl::fft::Store<T> cufftCallbackStore##letter;
__KL_CALLBACKS(C, cufftComplex)
__KL_CALLBACKS(Z, cufftDoubleComplex)
__KL_CALLBACKS(R, float)
__KL_CALLBACKS(D, double)

inline cufftResult cufftXtSetCallback(cufftHandle __handle, void** __functions, cufftXtCallbackType __type,
                                      void** __data) {
  return __kl::fft::with_plan(__handle, [&](__kl::fft::Plan& __plan) {
    __kl::fft::Layout& __side = __type < CUFFT_CB_ST_COMPLEX ? __plan.__in : __plan.__out;
    __side.__callback = *__functions, __side.__data = __data ? *__data : nullptr;
    return CUFFT_SUCCESS;
  });
}

inline cufftResult cufftXtMakePlanMany(cufftHandle __handle, int __rank, const long long* __extents,
                                       const long long* __in_room, long long __in_stride,
                                       long long __in_distance, cudaDataType __in_type,
                                       const long long* __out_room, long long __out_stride,
                                       long long __out_distance, cudaDataType __out_type, long long __batch,
                                       size_t* __work_bytes, cudaDataType __type) {
  const cudaDataType __reals = __type == CUDA_C_64F ? CUDA_R_64F : CUDA_R_32F;
  int __kind = 0;
  if (__in_type == __type && __out_type == __type) __kind = CUFFT_C2C;
  if (__in_type == __reals && __out_type == __type) __kind = CUFFT_R2C;
  if (__in_type == __type && __out_type == __reals) __kind = CUFFT_C2R;
  if (__kind == 0 || (__type != CUDA_C_32F && __type != CUDA_C_64F)) return CUFFT_NOT_SUPPORTED;
  return __kl::fft::make(__handle, __rank, __extents, __in_room, __in_stride, __in_distance, __out_room,
                         __out_stride, __out_distance,
                         cufftType(__type == CUDA_C_64F ? __kind | 0x40 : __kind), __batch, __work_bytes);
}

inline cufftResult cufftXtExec(cufftHandle __handle, void* __in, void* __out, int __sign) {
  cufftType __type = {};
  __kl::fft::with_plan(__handle,
                       [&](const __kl::fft::Plan& __plan) { return __type = __plan.__type, CUFFT_SUCCESS; });
  switch (__type) {
    case CUFFT_C2C: return cufftExecC2C(__handle, (cufftComplex*)__in, (cufftComplex*)__out, __sign);
    case CUFFT_R2C: return cufftExecR2C(__handle, (float*)__in, (cufftComplex*)__out);
    case CUFFT_C2R: return cufftExecC2R(__handle, (cufftComplex*)__in, (float*)__out);
    case CUFFT_Z2Z:
      return cufftExecZ2Z(__handle, (cufftDoubleComplex*)__in, (cufftDoubleComplex*)__out, __sign);
    case CUFFT_D2Z: return cufftExecD2Z(__handle, (double*)__in, (cufftDoubleComplex*)__out);
    case CUFFT_Z2D: return cufftExecZ2D(__handle, (cufftDoubleComplex*)__in, (double*)__out);
  }
  return CUFFT_INVALID_PLAN;
}
}
