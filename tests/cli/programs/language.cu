// The ways in which a program declares and launches kernels, and shares variables with them.
// clang-format off
#include <cooperative_groups.h>

#include <algorithm>
#include <vector>

#include "expect.h"
using namespace std;

__managed__ int seen[8];
__device__ int counter = 5, *nowhere;
__constant__ float weights[] = {1, 2, 4};
static __device__ const int primes[] = {2, 3, 5};
namespace outer {
namespace {
__device__ struct Pair {
  int first, second;
} pair;
}
extern "C" __global__ void swap_pair() { pair = {pair.second, pair.first}; }
}  // namespace outer

// These are in other.cu and plain.cpp.
extern __device__ int elsewhere;
__device__ int lane_plus(int value);
int doubled_by_copies(int value);

static vector<int> made_on_the_host(3, 7);

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return 2;
#endif
}

__global__ void count() { atomicAdd(&counter, primes[1]); }
static __global__ void read(int (*out)[8], const float, int scale = 10) { (*out)[0] = counter * scale + weights[2] + side(); }
__global__ void overloaded(int value) { seen[0] = value; }
__global__ void overloaded(float value) { seen[1] = value; }
template <class T, int N>
__global__ __launch_bounds__(N * 16) void filled(T value) {
  seen[threadIdx.x] = value * N;
}
template <>
__global__ void filled<char, 1>(char) {
  seen[0] = -1;
}
template <class Work, class... Values>
__global__ void apply(Work work, Values... values) {
  seen[threadIdx.x] = work(values...);
}
__global__ void linked() { seen[threadIdx.x] = lane_plus(elsewhere); }
__global__ void parent(int depth) {
  seen[depth] = depth;
  if (depth < 3) parent<<<1, 1>>>(depth + 1);
}

template <class T>
__device__ T* dynamic() {
  extern __shared__ unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}
__global__ void reversed() {
  dynamic<int>()[threadIdx.x] = threadIdx.x;
  __syncthreads();
  seen[threadIdx.x] = dynamic<int>()[7 - threadIdx.x];
}

__global__ void neighbours(int* values) {
  const auto grid = cooperative_groups::this_grid();
  __shared__ int kept;
  kept = values[blockIdx.x] = blockIdx.x + 1;
  grid.sync();
  const int next = values[(blockIdx.x + 1) % gridDim.x];
  grid.sync();
  values[blockIdx.x] = 10 * next + kept;
}

#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

void launches() {
  if (seen[0] == 0) overloaded<<<1, 1>>>(3);
  else overloaded<<<1, 1>>>(4);
  LAUNCH(::overloaded, 6.5f);
  OK(cudaDeviceSynchronize());
  EXPECT(seen[0] == 3 && seen[1] == 6);
  filled<long, (4 > 2) + 1><<<dim3(1), max(8, 16 >> 2),
                              0, 0>>>(21);
  OK(cudaDeviceSynchronize());
  EXPECT(seen[7] == 42 && __LINE__ == 93);
  void (*const table[])(char) = {filled<char, 1>};
  table[0]<<<1, 1>>>('a');
  OK(cudaDeviceSynchronize());
  EXPECT(seen[0] == -1);
  const int offset = 100;
  apply<<<1, 2>>>([=] __device__(int a, double b) { return offset + a * b + threadIdx.x; }, 3, 2.0);
  OK(cudaDeviceSynchronize());
  EXPECT(seen[0] == 106 && seen[1] == 107);
  reversed<<<1, 8, 32>>>();
  OK(cudaDeviceSynchronize());
  EXPECT(seen[0] == 7 && seen[7] == 0);
  parent<<<1, 1>>>(0);
  OK(cudaDeviceSynchronize());
  EXPECT(seen[2] == 2 && seen[3] == 3);
  int* values = seen;
  void* arguments[] = {&values};
  OK(cudaLaunchCooperativeKernel((void*)neighbours, 3, 1, arguments));
  OK(cudaDeviceSynchronize());
  EXPECT(seen[0] == 21 && seen[1] == 32 && seen[2] == 13);
}

void variables() {
  count<<<2, 3>>>();
  read<<<1, 1>>>(&seen, 0);
  OK(cudaDeviceSynchronize());
  EXPECT(seen[0] == 235 && side() == 2 && made_on_the_host[2] == 7);
  int pair[2] = {1, 2};
  OK(cudaMemcpyToSymbol(outer::pair, pair, sizeof pair));
  outer::swap_pair<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(pair, outer::pair, sizeof(int), sizeof(int)));
  EXPECT(pair[0] == 1);
  size_t bytes = 0;
  OK(cudaGetSymbolSize(&bytes, weights));
  EXPECT(bytes == 12);
  GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(nowhere, seen, 12));
  GIVES(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(failures, pair, 4));
  linked<<<1, 4>>>();
  OK(cudaDeviceSynchronize());
  EXPECT(seen[3] == 43 && doubled_by_copies(21) == 42);
}

int main() {
  launches();
  variables();
  return verdict();
}
