// The runtime's calls, and the errors that they give.
#include <string.h>

#include "expect.h"

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void sample(float* out, cudaTextureObject_t array, cudaTextureObject_t rows,
                       cudaTextureObject_t line, cudaSurfaceObject_t surface) {
  out[0] = tex2D<float>(array, 1.0f, 0.5f);
  out[1] = tex2D<float>(rows, 9.0f, 1.5f);
  out[2] = tex1Dfetch<float>(line, 2);
  surf2Dwrite(-1.0f, surface, 2 * sizeof(float), 1);
}
__global__ void out_of_range(int* out, float large, float negative, int count) {
  out[0] = large, out[1] = (unsigned char)(negative + 303), out[2] = unsigned(negative), out[3] = 1 << count;
  out[4] = -8 >> count, out[5] = (short)(large / 1e5f), out[6] = large * large * large * large * 0;
}

void errors() {
  int *memory, host[4] = {};
  OK(cudaMalloc(&memory, sizeof host));
  GIVES(cudaErrorMemoryAllocation, cudaMalloc((void**)host, size_t(1) << 60));
  GIVES(cudaErrorMemoryAllocation, cudaPeekAtLastError());
  OK(cudaDeviceSynchronize());
  GIVES(cudaErrorMemoryAllocation, cudaGetLastError());
  OK(cudaGetLastError());
  GIVES(cudaErrorInvalidValue, cudaMemcpy(memory, host, 1 << 22, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(host, host + 2, 4, cudaMemcpyDeviceToDevice));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(host, memory, 4, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(memory, host, 4, cudaMemcpyKind(7)));
  GIVES(cudaErrorInvalidValue, cudaMemset(host, 0, 4));
  GIVES(cudaErrorInvalidValue, cudaFree(host));
  GIVES(cudaErrorInvalidValue, cudaFreeHost(memory));
  GIVES(cudaErrorInvalidDevice, cudaSetDevice(99));
  // This is the documented code. CUDA 13.0 itself gives cudaErrorInvalidValue for these two.
  add<<<1, 1025>>>(memory, 1);
  GIVES(cudaErrorInvalidConfiguration, cudaGetLastError());
  add<<<0, 1>>>(memory, 1);
  GIVES(cudaErrorInvalidConfiguration, cudaGetLastError());
  bounded<<<1, 65>>>();
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  bounded<<<1, 1, 49 << 10>>>();
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  OK(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 49 << 10));
  bounded<<<1, 1, 49 << 10>>>();
  OK(cudaGetLastError());
  OK(cudaFree(memory));
  GIVES(cudaErrorInvalidValue, cudaFree(memory));
  OK(cudaFree(nullptr));
  EXPECT(strcmp(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidValue") == 0 &&
         cudaErrorNotReady == 600);

  cudaFuncAttributes attributes;
  int grid = 0, block = 0;
  OK(cudaFuncGetAttributes(&attributes, bounded));
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
  EXPECT(attributes.maxThreadsPerBlock == 64 && block == 64 && grid > 0);
}

void boxes() {
  char host[2][3][4], back[2][2][2];
  for (int at = 0; at < 24; ++at) (&host[0][0][0])[at] = at;
  cudaPitchedPtr box;
  OK(cudaMalloc3D(&box, make_cudaExtent(4, 3, 2)));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(host, 4, 4, 3), copy.dstPtr = box;
  copy.extent = make_cudaExtent(4, 3, 2), copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  OK(cudaMemset2D(box.ptr, box.pitch, 99, 2, 2));
  copy.srcPtr = box, copy.srcPos = make_cudaPos(1, 1, 0), copy.dstPtr = make_cudaPitchedPtr(back, 2, 2, 2);
  copy.extent = make_cudaExtent(2, 2, 2), copy.kind = cudaMemcpyDefault;
  OK(cudaMemcpy3D(&copy));
  EXPECT(memcmp(back, "\x63\x06\x09\x0a\x11\x12\x15\x16", 8) == 0 && box.pitch % 512 == 0);
  GIVES(cudaErrorInvalidPitchValue, cudaMemcpy2D(back, 1, box.ptr, box.pitch, 2, 2, cudaMemcpyDeviceToHost));
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, box.ptr));
  EXPECT(attributes.type == cudaMemoryTypeDevice && attributes.hostPointer == nullptr);
  OK(cudaFree(box.ptr));
}

