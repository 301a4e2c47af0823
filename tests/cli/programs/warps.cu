// What warps commonly do. With an argument, also a shift out of range beside an assertion.
#include <assert.h>
#include <cooperative_groups.h>

#include <iostream>

#include "expect.h"

__managed__ int counts[4], tickets[64];

// Only the leader sets `first`.
__device__ int ticket(int* count) {
  const auto group = cooperative_groups::coalesced_threads();
  int first;
  if (group.thread_rank() == 0) first = atomicAdd(count, group.size());
  return group.shfl(first, 0) + group.thread_rank();
}

__global__ void part() {
  const int t = threadIdx.x;
  if (t % 4 == 0) {
    tickets[ticket(&counts[0])] = t;
  } else {
    tickets[32 + ticket(&counts[1])] = -t;
  }
}

__global__ void broadcast() {
  int first;
  if (threadIdx.x == 0) first = atomicAdd(&counts[2], 32);
  tickets[threadIdx.x] = __shfl_sync(~0u, first, 0) + threadIdx.x;
}

__global__ void low_bits(int count) {
  assert(count > 0);
  if (count < 0) printf("%d\n", count);
  counts[3] = (1u << count) - 1;
}

// The lanes past the eighth add nothing.
__global__ void sum_of_eight() {
  int sum = threadIdx.x + 1;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xff, sum, step);
  tickets[threadIdx.x] = sum;
}

// It waits, so it runs as loops.
__global__ void descend(int depth) {
  __syncthreads();
  atomicAdd(&counts[0], 1);
  if (depth > 0) descend<<<1, 2>>>(depth - 1);
}

__global__ void time_a_pause() {
  const clock_t start = clock();
  const long long wide_start = clock64();
  while (clock64() < wide_start + 100000) continue;
  counts[1] = unsigned(clock() - start) >= 100000;
}

int main(int count, char**) {
  part<<<1, 32>>>();
  OK(cudaDeviceSynchronize());
  EXPECT(counts[0] == 8 && counts[1] == 24 && tickets[7] == 28 && tickets[55] == -31);
  broadcast<<<1, 32>>>();
  low_bits<<<1, 1>>>(count > 1 ? 32 : 3);
  OK(cudaDeviceSynchronize());
  EXPECT(counts[2] == 32 && tickets[31] == 31 && counts[3] == (count > 1 ? -1 : 7));
  counts[0] = 0;
  descend<<<1, 2>>>(2);
  time_a_pause<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
  EXPECT(counts[0] == 2 + 4 + 8 && counts[1] == 1);
  // A checked run rightly finds that this is undefined.
  if (getenv("KERNLINK_CHECK") == nullptr) {
    sum_of_eight<<<1, 8>>>();
    OK(cudaDeviceSynchronize());
    EXPECT(tickets[0] == 36);
  }
  return verdict();
}
