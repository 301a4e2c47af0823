// <cuda_runtime.h> and its relatives, with the C headers that they bring.
#pragma once

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#ifndef __CUDACC_RTC__
// What structs that host and device share may hold. NVRTC has these built in.
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct cudaArray* cudaArray_t;
typedef struct cudaMipmappedArray* cudaMipmappedArray_t;
typedef enum cudaError { cudaSuccess } cudaError_t;
struct cudaExtent {
  size_t width, height, depth;
};
struct cudaPos {
  size_t x, y, z;
};
struct cudaPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};
#endif

typedef unsigned long long CUtexObject, CUsurfObject, CUdeviceptr;

#ifndef CUDART_VERSION
#define CUDART_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#endif
#define CUDA_VERSION CUDART_VERSION
