// What comes before every `.cu` file, as it is preprocessed.
#pragma once

#include <__kl_version.h>
#define __NVCC__ 1
#define __CUDACC_EXTENDED_LAMBDA__ 1

// These stay as they are, to be rewritten or else left to the prelude's macros.
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __forceinline__ __forceinline__

// nvcc gives every file these.
#include <assert.h>
#include <ctype.h>
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <new>
// After those.
#include <__kl_prelude.h>
#include <__kl_references.h>
