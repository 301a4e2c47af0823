// <cuda_bf16.h>
#pragma once

#include <cuda_fp16.h>

#define __KL_SHORT __nv_bfloat16
#define __KL_PAIR __nv_bfloat162
#define __KL_RAW __nv_bfloat16_raw
#define __KL_RAW_PAIR __nv_bfloat162_raw
#define __KL_FORMAT __kl_cpu::__Bfloat16
#define __KL_NAME(before, after) before##bfloat16##after
#define __KL_BOTH __bfloat162bfloat162
#include <__kl_short_float_pair.h>

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
