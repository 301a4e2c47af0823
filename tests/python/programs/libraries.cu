// Kernels that only a GPU runs, beside one that any device does.
#include <curand_kernel.h>

#include <cub/cub.cuh>

__global__ void block_sum(int* total, const int* in) {
  using Reduce = cub::BlockReduce<int, 64>;
  __shared__ Reduce::TempStorage scratch;
  const int sum = Reduce(scratch).Sum(in[threadIdx.x]);
  if (threadIdx.x == 0) *total = sum;
}

__global__ void draw(float* out) {
  curandState state;
  curand_init(7, threadIdx.x, 0, &state);
  out[threadIdx.x] = curand_uniform(&state);
}

__global__ void lanes(unsigned* out) {
  unsigned lane;
  asm("{ bra over; over: mov.u32 %0, %%laneid; }" : "=r"(lane));
  out[threadIdx.x] = lane;
}

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }
