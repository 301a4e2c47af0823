#include <cuda_runtime.h>

int doubled_by_copies(int value) {
  int *there = nullptr, back = 0;
  cudaMalloc(&there, sizeof value);
  cudaMemcpy(there, &value, sizeof value, cudaMemcpyHostToDevice);
  cudaMemcpy(&back, there, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(there);
  return value + back;
}
