#pragma once

#include <cuda.h>

#include <string>

#include "base/shared_library.hpp"

namespace kernlink::cuda {

/// The driver's functions.
struct Driver {
  SharedLibrary library{{"libcuda.so.1"}};

  KERNLINK_IMPORT(cuInit);
  KERNLINK_IMPORT(cuDriverGetVersion);
  KERNLINK_IMPORT(cuGetErrorName);
  KERNLINK_IMPORT(cuGetErrorString);
  KERNLINK_IMPORT(cuDeviceGetCount);
  KERNLINK_IMPORT(cuDeviceGet);
  KERNLINK_IMPORT(cuDeviceGetName);
  KERNLINK_IMPORT(cuDeviceGetAttribute);
  KERNLINK_IMPORT(cuDeviceTotalMem);
  KERNLINK_IMPORT(cuDevicePrimaryCtxRetain);
  KERNLINK_IMPORT(cuCtxGetCurrent);
  KERNLINK_IMPORT(cuCtxSetCurrent);
  KERNLINK_IMPORT(cuCtxSynchronize);
  KERNLINK_IMPORT(cuStreamCreate);
  KERNLINK_IMPORT(cuStreamQuery);
  KERNLINK_IMPORT(cuStreamWaitEvent);
  KERNLINK_IMPORT(cuStreamSynchronize);
  KERNLINK_IMPORT(cuEventCreate);
  KERNLINK_IMPORT(cuEventDestroy);
  KERNLINK_IMPORT(cuEventQuery);
  KERNLINK_IMPORT(cuEventRecord);
  KERNLINK_IMPORT(cuEventSynchronize);
  // The header's name for this is that of a later version, which older drivers lack.
  KERNLINK_IMPORT_EARLIER(cuEventElapsedTime);
  KERNLINK_IMPORT(cuPointerGetAttribute);
  KERNLINK_IMPORT(cuMemAlloc);
  KERNLINK_IMPORT(cuMemFree);
  KERNLINK_IMPORT(cuMemHostAlloc);
  KERNLINK_IMPORT(cuMemcpyHtoDAsync);
  KERNLINK_IMPORT(cuMemcpyDtoHAsync);
  KERNLINK_IMPORT(cuMemHostRegister);
  KERNLINK_IMPORT(cuMemHostUnregister);
  KERNLINK_IMPORT(cuDeviceCanAccessPeer);
  KERNLINK_IMPORT(cuCtxEnablePeerAccess);
  KERNLINK_IMPORT(cuMemcpyPeerAsync);
  KERNLINK_IMPORT(cuMemFreeHost);
  KERNLINK_IMPORT(cuMemcpy3DAsync);
  KERNLINK_IMPORT(cuArray3DCreate);
  KERNLINK_IMPORT(cuArrayDestroy);
  KERNLINK_IMPORT(cuTexObjectCreate);
  KERNLINK_IMPORT(cuTexObjectDestroy);
  KERNLINK_IMPORT(cuSurfObjectCreate);
  KERNLINK_IMPORT(cuSurfObjectDestroy);
  KERNLINK_IMPORT(cuDeviceGetTexture1DLinearMaxWidth);
  KERNLINK_IMPORT(cuModuleLoadData);
  KERNLINK_IMPORT(cuModuleUnload);
  KERNLINK_IMPORT(cuModuleGetFunction);
  KERNLINK_IMPORT(cuModuleGetGlobal);
  KERNLINK_IMPORT(cuFuncGetAttribute);
  KERNLINK_IMPORT(cuFuncSetAttribute);
  KERNLINK_IMPORT(cuLaunchKernel);
  KERNLINK_IMPORT(cuLaunchCooperativeKernel);
  KERNLINK_IMPORT(cuGraphCreate);
  KERNLINK_IMPORT(cuGraphDestroy);
  KERNLINK_IMPORT(cuGraphExecDestroy);
  KERNLINK_IMPORT(cuGraphLaunch);
  // CUDA 11's versions, which read only the start of the header's struct.
  KERNLINK_IMPORT_EARLIER(cuGraphAddKernelNode);
  KERNLINK_IMPORT_EARLIER(cuGraphExecKernelNodeSetParams);
  using Instantiate = CUresult (*)(CUgraphExec*, CUgraph, CUgraphNode* failed, char* log,
                                   std::size_t log_bytes);
  Instantiate cuGraphInstantiate_v2 = reinterpret_cast<Instantiate>(library.symbol("cuGraphInstantiate_v2"));

  /// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)".
  std::string describe(CUresult result) const {
    const char* name = nullptr;
    const char* text = nullptr;
    cuGetErrorName(result, &name);
    cuGetErrorString(result, &text);
    if (name == nullptr || text == nullptr) return "CUDA error " + std::to_string(result);
    return std::string(text) + " (" + name + ")";
  }
};

}  // namespace kernlink::cuda
