// <cublasXt.h>: its products, on the one device.
#pragma once

#include <cublas_v2.h>

extern "C++" {
typedef cublasHandle_t cublasXtHandle_t;
#define cublasXtCreate cublasCreate
#define cublasXtDestroy cublasDestroy
#define cublasXtSgemm cublasSgemm
#define cublasXtDgemm cublasDgemm
#define cublasXtCgemm cublasCgemm
#define cublasXtZgemm cublasZgemm

inline cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t, int __count, const int* __devices) {
  return __count == 1 && __devices[0] == 0 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
inline cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t, int __side) {
  return __side > 0 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
}
