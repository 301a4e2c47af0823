#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include "expect.h"

__global__ void count_down(int* values) { values[threadIdx.x] += 9 - threadIdx.x; }

int main() {
  thrust::device_vector<int> values(10, 1);
  count_down<<<1, 10>>>(values.data().get());
  thrust::sort(thrust::cuda::par.on(0), values.begin(), values.end());
  const thrust::device_ptr<int> squares = thrust::device_malloc<int>(10);
  thrust::transform(values.begin(), values.end(), squares,
                    [] __host__ __device__(int each) { return each * each; });
  count_down<<<1, 10>>>(squares.get());
  int first = 0;
  OK(cudaMemcpy(&first, squares.get(), sizeof first, cudaMemcpyDeviceToHost));
  EXPECT(first == 10 && thrust::reduce(squares, squares + 10) == 430);
  return verdict();
}
