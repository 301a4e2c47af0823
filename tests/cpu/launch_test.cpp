#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <numeric>

#include "backends/cpu/loops/loop_compiler.hpp"
#include "cpu/seam.hpp"

namespace {

using seam::launch;
using seam::line;
using testing::Each;
using testing::ElementsAre;

using CpuLaunch = seam::CompilerTest;
FOR_EACH_COMPILER(CpuLaunch);

TEST_P(CpuLaunch, RunsEachThreadOnceWhateverTheGeometry) {
  const auto module = load(request(R"(
    __global__ void k(int* visits) {
      unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
               z = blockIdx.z * blockDim.z + threadIdx.z;
      visits[(z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x] += 1;
    })"));
  for (const kl::Geometry& geometry :
       {line(1, 1), line(1000, 33), line(3, 1024), kl::Geometry{{131, 3, 2}, {16, 5, 3}},
        kl::Geometry{{1, 700, 1}, {1, 1, 64}}}) {
    std::int64_t threads = 1;
    for (int axis = 0; axis < 3; ++axis) threads *= geometry.grid[axis] * geometry.block[axis];
    std::vector<int> visits(threads);
    // Later launches of a small kernel stay on the caller's thread.
    for (int repeat = 0; repeat < 3; ++repeat) launch(*module, geometry, visits);
    EXPECT_THAT(visits, Each(3));
  }
}

TEST_P(CpuLaunch, ReachesThreadsPastTwoToThe31) {
  const auto module = load(request(R"(
    __global__ void k(long* found, long first) {
      if (blockIdx.x < first / 1024) return;
      long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
      found[i - first] = i;
    })"));
  const long first = (1L << 31) - 4096;
  std::vector<long> found(8192), expected(8192);
  std::iota(expected.begin(), expected.end(), first);
  launch(*module, line((1 << 21) + 4, 1024), found, first);
  EXPECT_EQ(found, expected);
}

TEST_P(CpuLaunch, SurvivesAssertionsAndTraps) {
  auto faulty = request(R"(__global__ void k(int* out, int mode) { BARRIER;
      assert(mode != 1 || blockIdx.x != 37 || threadIdx.x != 5);
      if (mode == 2) __trap();
      BARRIER;
      out[blockIdx.x * blockDim.x + threadIdx.x] = 7;
    })");
  for (const char* barrier : {"-DBARRIER=", "-DBARRIER=__syncthreads()"}) {
    faulty.options = {barrier};
    const auto module = load(faulty);
    std::vector<int> out(64 * 64);
    EXPECT_ERROR(kl::DeviceError, launch(*module, line(64, 64), out, 1), "k: assertion `mode != 1",
                 "user.cu:2", "block (37, 0, 0), thread (5, 0, 0)");
    EXPECT_ERROR(kl::DeviceError, launch(*module, line(64, 64), out, 2), "k: __trap()", "user.cu:3");
    launch(*module, line(64, 64), out, 0);
    EXPECT_THAT(out, Each(7));
  }
}

TEST_P(CpuLaunch, ReportsADeadlockAndLetsAThreadPoll) {
  const auto module = load(request(R"(
    __global__ void k(int* out, unsigned mask) {
      __shared__ volatile int flag;
      flag = 0;
      if (threadIdx.x < 16) __syncwarp(mask);
      __syncthreads();
      if (threadIdx.x == 63) flag = 9;
      while (flag == 0) __nanosleep(100);
      out[threadIdx.x] = flag;
    })"));
  std::vector<int> out(64);
  EXPECT_ERROR(kl::DeviceError, launch(*module, line(1, 64), out, ~0U), "k: deadlock", "lanes 0xffff0000");
  launch(*module, line(1, 64), out, 0xffffU);
  EXPECT_THAT(out, Each(9));
}

TEST_P(CpuLaunch, DividesByZeroAndOverflowsWithoutASignal) {
  const auto module = load(request(R"(
    __global__ void k(long* out, int a, int b, long c, long d, unsigned char e, unsigned short f) {
      out[0] = a / b, out[1] = a % b, out[2] = c / d, out[3] = c % d;
      out[4] = unsigned(a) / unsigned(b), out[5] = (unsigned char)a / e, out[6] = (unsigned short)a / f;
      int divisor = 0;
      if (a > 0) divisor = e + 1;
      out[7] = 100 / divisor;
    })"));
  std::vector<long> out(8);
  const auto run = [&](int a, int b, long c, long d, int small) {
    launch(*module, line(1, 1), out, a, b, c, d, static_cast<unsigned char>(small),
           static_cast<unsigned short>(small));
    return out;
  };
  const auto any = testing::_;
  EXPECT_THAT(run(47, 5, -47, 5, 3), ElementsAre(9, 2, -9, -2, 9, 15, 15, 25));
  EXPECT_THAT(run(47, -1, -47, -1, 1), ElementsAre(-47, 0, 47, 0, 0, 47, 47, 50));
  EXPECT_THAT(run(INT_MIN, -1, LONG_MIN, -1, 1), ElementsAre(INT_MIN, 0, LONG_MIN, 0, 0, 0, 0, any));
  EXPECT_THAT(run(47, 0, 47, 0, 0), ElementsAre(any, any, any, any, any, any, any, 100));
}

TEST_P(CpuLaunch, RefusesAConversionOrAShiftThatAGpuWouldDoOtherwise) {
  for (const std::string barrier : {"", "__syncthreads();"}) {
    // Loops give a GPU's results, which test_loops.py checks.
    if (!barrier.empty() && kl::cpu::LoopCompiler::installed() != nullptr) continue;
    const auto module = load(request("__global__ void k(long* out, float x, int count) {" + barrier + R"(
      out[0] = int(x);
      out[1] = static_cast<unsigned char>(-x * 1e-9);
      out[2] = ~0u >> count;
      out[3] = __float2int_rz(x * 1e30f);
    })"));
    std::vector<long> out(4);
    const auto run = [&](float x, int count) { launch(*module, line(1, 2), out, x, count); };
    EXPECT_ERROR(kl::DeviceError, run(3e10F, 0), "k: 30000", "does not fit 'int' at user.cu:2");
    EXPECT_ERROR(kl::DeviceError, run(2e9F, 0), "k: -2 does not fit 'unsigned char' at user.cu:3");
    EXPECT_ERROR(kl::DeviceError, run(1, 32), "'unsigned int' is shifted by 32 at user.cu:4");
    EXPECT_ERROR(kl::DeviceError, run(1, -1), "shifted by -1 at user.cu:4");
    run(-2147483648.0F, 31);
    EXPECT_THAT(out, ElementsAre(INT_MIN, 2, 1, INT_MIN));
  }
}

TEST_P(CpuLaunch, LeavesRangesUncheckedWhereAsked) {
  const auto module = load(request(R"(#define KERNLINK_UNCHECKED_RANGES
    __global__ void k(unsigned* a, int by) { *a = *a << by | *a >> (32 - by); })"));
  std::vector<unsigned> value{5};
  launch(*module, line(1, 1), value, 0);
  EXPECT_THAT(value, ElementsAre(5));
}

TEST_P(CpuLaunch, GivesEachThreadALargeStackAndWorksAfterAFork) {
  const auto module = load(request(R"(
    __global__ void k(int* out) {
      volatile int local[100000];
      for (int i = 0; i < 100000; i += 1000) local[i] = threadIdx.x;
      __syncthreads();
      out[blockIdx.x * 4 + threadIdx.x] = local[0] + local[99000];
    })"));
  const std::vector<int> expected{0, 2, 4, 6, 0, 2, 4, 6};
  const auto works = [&] {
    std::vector<int> out(8);
    launch(*module, line(2, 4), out);
    return out == expected;
  };
  EXPECT_TRUE(works());
  const pid_t child = fork();
  if (child == 0) _exit(works() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_P(CpuLaunch, RunsABuiltinWithSharedMemoryAndShuffles) {
  const auto module = load(request(R"(
    struct Job { char tag; double scale; };
    extern "C" __global__ void k(double* sums, Job job) {
      extern __shared__ int partial[];
      __shared__ volatile int total[3];
      int value = threadIdx.x + blockIdx.x;
      for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
      if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
      __syncthreads();
      if (threadIdx.x != 0) return;
      total[blockIdx.x] = 0;
      for (int warp = 0; warp < 8; ++warp) total[blockIdx.x] = total[blockIdx.x] + partial[warp];
      sums[blockIdx.x] = total[blockIdx.x] * job.scale + job.tag;
    })",
                                   "k", seam::Subject::builtin));
  struct Job {
    char tag;
    double scale;
  };
  std::vector<double> sums(3);
  launch(*module, line(3, 256), sums, Job{1, 0.5});
  EXPECT_THAT(sums, ElementsAre(16321, 16449, 16577));
  EXPECT_EQ(module->resources().static_shared_bytes, 12);
}

}  // namespace
