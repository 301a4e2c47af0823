// <cuda_fp16.h>
#pragma once

#define __KL_SHORT __half
#define __KL_PAIR __half2
#define __KL_RAW __half_raw
#define __KL_RAW_PAIR __half2_raw
#define __KL_FORMAT __kl_cpu::__Half
#define __KL_NAME(before, after) before##half##after
#define __KL_BOTH __half2half2
#include <__kl_short_float_pair.h>

typedef __half half;
typedef __half2 half2;
