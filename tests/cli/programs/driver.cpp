// The driver API and NVRTC. The argument is the file that module.cu was compiled to.
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvrtc.h>
#include <string.h>

#include <string>

#include "expect.h"

#define DONE(...) EXPECT((__VA_ARGS__) == 0)

template <class T>
T value_at(CUdeviceptr address) {
  T value{};
  DONE(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

void modules(const char* path, CUdeviceptr values) {
  CUmodule first, second;
  CUfunction add, other;
  CUdeviceptr step;
  size_t bytes = 0;
  EXPECT(cuModuleLoad(&first, "absent.ptx") == CUDA_ERROR_FILE_NOT_FOUND);
  DONE(cuModuleLoad(&first, path));
  DONE(cuModuleLoad(&second, path));
  EXPECT(cuModuleGetFunction(&add, first, "sample") == CUDA_ERROR_NOT_FOUND);
  EXPECT(cuModuleGetFunction(&add, first, "step") == CUDA_ERROR_NOT_FOUND);
  DONE(cuModuleGetFunction(&add, first, "add"));
  DONE(cuModuleGetFunction(&other, second, "add"));
  DONE(cuModuleGetGlobal(&step, &bytes, second, "step"));
  DONE(cuMemsetD32(step, 1000, bytes / 4));

  struct {
    char unused;
    CUdeviceptr values;
    short count;
    double more;
  } given{0, values, 3, 10};
  void* arguments[] = {&given.unused, &given.values, &given.count, &given.more};
  bytes = sizeof given;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &given, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  DONE(cuMemsetD32(values, 5, 4));
  DONE(cuLaunchKernel(add, 1, 1, 1, 4, 1, 1, 0, 0, arguments, nullptr));
  DONE(cuLaunchKernel(other, 1, 1, 1, 2, 1, 1, 0, 0, nullptr, extra));
  EXPECT(cuLaunchKernel(add, 1, 1, 1, 2000, 1, 1, 0, 0, arguments, nullptr) == CUDA_ERROR_INVALID_VALUE);
  EXPECT(value_at<int>(values + 4) == 1027 && value_at<int>(values + 8) == 17 &&
         value_at<int>(values + 12) == 5);
  DONE(cuModuleUnload(second));

  const unsigned char texels[] = {0, 51, 102, 153};
  const CUDA_ARRAY_DESCRIPTOR shape{2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUDA_MEMCPY2D copy{};
  DONE(cuArrayCreate(&copy.dstArray, &shape));
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.srcHost = texels;
  copy.srcPitch = copy.WidthInBytes = copy.Height = 2;
  DONE(cuMemcpy2D(&copy));
  CUDA_RESOURCE_DESC resource{};
  const CUDA_TEXTURE_DESC sampling{};
  resource.res.array.hArray = copy.dstArray;
  CUtexObject texture;
  DONE(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  void* sampled[] = {&values, &texture};
  DONE(cuModuleGetFunction(&other, first, "_Z6samplePfy"));
  DONE(cuLaunchKernel(other, 1, 1, 1, 1, 1, 1, 0, 0, sampled, nullptr));
  EXPECT(value_at<float>(values) == 0.2f);
  DONE(cuTexObjectDestroy(texture));
}

std::string log_of(nvrtcProgram program) {
  size_t bytes = 0;
  DONE(nvrtcGetProgramLogSize(program, &bytes));
  std::string log(bytes, 0);
  DONE(nvrtcGetProgramLog(program, log.data()));
  return log;
}

void compiling(CUdeviceptr values) {
  const char *header = "template <class T> __device__ T twice(T x) { return 2 * x; }",
             *name = "parts/twice.h";
  const char* source =
      "#include \"parts/twice.h\"\ntemplate <class T> __global__ void k(T* a) { *a = twice(T(START)); }";
  const char *options[] = {"-DSTART=21", "--gpu-architecture=compute_75", "--frobnicate"}, *lowered = nullptr;
  nvrtcProgram program;
  DONE(nvrtcCreateProgram(&program, source, "k.cu", 1, &header, &name));
  DONE(nvrtcAddNameExpression(program, "k<double>"));
  EXPECT(nvrtcCompileProgram(program, 3, options) == NVRTC_ERROR_INVALID_OPTION);
  DONE(nvrtcCompileProgram(program, 2, options));
  DONE(nvrtcGetLoweredName(program, "k<double>", &lowered));
  size_t bytes = 0;
  DONE(nvrtcGetPTXSize(program, &bytes));
  std::string image(bytes, 0);
  DONE(nvrtcGetPTX(program, image.data()));
  EXPECT(strlen(image.c_str()) == bytes - 1);
  CUmodule module;
  CUfunction kernel;
  void* arguments[] = {&values};
  DONE(cuModuleLoadData(&module, image.c_str()));
  DONE(cuModuleGetFunction(&kernel, module, lowered));
  DONE(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
  EXPECT(value_at<double>(values) == 42);
  DONE(nvrtcDestroyProgram(&program));

  DONE(nvrtcCreateProgram(&program, "\n__global__ void k() { absent(); }", "bad.cu", 0, nullptr, nullptr));
  EXPECT(nvrtcCompileProgram(program, 0, nullptr) == NVRTC_ERROR_COMPILATION);
  EXPECT(log_of(program).find("absent") != std::string::npos &&
         log_of(program).find("bad.cu") != std::string::npos);
  DONE(nvrtcDestroyProgram(&program));
}

// One piece of memory, mapped twice in a row.
void mapping() {
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED, kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t bytes = 0;
  CUdeviceptr start;
  CUmemGenericAllocationHandle memory;
  DONE(cuMemGetAllocationGranularity(&bytes, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  EXPECT(cuMemCreate(&memory, bytes + 1, &kind, 0) == CUDA_ERROR_INVALID_VALUE);
  DONE(cuMemCreate(&memory, bytes, &kind, 0));
  DONE(cuMemAddressReserve(&start, 2 * bytes, 0, 0, 0));
  for (const size_t offset : {size_t(0), bytes}) DONE(cuMemMap(start + offset, bytes, 0, memory, 0));
  DONE(cuMemRelease(memory));
  DONE(cuMemSetAccess(start, 2 * bytes, &access, 1));
  DONE(cuMemsetD16(start + bytes - 2, 0x1234, 2));
  EXPECT(value_at<short>(start) == 0x1234 && value_at<short>(start + 2 * bytes - 2) == 0x1234);
  DONE(cuMemUnmap(start, 2 * bytes));
  DONE(cuMemAddressFree(start, 2 * bytes));
}

int main(int, char** arguments) {
  CUdevice device;
  CUcontext context, current;
  CUdeviceptr values;
  const char* name = nullptr;
  DONE(cuInit(0));
  EXPECT(cuDeviceGet(&device, 99) == CUDA_ERROR_INVALID_DEVICE);
  DONE(cuDeviceGet(&device, 0));
  DONE(cuCtxCreate(&context, nullptr, 0, device));
  DONE(cuCtxPopCurrent(&current));
  EXPECT(current == context && cuCtxPopCurrent(&current) == CUDA_ERROR_INVALID_CONTEXT);
  DONE(cuCtxPushCurrent(context));
  DONE(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &name));
  EXPECT(strcmp(name, "CUDA_ERROR_NOT_FOUND") == 0);
  DONE(cuMemAlloc(&values, 16));
  // The driver's error does not take the place of the runtime's.
  cudaSetDevice(99);
  EXPECT(cuMemFree(values + 1) == CUDA_ERROR_INVALID_VALUE && cudaGetLastError() == cudaErrorInvalidDevice);
  modules(arguments[1], values);
  compiling(values);
  mapping();
  // This frees the rest.
  DONE(cuCtxDestroy(context));
  return verdict();
}
