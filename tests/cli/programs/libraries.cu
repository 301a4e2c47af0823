// cuBLAS, cuFFT, cuRAND and CUB, on values whose results can be worked out by hand.
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <curand_kernel.h>

#include <cub/cub.cuh>

#include "expect.h"
#include "managed.h"

void products() {
  cublasHandle_t handle;
  EXPECT(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  float *a = managed<float>({1, 2, 3, 4, 5, 6}), *c = managed<float>({1, 1, 1, 1}), one = 1, two = 2, dot = 0;
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, &one, a, 2, a, 2, &two, c, 2);
  EXPECT(holds(c, {37, 46, 46, 58}));
  EXPECT(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, &one, a, 1, a, 2, &two, c, 2) ==
         CUBLAS_STATUS_INVALID_VALUE);
  cublasSaxpy(handle, 2, &two, a, 3, c, 1);
  EXPECT(holds(c, {39, 54}));
  int place = 0;
  cublasSdot(handle, 3, a, 1, a + 3, 1, &dot);
  cublasIsamax(handle, 4, c, 1, &place);
  EXPECT(dot == 32 && place == 4);
  cublasSgemmStridedBatched(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 1, 3, &one, a, 3, 3, a, 3, 0, &(dot = 0), c,
                            1, 1, 2);
  EXPECT(holds(c, {14, 32}));
  cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, &one, a, 2, &two, a, 2, c, 2);
  EXPECT(holds(c, {3, 7, 8, 12}));
  cublasDestroy(handle);
}

void transforms() {
  cufftHandle plan;
  float* rows = managed<float>({1, 2, 3, 4, 0, 0, 1, 0, 0, 0, 0, 0});
  cufftPlan1d(&plan, 4, CUFFT_R2C, 2);
  EXPECT(cufftExecR2C(plan, rows, (cufftComplex*)rows) == CUFFT_SUCCESS);
  EXPECT(holds(rows, {10, 0, -2, 2, -2, 0, 1, 0, 1, 0, 1, 0}));
  float* back = managed<float>({}, 8);
  cufftPlan1d(&plan, 4, CUFFT_C2R, 2);
  cufftExecC2R(plan, (cufftComplex*)rows, back);
  EXPECT(holds(back, {4, 8, 12, 16, 4, 0, 0, 0}));
  // Two transforms of two points that lie between each other.
  int points = 2;
  cufftPlanMany(&plan, 1, &points, &points, 2, 1, &points, 2, 1, CUFFT_C2C, 2);
  cufftExecC2C(plan, (cufftComplex*)back, (cufftComplex*)back, CUFFT_INVERSE);
  EXPECT(holds(back, {8, 8, 12, 16, 0, 8, 12, 16}));
  EXPECT(cufftDestroy(plan) == CUFFT_SUCCESS && cufftDestroy(plan) == CUFFT_INVALID_PLAN);
}

__global__ void draw(float* uniform, float* normal) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  curandState state;
  curand_init(7, at, 0, &state);
  uniform[at] = curand_uniform(&state), normal[at] = 3 + 2 * curand_normal(&state);
}

/// The limits are five standard errors, for 16,384 values.
bool has_moments(const float* values, double mean, double deviation) {
  cudaDeviceSynchronize();
  double sum = 0, squares = 0, lagged = 0;
  for (int at = 0; at < 16384; ++at) {
    const double z = (values[at] - mean) / deviation;
    sum += z, squares += z * z - 1, lagged += z * (values[at ^ 1] - mean) / deviation;
  }
  return fabs(sum) < 640 && fabs(squares) < 905 && fabs(lagged) < 905;
}

void random_numbers() {
  float *uniform = managed<float>({}, 16384), *normal = managed<float>({}, 16384);
  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandSetPseudoRandomGeneratorSeed(generator, 5);
  curandGenerateUniform(generator, uniform, 16384);
  curandGenerateNormal(generator, normal, 16384, 3, 2);
  EXPECT(has_moments(uniform, 0.5, sqrt(1 / 12.0)) && has_moments(normal, 3, 2));
  EXPECT(curandGenerateNormal(generator, normal, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  draw<<<64, 256>>>(uniform, normal);
  EXPECT(has_moments(uniform, 0.5, sqrt(1 / 12.0)) && has_moments(normal, 3, 2));
}

__global__ void collectives(int* values, int* totals) {
  __shared__ cub::BlockReduce<int, 64>::TempStorage for_sum;
  __shared__ cub::BlockScan<int, 64>::TempStorage for_scan;
  __shared__ cub::WarpReduce<int>::TempStorage for_warps[2];
  int own[2] = {int(threadIdx.x), 1}, all;
  const int sum = cub::BlockReduce<int, 64>(for_sum).Sum(own);
  const int of_warp = cub::WarpReduce<int>(for_warps[threadIdx.x / 32]).Sum(own[0]);
  cub::BlockScan<int, 64>(for_scan).ExclusiveSum(own, own, all);
  cub::BlockStore<int, 64, 2>().Store(values, own);
  if (threadIdx.x == 0) totals[0] = sum;
  if (threadIdx.x == 32) totals[1] = of_warp, totals[2] = all;
}

void collective_algorithms() {
  int *values = managed<int>({}, 128), *totals = managed<int>({}, 4), *room = managed<int>({}, 1 << 16);
  collectives<<<1, 64>>>(values, totals);
  size_t bytes = 0;
  OK(cub::DeviceReduce::Sum(nullptr, bytes, values, totals + 3, 6));
  OK(cub::DeviceReduce::Sum(room, bytes, values, totals + 3, 6));
  OK(cudaDeviceSynchronize());
  EXPECT(totals[0] == 2080 && totals[1] == 1520 && totals[2] == 2080 && values[127] == 2079 &&
         totals[3] == 11);
}

int main() {
  products();
  transforms();
  random_numbers();
  collective_algorithms();
  return verdict();
}
