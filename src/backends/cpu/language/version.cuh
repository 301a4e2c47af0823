// The version of CUDA that the cpu device stands in for.
#pragma once

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#ifndef __KL_HOST_PASS
// The oldest architecture that CUDA 13 supports, so that sources take the paths with the least inline PTX.
#define __CUDA_ARCH__ 750
#endif
