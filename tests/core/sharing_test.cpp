#include "support/devices.hpp"

#ifdef KERNLINK_WITH_CUDA
#include "backends/cuda/driver.hpp"
#endif

namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Borrowing, WorksOnTheOwnersMemoryAtOnce) {
  std::vector<int> mine{0, 1, 2, 3, 4, 5, 6};
  const std::int64_t live = kl::memory_stats("cpu").live_bytes;
  const kl::Array odd = kl::borrow(&mine[5], kl::int32, {3}, "cpu", {.strides = {-8}});
  EXPECT_EQ(kl::memory_stats("cpu").live_bytes, live);
  const kl::Array before = odd * 2;
  mine[5] = 50;
  odd += 1;
  EXPECT_THAT(mine, ElementsAre(0, 2, 2, 4, 4, 51, 6));
  EXPECT_THAT(before.get<int>(), ElementsAre(10, 6, 2));
  EXPECT_THAT(odd.get<int>(), ElementsAre(51, 4, 2));
}

TEST(Borrowing, TwoBorrowsOfOneMemoryMayOverlapInAWrite) {
  std::vector<int> mine{1, 2, 3, 4};
  kl::borrow(&mine[1], kl::int32, {3}, "cpu").assign(kl::borrow(mine.data(), kl::int32, {3}, "cpu"));
  EXPECT_THAT(mine, ElementsAre(1, 1, 2, 3));
}

TEST(Borrowing, RefusesWhatWouldGoWrong) {
  const std::vector<int> fixed{1, 2};
  const auto* bytes = reinterpret_cast<const char*>(fixed.data());
  const kl::Array array = kl::borrow(fixed.data(), kl::int32, {2}, "cpu");
  EXPECT_ERROR(kl::ArgumentError, array += 1, "read-only");
  EXPECT_ERROR(kl::ArgumentError, array.device_pointer<int>(), "read-only");
  EXPECT_ERROR(kl::ArgumentError, array.device_pointer<const float>(), "int32, not float32");
  EXPECT_ERROR(kl::ArgumentError, kl::flip(array).device_pointer<const int>(), "contiguous");
  EXPECT_ERROR(kl::ArgumentError, kl::borrow(bytes + 1, kl::int32, {1}, "cpu"), "multiples of 4");
  EXPECT_ERROR(kl::ArgumentError, kl::borrow(static_cast<void*>(nullptr), kl::int8, {1}, "cpu"),
               "not memory");
  EXPECT_EQ(array.device_pointer<const int>(), fixed.data());
  if (kl::available("opencl")) {
    EXPECT_ERROR(kl::ArgumentError, kl::lend(array.to("opencl")), "shares no memory");
  }
}

class Lending : public support::CudaLanguageTest {};
ON_EACH_DEVICE(Lending);

TEST_P(Lending, WhatIsLentNeverMovesAndOutlastsUnload) {
  kl::set_memory_limit(3 << 20);
  const kl::Array array = kl::full({1 << 18}, 7, {.dtype = kl::int32});
  const kl::Loan loan = kl::lend(array);
  EXPECT_EQ(array.info().sharing, "shared");
  std::vector<kl::Array> others;
  for (int index = 0; index < 4; ++index) kl::evaluate(others.emplace_back(array + index));
  EXPECT_GT(memory().spills, 0);
  array.unload();
  kl::evaluate(others.emplace_back(kl::zeros({1 << 18}, {.dtype = kl::int32})));
  EXPECT_EQ(kl::sum(kl::borrow(loan.data.get(), kl::int32, {1 << 18}, device())).item<int>(), 7 << 18);
}

TEST_P(Lending, WritesThroughAPointerAreSeen) {
  const kl::Array array = kl::load({1, 2}), earlier = array + 1;
  const kl::Array alias = kl::borrow(array.device_pointer<int>(), kl::int32, {2}, device());
  EXPECT_THAT(array.get<int>(), ElementsAre(1, 2));
  alias.assign(9);
  EXPECT_THAT(array.get<int>(), ElementsAre(9, 9));
  EXPECT_THAT(earlier.get<int>(), ElementsAre(2, 3));
}

#ifdef KERNLINK_WITH_CUDA
/// An application with its own memory and streams.
class Application : public testing::Test {
 protected:
  struct Calls : kl::cuda::Driver {
    KERNLINK_IMPORT(cuCtxCreate);
    KERNLINK_IMPORT(cuCtxDestroy);
    KERNLINK_IMPORT(cuStreamDestroy);
    KERNLINK_IMPORT(cuMemsetD32Async);
  };

