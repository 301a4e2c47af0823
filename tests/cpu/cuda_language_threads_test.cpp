#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "support/devices.hpp"

namespace {

using testing::Each;
using testing::ElementsAre;

class CudaThreads : public support::CudaLanguageTest {};
ON_EACH_DEVICE(CudaThreads);

std::vector<int> random_integers(std::size_t count, int low, int high) {
  std::mt19937 random(7);
  std::vector<int> values(count);
  for (int& value : values) value = std::uniform_int_distribution(low, high)(random);
  return values;
}

TEST_P(CudaThreads, KeepTheirIndicesAcrossABarrier) {
  const kl::Kernel indices(R"(
    __device__ int digits(dim3 v) { return v.x + 10 * v.y + 100 * v.z; }
    __global__ void indices(int* out) {
      const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
      const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
      int* mine = out + 4 * (block * blockDim.x * blockDim.y * blockDim.z + thread);
      __syncthreads();
      mine[0] = digits(threadIdx), mine[1] = digits(blockIdx), mine[2] = digits(blockDim) + warpSize;
      mine[3] = digits(gridDim);
    })");
  std::vector<int> expected;
  for (int block = 0; block < 24; ++block) {
    for (int thread = 0; thread < 105; ++thread) {
      expected.insert(expected.end(), {thread % 7 + thread / 7 % 5 * 10 + thread / 35 * 100,
                                       block % 2 + block / 2 % 3 * 10 + block / 6 * 100, 357 + 32, 432});
    }
  }
  std::vector<int> out(expected.size());
  indices.with({.grid = {2, 3, 4}, .block = {7, 5, 3}})(out);
  EXPECT_EQ(out, expected);
}

TEST_P(CudaThreads, MultiplyMatricesInSharedTiles) {
  const kl::Kernel multiply(R"(
    template <int side>
    __global__ void multiply(const int* __restrict__ a, const int* __restrict__ b, int* c, int n) {
      __shared__ int left[side][side];
      extern __shared__ int right[];
      const int x = blockIdx.x * side + threadIdx.x, y = blockIdx.y * side + threadIdx.y;
      int sum = 0;
      for (int start = 0; start < n; start += side) {
        const int column = start + threadIdx.x, row = start + threadIdx.y;
        left[threadIdx.y][threadIdx.x] = y < n && column < n ? __ldg(&a[y * n + column]) : 0;
        right[threadIdx.y * side + threadIdx.x] = x < n && row < n ? b[row * n + x] : 0;
        __syncthreads();
        #pragma unroll
        for (int k = 0; k < side; ++k) sum += left[threadIdx.y][k] * right[k * side + threadIdx.x];
        __syncthreads();
      }
      if (x < n && y < n) c[y * n + x] = sum;
    })",
                            {.name = "multiply<32>"});
  constexpr int n = 70;
  const std::vector<int> a = random_integers(n * n, -9, 9), b = random_integers(n * n, 0, 99);
  std::vector<int> c(n * n), expected(n * n);
  for (int at = 0; at < n * n; ++at) {
    for (int k = 0; k < n; ++k) expected[at] += a[at / n * n + k] * b[k * n + at % n];
  }
  multiply.with({.threads = {n, n}, .block = {32, 32}, .shared = 4096})(a, b, c, n);
  EXPECT_EQ(c, expected);
  EXPECT_EQ(multiply.info().static_shared_bytes, 4096);
}

TEST_P(CudaThreads, CountAtBarriersAndGoOnAfterAnEarlyReturn) {
  const kl::Kernel count(R"(
    extern __shared__ int words[];
    extern __shared__ unsigned char bytes[];
    __global__ void count(int* votes, int* reversed, int n) {
      const int t = threadIdx.x;
      const int found[] = {__syncthreads_count(t % 3 == 0), __syncthreads_and(t < 100), __syncthreads_and(t != 70),
                           __syncthreads_or(t == 99), __syncthreads_or(0)};
      if (t < 5) votes[t] = t == 0 ? found[0] : found[t] != 0;
      if (t >= n) return;
      words[t] = t;
      __syncthreads();
      reversed[t] = bytes[4 * (n - 1 - t)];
    })");
  std::vector<int> votes(5), reversed(45), expected(45);
  std::iota(expected.rbegin(), expected.rend(), 0);
  count.with({.grid = 1, .block = 100, .shared = 400})(votes, reversed, 45);
  EXPECT_THAT(votes, ElementsAre(34, 1, 0, 1, 0));
  EXPECT_EQ(reversed, expected);
}

