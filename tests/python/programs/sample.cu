// A whole program, in the manner of a toolkit's samples.
#include <assert.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <helper_absent.h>
#include <math.h>
#include <stdio.h>

#include <iostream>

#include "shapes.h"

namespace cg = cooperative_groups;
using namespace std;

#ifndef __linux__
#error This sample is for Linux.
#endif

__global__ void elsewhere(CUtexObject picture);

struct Step {
  __device__ int operator()(int n) const;
};
struct Report {
  void operator()(const char* text);
};
void Report::operator()(const char* text) { cout << text; }

const float diameter = 2.0f;
const float unit = diameter / 2;
static const char* title = "sample";
AbsentTimer* timer = nullptr;
__constant__ float weights[3];
__device__ unsigned hits;

template <int SIDE, class T>
__global__ void __launch_bounds__(SIDE* SIDE) multiply(T* c, const T* a, const T* b, int n) {
  __shared__ T left[SIDE][SIDE], right[SIDE][SIDE];
  const cg::thread_block block = cg::this_thread_block();
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * SIDE + y, column = blockIdx.x * SIDE + x;
  T sum = 0;
  for (int start = 0; start < n; start += SIDE) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    block.sync();
#pragma unroll
    for (int k = 0; k < SIDE; ++k) sum += left[y][k] * right[k][x];
    cg::sync(block);
  }
  c[row * n + column] = sum;
}

namespace paint {

__global__ void label(int* out, const Disc* discs, int count, Disc outside) {
  const int x = threadIdx.x, y = threadIdx.y;
  assert(count >= 0);
  int found = outside.label;
  for (int k = 0; k < count; ++k) {
    if (discs[k].holds(x, y)) found = discs[k].label;
  }
  if (found != outside.label) atomicAdd(&hits, 1u);
  out[y * TILE + x] = found;
}

}  // namespace paint

__global__ void weigh(float* a) { a[threadIdx.x] *= unit * weights[threadIdx.x % 3]; }
__global__ void weigh(half* a, float by) { a[threadIdx.x] = __hmul(a[threadIdx.x], __float2half(by)); }

#define DECLARE_SUM(name, T)                                        \
  extern "C" __global__ void name(T* total, const T* in) {          \
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());   \
    const T sum = cg::reduce(warp, in[threadIdx.x], cg::plus<T>()); \
    if (warp.thread_rank() == 0) atomicAdd(total, sum);             \
  }
DECLARE_SUM(sum_ints, int)

__global__ void reverse(int* a, int n) {
  extern __shared__ int staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = a[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) a[i] = staged[n - 1 - i];
}

template <class T>
void run(int n) {
  T* data;
  checkAbsent(cudaMalloc(&data, 3 * n * n * sizeof(T)));
  multiply<TILE, T><<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(data, data + n * n, data + 2 * n * n, n);
}
template void run<float>(int);

#ifdef _WIN32
int wmain(int count, wchar_t** words) {
#else
int main(int count, char** words) {
#endif
  cout << title << read_discs(words[count - 1])[0].describe() << endl;
  run<float>(64);
  return cudaDeviceSynchronize();
}