  void SetUp() override {
    if (!kl::available("cuda")) GTEST_SKIP() << "there is no CUDA GPU";
    kl::set_default_device("cuda");
    cuda = std::make_unique<Calls>();
    CUcontext primary = nullptr;
    ASSERT_EQ(cuda->cuDevicePrimaryCtxRetain(&primary, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuda->cuCtxSetCurrent(primary), CUDA_SUCCESS);
    ASSERT_EQ(cuda->cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    ASSERT_EQ(cuda->cuMemAlloc(&memory, 32 * sizeof(int)), CUDA_SUCCESS);
  }

  std::vector<int> read(CUdeviceptr from) const {
    std::vector<int> values(32);
    EXPECT_EQ(cuda->cuMemcpyDtoHAsync(values.data(), from, 32 * sizeof(int), stream), CUDA_SUCCESS);
    EXPECT_EQ(cuda->cuStreamSynchronize(stream), CUDA_SUCCESS);
    return values;
  }

  std::unique_ptr<Calls> cuda;
  CUstream stream = nullptr;
  CUdeviceptr memory = 0;
  /// Its write comes late, so what is not ordered after it sees the old values.
  const kl::Kernel add_late{R"(__global__ void add_late(int* a) {
    for (long long start = clock64(); clock64() - start < 200000000;) {}
    a[threadIdx.x] += 1;
  })"};
};

// Compiling and allocating may wait for the device, so it is each test's later rounds that could show a race.

TEST_F(Application, ItsMemoryAndStreamNeedNoCopyAndNoWait) {
  for (int round = 0; round < 3; ++round) {
    const kl::MemoryStats before = kl::memory_stats();
    ASSERT_EQ(cuda->cuMemsetD32Async(memory, round, 32, stream), CUDA_SUCCESS);
    const kl::StreamScope scope("cuda", stream);
    const kl::Array mine = kl::borrow(reinterpret_cast<void*>(memory), kl::int32, {32}, "cuda");
    add_late(mine);
    const kl::Array result = mine * 10;
    const auto address = reinterpret_cast<CUdeviceptr>(result.device_pointer<int>());
    if (round > 0) {
      EXPECT_EQ(cuda->cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    }
    EXPECT_THAT(read(address), Each(10 * (round + 1)));
    EXPECT_THAT(read(memory), Each(round + 1));
    EXPECT_EQ(kl::memory_stats().uploads + kl::memory_stats().downloads, before.uploads + before.downloads);
  }
}

TEST_F(Application, ArraysAndFreedBlocksStayInOrderBetweenStreams) {
  const kl::Array array = kl::zeros({32}, {.dtype = kl::int32});
  for (int round = 1; round <= 3; ++round) {
    add_late(array);
    CUstream passing = nullptr;
    ASSERT_EQ(cuda->cuStreamCreate(&passing, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    {
      const kl::StreamScope scope("cuda", passing);
      array *= 2;
      add_late(array);
      add_late(kl::zeros({32}, {.dtype = kl::int32}));
    }
    ASSERT_EQ(cuda->cuStreamDestroy(passing), CUDA_SUCCESS);
    const kl::Array reusing = kl::full({32}, 5, {.dtype = kl::int32});
    kl::evaluate(reusing);
    EXPECT_THAT(array.get<int>(), Each(3 * ((1 << round) - 1)));
    kl::synchronize();
    EXPECT_THAT(reusing.get<int>(), Each(5));
  }
}

TEST_F(Application, AnOwnerOutlivesTheQueuedWork) {
  add_late.compile();
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> alive = owner;
  add_late(kl::borrow(reinterpret_cast<void*>(memory), kl::int32, {32}, "cuda", {.owner = std::move(owner)}));
  EXPECT_FALSE(alive.expired());
  kl::synchronize();
  EXPECT_TRUE(alive.expired());
  std::vector<int> host(32);
  EXPECT_ERROR(kl::ArgumentError, kl::borrow(host.data(), kl::int32, {32}, "cuda"), "not memory of cuda");
}

TEST_F(Application, ItsCurrentContextStays) {
  CUcontext own = nullptr, current = nullptr;
#if CUDA_VERSION >= 13000
  ASSERT_EQ(cuda->cuCtxCreate(&own, nullptr, 0, 0), CUDA_SUCCESS);
#else
  ASSERT_EQ(cuda->cuCtxCreate(&own, 0, 0), CUDA_SUCCESS);
#endif
  EXPECT_EQ(kl::sum(kl::arange(5)).item<int>(), 10);
  cuda->cuCtxGetCurrent(&current);
  EXPECT_EQ(current, own);
  cuda->cuCtxDestroy(own);
}
#endif

}  // namespace