TEST_P(CudaThreads, ShuffleVoteMatchAndReduce) {
  const kl::Kernel warps(R"(
    __global__ void warps(const int* in, long long* out) {
      const int t = threadIdx.x + blockDim.x * threadIdx.y, lane = t % 32, v = in[t];
      const unsigned all = 0xffffffff, parity = lane % 2 ? 0xaaaaaaaa : 0x55555555;
      long long* o = out + 16 * t;
      o[0] = __shfl_sync(all, v, 5);
      o[1] = __shfl_sync(all, v, lane + 3, 8);
      o[2] = __shfl_up_sync(all, v + 0.5, 3, 16) * 2;
      o[3] = __shfl_down_sync(all, v * (1LL << 33), 2, 4) >> 33;
      o[4] = __shfl_xor_sync(all, float(v), 9);
      o[5] = __shfl_xor_sync(all, v, 8, 8);
      o[6] = __ballot_sync(all, v > 2);
      o[7] = 2 * (__any_sync(all, lane == 7) != 0) + (__all_sync(all, lane != 7) != 0);
      o[8] = __match_any_sync(all, v);
      int same;
      o[9] = __match_all_sync(all, t < 32 ? 1 : lane, &same);
      o[10] = same != 0;
      if (lane % 2) {
        o[11] = __shfl_sync(parity, v, 1);
        o[12] = __ballot_sync(parity, 1);
      } else {
        o[12] = __ballot_sync(parity, 1);
        __syncwarp(parity);
        o[11] = __shfl_sync(parity, v, 30);
      }
    #if defined(__CUDACC_RTC__) && __CUDA_ARCH__ < 800
      o[13] = o[14] = o[15] = 1000;
    #else
      o[13] = __reduce_add_sync(all, v);
      o[14] = __reduce_min_sync(parity, v);
      o[15] = __reduce_xor_sync(all, unsigned(v));
    #endif
    })");
  const std::vector<int> in = random_integers(96, -4, 9);
  std::vector<std::int64_t> out(96 * 16);
  warps.with({.grid = {1, 1}, .block = {12, 8}})(in, out);
  for (int t = 0; t < 96; ++t) {
    const int lane = t % 32;
    const int* v = &in[t - lane];
    unsigned above = 0, matching = 0, exclusive = 0;
    int sum = 0, least = v[lane];
    for (int other = 0; other < 32; ++other) {
      above |= unsigned{v[other] > 2} << other;
      matching |= unsigned{v[other] == v[lane]} << other;
      exclusive ^= v[other];
      sum += v[other];
      if (other % 2 == lane % 2) least = std::min(least, v[other]);
    }
    std::vector<std::int64_t> expected{v[5],
                                       v[lane / 8 * 8 + (lane + 3) % 8],
                                       2 * v[lane % 16 < 3 ? lane : lane - 3] + 1,
                                       v[lane % 4 < 2 ? lane + 2 : lane],
                                       v[lane ^ 9],
                                       v[lane & ~8],
                                       above,
                                       2,
                                       matching,
                                       t < 32 ? 0xffffffff : 0,
                                       t < 32,
                                       v[lane % 2 != 0 ? 1 : 30],
                                       lane % 2 != 0 ? 0xaaaaaaaa : 0x55555555,
                                       sum,
                                       least,
                                       exclusive};
    // Before Ampere a GPU has no reductions.
    if (out[13] == 1000) std::fill_n(&expected[13], 3, 1000);
    ASSERT_EQ(std::vector(out.begin() + 16 * t, out.begin() + 16 * (t + 1)), expected) << "thread " << t;
  }
}

TEST_P(CudaThreads, ComeToOneFunctionFromTwoBranches) {
  const kl::Kernel part(R"(
    __device__ int ticket(int* count) {
      const unsigned mask = __activemask();
      int first;
      if (threadIdx.x == __ffs(mask) - 1) first = atomicAdd(count, __popc(mask));
      return __shfl_sync(mask, first, __ffs(mask) - 1) + __popc(mask & ((1u << threadIdx.x) - 1));
    }
    __global__ void part(int* counts, int* out) {
      const int t = threadIdx.x;
      if (t % 4 == 0) out[ticket(counts)] = t; else out[8 + ticket(counts + 1)] = -t;
    })");
  std::vector<int> counts(2), out(32);
  part.with({.grid = 1, .block = 32})(counts, out);
  EXPECT_THAT(counts, ElementsAre(8, 24));
  EXPECT_THAT((std::array{out[7], out[31]}), ElementsAre(28, -31));
}

