#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "base/shared_library.hpp"
#include "base/text.hpp"

namespace kernlink::opencl {

/// The loader's functions.
struct Api {
  SharedLibrary library{{"libOpenCL.so.1"}};

  KERNLINK_IMPORT(clGetPlatformIDs);
  KERNLINK_IMPORT(clGetPlatformInfo);
  KERNLINK_IMPORT(clGetDeviceIDs);
  KERNLINK_IMPORT(clGetDeviceInfo);
  KERNLINK_IMPORT(clCreateContext);
  KERNLINK_IMPORT(clReleaseContext);
  KERNLINK_IMPORT(clCreateCommandQueue);
  KERNLINK_IMPORT(clFlush);
  KERNLINK_IMPORT(clFinish);
  KERNLINK_IMPORT(clEnqueueMarkerWithWaitList);
  KERNLINK_IMPORT(clEnqueueBarrierWithWaitList);
  KERNLINK_IMPORT(clGetEventProfilingInfo);
  KERNLINK_IMPORT(clGetEventInfo);
  KERNLINK_IMPORT(clWaitForEvents);
  KERNLINK_IMPORT(clReleaseEvent);
  KERNLINK_IMPORT(clCreateBuffer);
  KERNLINK_IMPORT(clCreateSubBuffer);
  KERNLINK_IMPORT(clGetMemObjectInfo);
  KERNLINK_IMPORT(clReleaseMemObject);
  KERNLINK_IMPORT(clEnqueueFillBuffer);
  KERNLINK_IMPORT(clEnqueueMapBuffer);
  KERNLINK_IMPORT(clEnqueueUnmapMemObject);
  KERNLINK_IMPORT(clReleaseCommandQueue);
  KERNLINK_IMPORT(clEnqueueWriteBuffer);
  KERNLINK_IMPORT(clEnqueueReadBuffer);
  KERNLINK_IMPORT(clGetSupportedImageFormats);
  KERNLINK_IMPORT(clCreateImage);
  KERNLINK_IMPORT(clCreateSampler);
  KERNLINK_IMPORT(clReleaseSampler);
  KERNLINK_IMPORT(clEnqueueCopyBufferToImage);
  KERNLINK_IMPORT(clEnqueueCopyImageToBuffer);
  KERNLINK_IMPORT(clCreateProgramWithSource);
  KERNLINK_IMPORT(clCreateProgramWithBinary);
  KERNLINK_IMPORT(clBuildProgram);
  KERNLINK_IMPORT(clGetProgramInfo);
  KERNLINK_IMPORT(clGetProgramBuildInfo);
  KERNLINK_IMPORT(clReleaseProgram);
  KERNLINK_IMPORT(clCreateKernel);
  KERNLINK_IMPORT(clGetKernelInfo);
  KERNLINK_IMPORT(clGetKernelArgInfo);
  KERNLINK_IMPORT(clGetKernelWorkGroupInfo);
  KERNLINK_IMPORT(clSetKernelArg);
  KERNLINK_IMPORT(clEnqueueNDRangeKernel);
  KERNLINK_IMPORT(clReleaseKernel);
};

/// Throws DeviceError where the loader is absent.
const Api& api();

/// "CL_OUT_OF_RESOURCES".
std::string error_name(cl_int code);
/// Throws DeviceError unless `code` is success.
void check(cl_int code, const char* action);

/// The answer of any `clGet...Info` function, given the arguments up to the property's name.
template <class T, class Function, class... Arguments>
T query(Function function, Arguments... arguments) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::size_t size = 0;
    check(function(arguments..., 0, nullptr, &size), "answer a query");
    std::string text(size, '\0');
    if (size > 0) check(function(arguments..., size, text.data(), nullptr), "answer a query");
    return std::string(trimmed(text));
  } else {
    T value{};
    const std::size_t size = std::span(&value, 1).size_bytes();
    check(function(arguments..., size, &value, nullptr), "answer a query");
    return value;
  }
}

struct Releaser {
  void operator()(cl_context context) const { api().clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { api().clReleaseCommandQueue(queue); }
  void operator()(cl_program program) const { api().clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { api().clReleaseKernel(kernel); }
  void operator()(cl_mem buffer) const { api().clReleaseMemObject(buffer); }
  void operator()(cl_event event) const { api().clReleaseEvent(event); }
};
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser>;

inline std::string platform_name(cl_device_id device) {
  const auto platform = query<cl_platform_id>(api().clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return query<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

inline constexpr std::string_view pocl_name = "Portable Computing Language";
inline bool is_pocl(cl_platform_id platform) {
  return query<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME) == pocl_name;
}
inline bool is_pocl(cl_device_id device) { return platform_name(device) == pocl_name; }
inline bool is_rusticl(cl_device_id device) { return platform_name(device) == "rusticl"; }

}  // namespace kernlink::opencl
