// The peer of a first start: a C++ program that compiles one kernel at run time, and prints its result.
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <stdexcept>
#include <string>

namespace {

template <class Status>
void check(Status status) {
  if (status != 0) throw std::runtime_error("CUDA error " + std::to_string(status));
}

std::string compiled_for(CUdevice device) {
  int major = 0, minor = 0;
  check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  check(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  const std::string architecture = "-arch=sm_" + std::to_string(10 * major + minor);
  const char* options[] = {architecture.c_str()};
  const char* source = R"(extern "C" __global__ void add_two(float* a) { a[threadIdx.x] += 2; })";

  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source, "add_two.cu", 0, nullptr, nullptr));
  check(nvrtcCompileProgram(program, 1, options));
  std::size_t size = 0;
  check(nvrtcGetCUBINSize(program, &size));
  std::string cubin(size, '\0');
  check(nvrtcGetCUBIN(program, cubin.data()));
  return cubin;
}

}  // namespace

int main() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));

  CUmodule module = nullptr;
  CUfunction add_two = nullptr;
  check(cuModuleLoadData(&module, compiled_for(device).data()));
  check(cuModuleGetFunction(&add_two, module, "add_two"));

  float values[] = {1, 2, 3};
  CUdeviceptr a = 0;
  void* arguments[] = {&a};
  check(cuMemAlloc(&a, sizeof values));
  check(cuMemcpyHtoD(a, values, sizeof values));
  check(cuLaunchKernel(add_two, 1, 1, 1, 3, 1, 1, 0, nullptr, arguments, nullptr));
  check(cuMemcpyDtoH(values, a, sizeof values));
  std::printf("%g\n", values[2]);
  std::fflush(stdout);
}