TEST_P(CudaThreads, SeeWhichLanesAreActive) {
  const kl::Kernel active(R"(
    __global__ void active(unsigned* out, int* next, int* tickets) {
      const int t = threadIdx.x, lane = t % 32;
      out[3 * t] = __activemask();
      if (t % 4 == 0) {
        const unsigned mask = __activemask();
        const int leader = __ffs(mask) - 1;
        const int first = lane == leader ? atomicAdd(next, __popc(mask)) : 0;
        tickets[t / 4] = __shfl_sync(mask, first, leader) + __popc(mask & ((1u << lane) - 1));
        out[3 * t + 1] = mask;
      }
      __syncthreads();
      if (lane >= 6) return;
      out[3 * t + 2] = __ballot_sync(0xffffffff, 1);
    })");
  std::vector<unsigned> out(3 * 40);
  std::vector<int> next(1), tickets(10);
  active.with({.grid = 1, .block = 40})(out, next, tickets);
  for (int t = 0; t < 40; ++t) {
    const unsigned present = t < 32 ? 0xffffffff : 0xff;
    EXPECT_THAT(std::span(out).subspan(3 * t, 3),
                ElementsAre(present, t % 4 == 0 ? present & 0x11111111 : 0, t % 32 < 6 ? 0x3f : 0))
        << "thread " << t;
  }
  EXPECT_THAT(tickets, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
}

TEST_P(CudaThreads, UpdateMemoryAtomically) {
  const kl::Kernel atomics(R"(
    __global__ void atomics(const int* in, int* s, unsigned* u, unsigned long long* wide, float* f, double* d,
                            int* swapped) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x, v = in[i];
      atomicAdd(&s[0], v), atomicSub(&s[1], v), atomicMin(&s[2], v), atomicMax(&s[3], v);
      for (int seen = s[4], old; (old = atomicCAS(&s[4], seen, seen + 2)) != seen;) seen = old;
      swapped[i] = atomicExch(&s[5], i + 1);
      atomicInc(&u[0], 999), atomicDec(&u[1], 999), atomicOr(&u[2], 1u << i % 20), atomicAnd(&u[3], ~(1u << i % 8));
      atomicXor(&u[4], unsigned(v));
      atomicAdd(&wide[0], 1ULL << 32), atomicMax(&wide[1], (unsigned long long)i << 32);
      atomicAdd(f, 0.5f), atomicAdd_system(d, 0.25);
    })");
  constexpr int n = 1 << 15;
  const std::vector<int> in = random_integers(n, -1000, 1000);
  std::vector<int> s(6), swapped(n), everyone(n + 1);
  std::vector<unsigned> u{0, 0, 0, 0xfff, 0};
  std::vector<std::uint64_t> wide(2);
  std::vector<float> f(1);
  std::vector<double> d(1);
  atomics.with({.threads = n, .block = 128})(in, s, u, wide, f, d, swapped);

  const int sum = std::accumulate(in.begin(), in.end(), 0);
  EXPECT_THAT(s, ElementsAre(sum, -sum, std::ranges::min(in), std::ranges::max(in), 2 * n, testing::_));
  EXPECT_THAT(u, ElementsAre(n % 1000, 1000 - n % 1000, 0xfffff, 0xf00,
                             std::accumulate(in.begin(), in.end(), 0U, std::bit_xor<unsigned>())));
  EXPECT_THAT(wide, ElementsAre(std::uint64_t{n} << 32, std::uint64_t{n - 1} << 32));
  EXPECT_EQ(f[0], n / 2);
  EXPECT_EQ(d[0], n / 4);
  swapped.push_back(s[5]);
  std::ranges::sort(swapped);
  std::iota(everyone.begin(), everyone.end(), 0);
  EXPECT_EQ(swapped, everyone);
}

TEST_P(CudaThreads, LetTheLastBlockFinishASum) {
  const kl::Kernel total(R"(
    __device__ unsigned finished;
    __global__ void total(const int* in, int n, volatile int* partial, int* out) {
      __shared__ int sum;
      if (threadIdx.x == 0) sum = 0;
      __syncthreads();
      for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) atomicAdd(&sum, in[i]);
      __syncthreads();
      if (threadIdx.x != 0) return;
      partial[blockIdx.x] = sum;
      __threadfence();
      if (atomicInc(&finished, gridDim.x - 1) != gridDim.x - 1) return;
      for (int block = 0; block < gridDim.x; ++block) *out += partial[block];
    })");
  const std::vector<int> in = random_integers(100003, 0, 99);
  std::vector<int> partial(200), out(1);
  for (int repeat = 0; repeat < 2; ++repeat)
    total.with({.grid = 200, .block = 64})(in, in.size(), partial, out);
  EXPECT_THAT(out, Each(2 * std::accumulate(in.begin(), in.end(), 0)));
}

TEST_P(CudaThreads, PrintAndSurviveADivisionByZero) {
  const kl::Kernel print(R"(
    __global__ void print(int* out, int zero) {
      out[threadIdx.x] = 1 / zero + 1 % zero;
      assert(zero == 0);
      if (threadIdx.x == 2) printf("%s %d: %.2f %lld\n", "thread", threadIdx.x, 1.5f, 1LL << 40);
    })");
  print.compile();
  std::vector<int> out(4);
  testing::internal::CaptureStdout();
  print.with({.grid = 1, .block = 4})(out, 0);
  kl::synchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "thread 2: 1.50 1099511627776\n");
}

}  // namespace
