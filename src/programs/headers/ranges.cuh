// <nvToolsExt.h>. As with NVIDIA's when no profiler is attached, ranges and marks are recorded nowhere.
#pragma once

static __inline__ int nvtxRangePushA(const char* __name) { return (void)__name, -2; }
static __inline__ int nvtxRangePop(void) { return -2; }
static __inline__ void nvtxMarkA(const char* __name) { (void)__name; }
#define nvtxRangePush nvtxRangePushA
#define nvtxMark nvtxMarkA
