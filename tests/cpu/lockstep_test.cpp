// Kernels whose lanes pass values through `volatile` memory, as code from before Volta does.
#include <numeric>

#include "cpu/seam.hpp"

namespace {

class CpuLockstep : public seam::CompilerTest {
 protected:
  /// Runs `k(in, out)` on `input`, with a thread for each element.
  std::vector<int> run(kl::Module& module, int block) const {
    std::vector<int> out(input.size());
    seam::launch(module, seam::line(std::ssize(input) / block, block), input, out);
    return out;
  }

  std::vector<int> sums_of_each(int count) const {
    std::vector<int> sums(input.size());
    for (std::size_t index = 0; index < input.size(); ++index) sums[index / count] += input[index];
    return sums;
  }

  const std::vector<int> input = [] {
    std::vector<int> values(1024);
    for (int index = 0; index < 1024; ++index) values[index] = index * 37 % 101;
    return values;
  }();
};
FOR_EACH_COMPILER(CpuLockstep);

TEST_P(CpuLockstep, ReducesThroughAHelperOnExternSharedMemory) {
  const auto module = load(request(R"(
    #define FOLD(by) if (size >= 2 * by) s[t] += s[t + by];
    template <unsigned size, class T> __device__ void warp_reduce(volatile T* s, unsigned t) {
      FOLD(32) FOLD(16) FOLD(8) FOLD(4) FOLD(2) FOLD(1)
    }
    template <unsigned size> __global__ void k(const int* in, int* out) {
      extern __shared__ double s[];
      const unsigned t = threadIdx.x;
      s[t] = in[blockIdx.x * size + t];
      __syncthreads();
      for (unsigned by = size / 2; by > 32; by /= 2) {
        if (t < by) s[t] += s[t + by];
        __syncthreads();
      }
      if (t < 32) warp_reduce<size>(s, t);
      if (t == 0) out[blockIdx.x] = s[0];
    })",
                                   "k<256>"));
  EXPECT_EQ(run(*module, 256), sums_of_each(256));
}

TEST_P(CpuLockstep, ScansEachWarpWithNoBarrierAtAll) {
  const auto module = load(request(R"(
    typedef volatile short Cell;
    __global__ void k(const int* in, int* out) {
      __shared__ short plain[128], totals[4];
      Cell* s = plain;
      const int t = threadIdx.x, lane = t % 32, i = blockIdx.x * 128 + t;
      plain[t] = in[i];
      #pragma unroll
      for (int by = 1; by < 32; by *= 2) if (lane >= by) s[t] += s[t - by];
      if (lane == 31) ((Cell*)totals)[t / 32] = s[t];
      out[i] = totals[t / 32] * 10000 + s[t];
    })"));
  std::vector<int> expected(input.size());
  for (int first = 0; first < 1024; first += 32) {
    std::inclusive_scan(input.begin() + first, input.begin() + first + 32, expected.begin() + first);
    const int total = expected[first + 31];
    for (int lane = 0; lane < 32; ++lane) expected[first + lane] += total * 10000;
  }
  EXPECT_EQ(run(*module, 128), expected);
}

TEST_P(CpuLockstep, TakesWorkFromAQueueThroughGlobalMemory) {
  const auto module = load(request(R"(
    __device__ int taken;
    __device__ volatile int rows[32], partial[32][32];
    __global__ void k(const int* in, int* out) {
      const int lane = threadIdx.x % 32, warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
      while (true) {
        if (lane == 7) rows[warp] = atomicAdd(&taken, 1);
        const int row = rows[warp];
        if (row >= 32) break;
        partial[warp][lane] = in[row * 32 + lane];
        for (int by = 16; by > 0; by /= 2) if (lane < by) partial[warp][lane] += partial[warp][lane + by];
        if (lane == 31) out[row] = partial[warp][0];
      }
    })"));
  EXPECT_EQ(run(*module, 64), sums_of_each(32));
}

TEST_P(CpuLockstep, LetsLanesWaitForEachOther) {
  const auto module = load(request(R"(
    __global__ void k(const int* in, int* out) {
      __shared__ volatile int total, turn;
      __shared__ int lock;
      const int t = threadIdx.x;
      if (t == 0) total = turn = lock = 0;
      __syncthreads();
      while (atomicCAS(&lock, 0, 1) != 0) {}
      total = total + in[blockIdx.x * 64 + t];
      atomicExch(&lock, 0);
      __syncthreads();
      // The last thread goes first.
      while (turn != 63 - t) {}
      turn = turn + 1;
      while (turn < 64) __nanosleep(10);
      if (t == 0) out[blockIdx.x] = total;
    })"));
  EXPECT_EQ(run(*module, 64), sums_of_each(64));
}

TEST_P(CpuLockstep, WaitsForALaneThatHasALongLoop) {
  const auto module = load(request(R"(
    __global__ void k(const int* in, int* out) {
      __shared__ volatile int s[2];
      s[0] = 1, s[1] = 0;
      if (threadIdx.x == 5) for (int i = 0; i < 5000; ++i) s[1] += s[0];
      out[blockIdx.x * 32 + threadIdx.x] = s[1] + __popc(__activemask());
    })"));
  EXPECT_THAT(run(*module, 32), testing::Each(5032));
}

TEST_P(CpuLockstep, LeavesOtherKernelsOfTheSourceAsTheyAre) {
  const std::string plain = "__global__ void k(int* a) { a[threadIdx.x] *= 2; }\n";
  const std::string image =
      backend->compile(request(plain + "__global__ void other(volatile int* a) { *a = 1; }")).image;
  EXPECT_EQ(image.find("__kl_wait"), image.npos);
}

}  // namespace
