// Checked launches, timing and tuning. Python's tests have each kind of fault; these run under the
// sanitizers.
#include "support/devices.hpp"

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Workbench : public support::DeviceTest {};
ON_EACH_DEVICE(Workbench);

template <class Launch>
kl::CheckError::Report report_of(const Launch& launch) {
  try {
    launch();
  } catch (const kl::CheckError& error) {
    return error.report();
  }
  return {.kind = "none", .kernel = ""};
}

TEST_P(Workbench, AWritePastTheEndIsNamedAndChangesNothing) {
  const kl::Kernel fill =
      kernel("KERNEL void fill(GLOBAL int* a, int n) { if (INDEX(x) <= n) a[INDEX(x)] = 1; }")
          .with({.block = 32, .check = true});
  const kl::Array a = kl::load(std::vector<int>(20, 7));
  const auto report = report_of([&] { fill(a, 20); });
  EXPECT_EQ(std::tuple(report.kind, report.kernel, report.parameter, report.index),
            std::tuple("out_of_bounds", "fill", "a", 20));
  EXPECT_THAT(a.get<int>(), Each(7));
  fill(a, 19);
  EXPECT_THAT(a.get<int>(), Each(1));
}

TEST_P(Workbench, TuningRefusesAVariantWithOtherResults) {
  const kl::Kernel add = kernel("KERNEL void add(GLOBAL int* a) { a[INDEX(x)] += BY; }");
  const kl::Array a = kl::load(std::vector<int>(8, 1));
  const kl::Tuning tuning = add.tune({.block = {4, 8}, .defines = {{"BY", {"2", "3"}}}}, a);
  ASSERT_EQ(tuning.variants.size(), 4);
  EXPECT_THAT(tuning.variants[3].failure, HasSubstr("has 4, but the first variant gave 3"));
  EXPECT_GT(tuning.best().kernel.time(a).median_ms, 0);
  tuning.best().kernel(a);
  EXPECT_THAT(a.get<int>(), Each(3));
}

TEST(Checker, ARaceHasBothSides) {
  const kl::Kernel swap(R"(__global__ void swap(int* a, bool waits) {
    __shared__ int tile[2];
    int* mine = new int(a[threadIdx.x]);
    tile[threadIdx.x] = *mine;
    delete mine;
    if (waits) __syncthreads();
    a[threadIdx.x] = tile[1 - threadIdx.x];
  })");
  const kl::Kernel checked = swap.with({.device = kl::Device("cpu"), .check = true});
  std::vector<int> values{1, 2};
  const auto report = report_of([&] { checked(values, false); });
  ASSERT_EQ(report.kind, "race");
  ASSERT_TRUE(report.place && report.other);
  EXPECT_EQ(
      std::tuple(report.place->line, report.place->thread[0], report.other->line, report.other->thread[0]),
      std::tuple(4, 1, 7, 0));
  checked(values, true);
  EXPECT_THAT(values, ElementsAre(2, 1));
}

}  // namespace
