// The argument names a fault. The tests find each one's line by its comment.
// clang-format off
#include <string>

struct Holder {
  int* values;
};
__device__ int flags[4];

__global__ void overrun(int* values) { values[threadIdx.x] = 1; }                          // overrun
__global__ void indirect(Holder holder) { holder.values[threadIdx.x + 1] = 1; }            // indirect
__global__ void race() { flags[0] = threadIdx.x; }                                         // race
__global__ void unset(int* values) { flags[threadIdx.x] = values[threadIdx.x]; }           // unset
__global__ void asserts(int limit) { assert(threadIdx.x < limit); }                        // assert
__global__ void strided(int* values) { values[threadIdx.x * 8] = 1; }                      // strided

int main(int, char** arguments) {
  const std::string fault = arguments[1];
  int *values, host[300] = {};
  cudaMalloc(&values, 256 * sizeof(int));  // allocation
  if (fault == "stale") cudaFree(values);
  if (fault == "none" || fault == "stale") overrun<<<1, 256>>>(values);
  for (int turn = 0; fault == "overrun" && turn < 3; ++turn) overrun<<<1, 257>>>(values);
  if (fault == "indirect") indirect<<<1, 256>>>({values});
  if (fault == "race") race<<<1, 2>>>();
  if (fault == "unset") cudaMemset(values, 0, 12), unset<<<1, 4>>>(values);
  if (fault == "assert") asserts<<<1, 4>>>(3);
  if (fault == "strided") strided<<<1, 32>>>(values);
  if (fault == "copy") cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);  // copy
  if (fault == "blank") cudaMemcpy(host, values, 16, cudaMemcpyDeviceToHost);          // blank
  if (fault == "free") cudaFree(values + 1);                                           // free
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  if (fault != "leak") cudaFree(values);
}
