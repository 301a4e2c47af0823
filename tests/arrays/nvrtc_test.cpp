#ifdef KERNLINK_WITH_CUDA

#include "support/idle_gpu.hpp"

namespace {

using NvrtcArrays = WithIdleGpu;

TEST_F(NvrtcArrays, EveryMethodCompilesWithinAGroupsSharedMemory) {
  for (const kl::DType type : {kl::float32, kl::int64, kl::complex128}) {
    const kl::Array a = kl::ones({100, 20000}, {type, gpu->device()}).copy_to_device();
    for (const int axis : {0, 1}) {
      kl::sum(a, {axis});
      kl::cumsum(a, {axis});
      if (type.is_complex()) continue;
      kl::argmax(a, {axis});
      kl::sort(a, {axis});
      kl::argsort(a, {axis, true});
    }
    kl::transpose(a).clone();
    kl::evaluate(kl::std(a, {0}), kl::prod(a), kl::cumprod(a, {1}));
    kl::gather(a, {a != 0});
    kl::dot(kl::sparse::load(a), a.slice(0));
  }
  const kl::Array whole = kl::ones({300, 300}, {kl::int16, gpu->device()}).copy_to_device();
  kl::matmul(whole, whole);
  kl::fold_list("a * 0.5 + b", 0, whole);
  kl::histogram(whole, {.range = {{0, 5}}, .weights = whole});
  const kl::random::Generator rng(0);
  kl::evaluate(rng.normal(0, 1, {.size = {{9}}, .device = gpu->device()}) +
               rng.integers(0, 5, {.size = {{9}}}));
  EXPECT_GT(gpu->kernel_stats().compiles, 60);
}

TEST_F(NvrtcArrays, EachWayOfPricingCompiles) {
  const kl::finance::Terms terms{
      .spot = 9, .strike = 9, .expiry = 1, .rate = 0.1, .volatility = 0.2, .device = gpu->device()};
  kl::finance::price(std::vector<std::string>{"european", "american", "asian_arithmetic", "lookback_fixed"},
                     "put", terms);
  kl::finance::Terms dated = terms;
  dated.barrier = 8;
  dated.fixings = 3;
  kl::finance::price("barrier_down_in", "put", dated);
  kl::finance::Terms wild = terms;
  wild.volatility = 4;
  wild.strike = kl::load({5.0, 500.0});
  wild.method = "monte_carlo";
  kl::finance::price("asian_arithmetic", "call", wild);
  kl::finance::price("european", "call", wild);
  // Two closed forms, a tree, three ways to simulate an average, and claims with and without dates.
  EXPECT_EQ(gpu->kernel_stats().compiles, 8);

  kl::finance::Terms own = terms;
  own.strike = kl::finance::not_given;
  own.paths = 4;
  kl::finance::paths(own);
  // A payment that reads no path has no pilot, whose results an idle GPU would not write.
  kl::finance::simulate({"steps"}, own);
  EXPECT_EQ(gpu->kernel_stats().compiles, 10);
}

}  // namespace

#endif