void streams_and_graphs() {
  int* values;
  OK(cudaMallocHost(&values, 4 * sizeof(int)));
  memset(values, 0, 4 * sizeof(int));
  cudaStream_t stream, side;
  cudaEvent_t start, end, untimed;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&end));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  float milliseconds = -1;
  GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, end));

  cudaGraph_t graph;
  cudaGraphExec_t ready;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<1, 4, 0, stream>>>(values, 1);
  OK(cudaEventRecord(untimed, stream));
  OK(cudaStreamWaitEvent(side, untimed));
  OK(cudaLaunchHostFunc(side, [](void* data) { *static_cast<int*>(data) *= 10; }, values));
  OK(cudaEventRecord(untimed, side));
  OK(cudaStreamWaitEvent(stream, untimed));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&ready, graph));
  OK(cudaGraphDestroy(graph));
  EXPECT(values[0] == 0);
  OK(cudaEventRecord(start, stream));
  for (int turn = 0; turn < 2; ++turn) OK(cudaGraphLaunch(ready, stream));
  OK(cudaEventRecord(end, stream));
  OK(cudaEventSynchronize(end));
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(values[0] == 110 && values[3] == 2 && milliseconds > 0);
  OK(cudaFreeHost(values));
}

void textures() {
  const float texels[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  float *rows, *out, back[2][3];
  size_t pitch;
  OK(cudaMallocArray(&array, &format, 3, 2, cudaArraySurfaceLoadStore));
  OK(cudaMallocPitch(&rows, &pitch, 12, 2));
  OK(cudaMallocManaged(&out, 12));
  OK(cudaMemcpy2DToArray(array, 0, 0, texels, 12, 12, 2, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2D(rows, pitch, texels, 12, 12, 2, cudaMemcpyHostToDevice));

  cudaResourceDesc resources[3] = {
      {cudaResourceTypeArray}, {cudaResourceTypePitch2D}, {cudaResourceTypeLinear}};
  resources[0].res.array.array = array;
  resources[1].res.pitch2D = {rows, format, 3, 2, pitch};
  resources[2].res.linear = {rows, format, 12};
  cudaTextureObject_t objects[3];
  cudaSurfaceObject_t surface;
  for (int index = 0; index < 3; ++index) {
    cudaTextureDesc sampling = {};
    sampling.filterMode = index == 0 ? cudaFilterModeLinear : cudaFilterModePoint;
    OK(cudaCreateTextureObject(&objects[index], &resources[index], &sampling, nullptr));
  }
  OK(cudaCreateSurfaceObject(&surface, &resources[0]));
  sample<<<1, 1>>>(out, objects[0], objects[1], objects[2], surface);
  OK(cudaMemcpy2DFromArray(back, 12, array, 0, 0, 12, 2, cudaMemcpyDeviceToHost));
  EXPECT(out[0] == 1.5f && out[1] == 6 && out[2] == 3 && back[1][2] == -1 && back[1][1] == 5);
}

// Only with LLVM does the cpu device do these as a GPU does.
void values_out_of_range() {
  int* out;
  OK(cudaMallocManaged(&out, 32));
  out_of_range<<<1, 1>>>(out, 1e10f, -3, 40);
  OK(cudaDeviceSynchronize());
  const int expected[] = {2147483647, 44, 0, 0, -1, -31072, 0};
  for (int index = 0; index < 7; ++index) {
    if (out[index] != expected[index]) ++failures, printf("value %d is %d\n", index, out[index]);
  }
}

void sticky_errors() {
  cudaGetLastError();
  add<<<1, 1>>>(nullptr, 1);
  OK(cudaGetLastError());
  GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  GIVES(cudaErrorIllegalAddress, cudaGetLastError());
  void* memory;
  GIVES(cudaErrorIllegalAddress, cudaMalloc(&memory, 4));
  GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
}

int main(int count, char**) {
  errors();
  boxes();
  streams_and_graphs();
  textures();
  if (count > 1) values_out_of_range();
  sticky_errors();
  return verdict();
}
