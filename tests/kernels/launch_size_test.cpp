#include "support/devices.hpp"

namespace {

using testing::ElementsAre;

class LaunchSize : public support::DeviceTest {
 protected:
  /// The grid and then the block of a launch whose largest arrays have these shapes.
  std::vector<int> sizes(const kl::LaunchOptions& options, const kl::Shape& first,
                         const kl::Shape& second = {1}) {
    if (!report_) {
      report_ = kernel(R"(KERNEL void report(GLOBAL int* out, GLOBAL char* a, GLOBAL char* b) {
        if (INDEX(x) + INDEX(y) + INDEX(z) > 0) return;
        out[0] = BLOCKS(x); out[1] = BLOCKS(y); out[2] = BLOCKS(z);
        out[3] = BLOCK(x); out[4] = BLOCK(y); out[5] = BLOCK(z);
      })");
    }
    std::vector<int> out(6);
    report_->with(options)(out, kl::allocate(kl::int8, first), kl::allocate(kl::int8, second));
    return out;
  }

 private:
  std::optional<kl::Kernel> report_;
};
ON_EACH_DEVICE(LaunchSize);

TEST_P(LaunchSize, TheLargestArrayDecides) {
  EXPECT_THAT(sizes({}, {1000}), ElementsAre(4, 1, 1, 256, 1, 1));
  EXPECT_THAT(sizes({}, {100}), ElementsAre(1, 1, 1, 100, 1, 1));
  EXPECT_THAT(sizes({.threads = {3, 40}}, {1}), ElementsAre(1, 3, 1, 3, 16, 1));
  EXPECT_THAT(sizes({}, {2, 2}, {1025}), ElementsAre(5, 1, 1, 256, 1, 1));
  EXPECT_THAT(sizes({.block = 256}, {30, 40}, {40, 30}), ElementsAre(5, 1, 1, 256, 1, 1));
  EXPECT_THAT(sizes({.block = {16, 16}}, {17, 49, 3}), ElementsAre(4, 2, 1, 16, 16, 1));
  EXPECT_THAT(sizes({.block = {4, 2, 2}}, {9, 6, 5}), ElementsAre(2, 3, 5, 4, 2, 2));
}

TEST_P(LaunchSize, ThreadsRoundUpAndAGridCountsBlocks) {
  EXPECT_THAT(sizes({.threads = {257}}, {1}), ElementsAre(2, 1, 1, 256, 1, 1));
  EXPECT_THAT(sizes({.threads = {33, 16}}, {1}), ElementsAre(3, 1, 1, 16, 16, 1));
  EXPECT_THAT(sizes({.grid = {3, 2}, .block = {16, 16}}, {1}), ElementsAre(3, 2, 1, 16, 16, 1));
  EXPECT_THAT(sizes({.threads = {0}}, {1}), ElementsAre(0, 0, 0, 0, 0, 0));
}

TEST_P(LaunchSize, WhatCannotBeToldOrRunIsAnError) {
  EXPECT_ERROR(kl::ArgumentError, sizes({}, {30, 40}), "(30, 40)", "`block`");
  EXPECT_ERROR(kl::ArgumentError, sizes({.block = {16, 16}}, {30, 90}, {90, 30}), "(30, 90) and (90, 30)");
  EXPECT_ERROR(kl::ArgumentError, sizes({.block = {16, 16}}, {100}), "2-D block", "(100)");
  EXPECT_ERROR(kl::ArgumentError, sizes({.threads = 1, .grid = 1}, {1}), "not both");
  EXPECT_ERROR(kl::ArgumentError, sizes({.grid = 1}, {1}), "needs a `block`");
  EXPECT_ERROR(kl::ArgumentError, sizes({.threads = -1}, {1}), "negative");
  EXPECT_ERROR(kl::ArgumentError, sizes({.block = 0}, {9}), "block 0");
  EXPECT_ERROR(kl::ArgumentError, sizes({.threads = 1, .block = {512, 512}}, {9}), "262144 threads");
  EXPECT_ERROR(kl::ArgumentError, sizes({.threads = INT64_MAX}, {1}), "blocks along x");
  EXPECT_ERROR(kl::ArgumentError, sizes({.shared = 1LL << 40}, {9}), "shared");
  if (runs_cuda()) {
    EXPECT_ERROR(kl::ArgumentError, sizes({.grid = {1, 65536}, .block = 1}, {1}), "along y", "65535");
  }
}

TEST_P(LaunchSize, SharedMemoryIsSizedAtLaunch) {
  const std::string body = R"( {
    held[LANE(x) * 300] = a[INDEX(x)];
    BARRIER;
    a[INDEX(x)] = held[(BLOCK(x) - 1 - LANE(x)) * 300];
  })";
  const kl::Array a = kl::load({1, 2, 3, 4, 5, 6, 7, 8});
  const std::int64_t most = device().info().shared_memory_bytes;
  if (runs_cuda()) {
    const kl::Kernel reverse =
        kernel("extern __shared__ int held[]; KERNEL void reverse(int* a)" + body, {.block = 4});
    reverse.with({.shared = most})(a);
    EXPECT_ERROR(kl::ArgumentError, reverse.with({.shared = most + 1})(a), std::to_string(most));
  } else {
    const kl::Kernel reverse =
        kernel("KERNEL void reverse(GLOBAL int* a, __local int* held)" + body, {.block = 4});
    reverse(a, kl::Local(4800));
    EXPECT_ERROR(kl::ArgumentError, reverse(a, kl::Local(most + 1)), std::to_string(most));
    EXPECT_ERROR(kl::ArgumentError, reverse(a, 4800), "Local(nbytes)");
  }
  EXPECT_THAT(a.get<int>(), ElementsAre(4, 3, 2, 1, 8, 7, 6, 5));
}

}  // namespace
