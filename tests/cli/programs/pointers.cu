// Functions that a kernel gets from another kernel, or from the host.
#include "expect.h"

__managed__ int seen[8];

__device__ int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int (*stored)() = rank;

struct Shape {
  __device__ virtual int sides() const = 0;
};
struct Polygon : Shape {
  int least = 3;
  __device__ int sides() const override { return least + threadIdx.x; }
};
__device__ Shape* shape;

__global__ void make() { shape = new Polygon; }
__global__ void use() { seen[rank()] = 10 * stored() + shape->sides(); }

template <class Function>
__global__ void each(Function function) {
  function(threadIdx.x);
}

int main(int, char**) {
  make<<<1, 1>>>();
  use<<<2, 4>>>();
  OK(cudaDeviceSynchronize());
  EXPECT(seen[0] == 3 && seen[7] == 76);
  const int factor = 5;
  each<<<1, 8>>>([=] __device__(int at) { seen[at] = factor * at; });
  OK(cudaDeviceSynchronize());
  EXPECT(seen[7] == 35);
  return verdict();
}
