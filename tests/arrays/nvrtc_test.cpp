#ifdef KERNLINK_WITH_CUDA

#include "graph/operators.hpp"
#include "support/idle_gpu.hpp"

namespace {

using NvrtcArrays = WithIdleGpu;

TEST_F(NvrtcArrays, EveryMethodCompilesWithinAGroupsSharedMemory) {
  for (const kl::DType type : {kl::float32, kl::int64, kl::complex128}) {
    const kl::Array a = kl::ones({100, 20000}, {type, gpu->device()}).copy_to_device();
    for (const int axis : {0, 1}) {
      kl::evaluate(kl::sum(a, {axis}), a - kl::sum(a, {axis, true}));
      kl::cumsum(a, {axis});
      if (type.is_complex()) continue;
      kl::argmax(a, {axis});
      kl::sort(a, {axis});
      kl::argsort(a, {axis, true});
    }
    kl::evaluate(kl::transpose(a).clone());
    kl::evaluate(kl::std(a, {0}), kl::prod(a), kl::cumprod(a, {1}));
    kl::evaluate(kl::gather(a, {a != 0}), kl::dot(kl::sparse::load(a), a.slice(0)));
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

TEST_F(NvrtcArrays, TheInterpreterIsCompiledAgainOnlyForARarerFunction) {
  gpu->interpreter = nullptr;
  const auto run = [&](kl::DType type, std::string_view function) {
    kl::Array x = kl::load(std::vector<float>(9, 1), {.dtype = type, .device = gpu->device()});
    for (int turn = 0; turn < 10; ++turn) x = kl::detail::call(function, std::array{kl::Operand(x)}) + x;
    kl::evaluate(x);
    return gpu->kernel_stats().compiles;
  };
  EXPECT_EQ(run(kl::float32, "sin"), 1);
  EXPECT_EQ(run(kl::int64, "abs"), 1);
  EXPECT_EQ(run(kl::float16, "erf"), 2);
  EXPECT_EQ(run(kl::complex128, "conj"), 2);
  EXPECT_EQ(gpu->kernel_stats().launches, 4);
}

TEST_F(NvrtcArrays, SearchesFoldsAndSamplersCompile) {
  const std::int64_t before = gpu->kernel_stats().compiles;
  for (const kl::DType type : {kl::float32, kl::int64, kl::complex128}) {
    const kl::Array row = kl::ones({5000}, {type, gpu->device()}).copy_to_device();
    kl::searchsorted(row, row);
    kl::ufunc::accumulate("subtract", row);
    kl::ufunc::at("add", row, {kl::load({1, 1, 7})}, 2);
    kl::concat(std::vector(20, row));
  }
  const kl::Array keys = kl::ones({1 << 17}, {kl::int64, gpu->device()}).copy_to_device();
  kl::ufunc::at("add", keys, {kl::clip(keys, 0, 9)}, 2);
  kl::argsort(keys);
  kl::convolve(keys.astype(kl::float32), kl::ones({99}, {kl::float32}));
  const kl::random::Generator rng(0);
  for (const kl::DType type : {kl::float32, kl::float64}) {
    const kl::random::Options nine{.size = {{9}}, .dtype = type, .device = gpu->device()};
    const kl::Array sample =
        rng.beta(1, 2, nine) + rng.noncentral_chisquare(2, 3, nine) + rng.vonmises(0, 1, nine);
    kl::evaluate(kl::frexp(sample).first + rng.binomial(9, 0.5, {nine.size, {}, nine.device}));
  }
  EXPECT_GE(gpu->kernel_stats().compiles, before + 11);
}

TEST_F(NvrtcArrays, EveryFunctionCompilesForEveryCategory) {
  for (const kl::DType type : {kl::bool_, kl::int8, kl::uint64, kl::float16, kl::float64, kl::complex64}) {
    kl::Array all = kl::load({1, 1}, {type, gpu->device()});
    for (const kl::detail::Function& function : kl::detail::functions()) {
      // The idle GPU's answer to the check of an exponent would refuse it.
      if (kl::find_operator(function.name)->code_for(type).empty() ||
          (function.name == "pow" && type == kl::int8))
        continue;
      all = kl::detail::call(function.name, std::vector<kl::Operand>(function.arity, all)).astype(type);
    }
    const std::int64_t before = gpu->kernel_stats().compiles;
    kl::evaluate(all);
    EXPECT_GT(gpu->kernel_stats().compiles, before) << type;
  }
}

TEST_F(NvrtcArrays, ChainsOfDivisionsAndPowersFinishCompiling) {
  for (const kl::DType type : {kl::int32, kl::int64}) {
    const kl::Array a = kl::load({1, 1}, {type, gpu->device()});
    for (const kl::Array& chain :
         {kl::floor_divide(a, 6) % 5, kl::floor_divide(a % 6, 5),
          kl::pow(kl::pow(kl::pow(kl::pow(3, a), 7) + 3, 5).astype(kl::float32).astype(type), 3)})
      kl::evaluate(chain);
  }
  EXPECT_GE(gpu->kernel_stats().compiles, 6);
}

TEST_F(NvrtcArrays, KernelsThatGoOverRowsSeveralTimesCompile) {
  for (const std::int64_t length : {10, 1000, 10001}) {
    const kl::Array x = kl::load({std::vector<float>(3 * length), {3, length}}, {.device = gpu->device()});
    const std::int64_t before = gpu->kernel_stats().launches;
    kl::Array result = kl::exp(kl::roll(x, {1}, {0}) - kl::max(x, {1, true}));
    result = result / kl::sum(result, {1, true});
    kl::evaluate(result);
    EXPECT_EQ(gpu->kernel_stats().launches, before + 1) << length;
  }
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
