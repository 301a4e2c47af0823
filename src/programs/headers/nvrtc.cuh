// <nvrtc.h>. Its PTX and its cubins are both modules of `kernlink cc`'s, which only `cuModuleLoadData` reads.
#pragma once
#define __NVRTC_H__

#include <cuda.h>

#define nvrtcGetCUBIN nvrtcGetPTX
#define nvrtcGetCUBINSize nvrtcGetPTXSize

static __inline__ nvrtcResult nvrtcVersion(int* __major, int* __minor) {
  if (!__major || !__minor) return NVRTC_ERROR_INVALID_INPUT;
  *__major = CUDA_VERSION / 1000;
  *__minor = CUDA_VERSION % 1000 / 10;
  return NVRTC_SUCCESS;
}

static __inline__ const char* nvrtcGetErrorString(nvrtcResult __result) {
#define __KL_NVRTC_NAME(name) \
  if (__result == NVRTC_##name) return "NVRTC_" #name;
  __KL_NVRTC_NAME(SUCCESS)
  __KL_NVRTC_NAME(ERROR_INVALID_INPUT)
  __KL_NVRTC_NAME(ERROR_INVALID_PROGRAM)
  __KL_NVRTC_NAME(ERROR_INVALID_OPTION)
  __KL_NVRTC_NAME(ERROR_COMPILATION)
  __KL_NVRTC_NAME(ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION)
  __KL_NVRTC_NAME(ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION)
  __KL_NVRTC_NAME(ERROR_NAME_EXPRESSION_NOT_VALID)
  return "NVRTC_ERROR_INTERNAL_ERROR";
}
