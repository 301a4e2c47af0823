#include <cmath>
#include <numeric>
#include <random>

#include "base/settings.hpp"
#include "support/devices.hpp"

namespace {

using kl::Slice;
using testing::ElementsAre;

class Fusion : public support::DeviceTest {};
ON_EACH_DEVICE(Fusion);

std::vector<float> random_floats(std::size_t count, unsigned seed) {
  std::mt19937 generator(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-3, 3)(generator);
  return values;
}

TEST_P(Fusion, AChainIsOneKernelAndNoTemporaries) {
  const kl::Array a = kl::load(random_floats(4096, 1)), b = kl::load(random_floats(4096, 2));
  const kl::Array chain = kl::sqrt(a * a + b * b) * kl::exp(-b) + 0.5 * kl::sin(a);
  EXPECT_TRUE(chain.info().pending);
  EXPECT_THAT(kl::kernel_source(chain), testing::HasSubstr("sqrt(a)"));
  EXPECT_EQ(kernels().launches, 0);
  kl::evaluate(chain);
  EXPECT_EQ(kernels().launches, 1);
  EXPECT_EQ(memory().live_bytes, 3 * a.nbytes());
  kl::evaluate(kl::sum((a - b) * (a - b)));
  EXPECT_EQ(kernels().launches, 2);
  EXPECT_LT(memory().peak_bytes, 4 * a.nbytes());
}

TEST_P(Fusion, NumbersAndSizesAreNotCompiledIn) {
  kl::evaluate(kl::load({1, 2}) * 3 + 1);
  const std::int64_t compiles = kernels().compiles;
  EXPECT_THAT((kl::load({1, 2, 3}) * 7 + 5).get<int>(), ElementsAre(12, 19, 26));
  EXPECT_EQ(kernels().compiles, compiles);
}

TEST_P(Fusion, TwoExpressionsNeverShareAKernelWrongly) {
  const kl::Array x = kl::load({5}), y = kl::load({2}), p = x + y, m = x - y;
  const kl::Array first = p - m, second = m - p;
  EXPECT_EQ(first.item<int>(), 4);
  EXPECT_EQ(second.item<int>(), -4);
}

TEST_P(Fusion, NothingContractsAcrossSteps) {
  const std::vector<float> first = random_floats(5000, 3), second = random_floats(5000, 4);
  const kl::Array a = kl::load(first), b = kl::load(second), x = a * b;
  EXPECT_EQ(kl::min(x - kl::min(x)).item<float>(), 0);
  const std::vector<float> got = (a * b + a / b - kl::sqrt(kl::abs(a))).get<float>();
  for (std::size_t index = 0; index < got.size(); ++index) {
    const volatile float product = first[index] * second[index];
    ASSERT_EQ(got[index], product + first[index] / second[index] - std::sqrt(std::abs(first[index])));
  }
}

TEST_P(Fusion, AResultDoesNotDependOnItsPosition) {
  const kl::Array a = kl::load(random_floats(5000, 5));
  const auto formula = [](const kl::Array& x) { return kl::sin(x) + kl::exp(x) * kl::tanh(x); };
  const std::vector<float> whole = formula(a).get<float>();
  EXPECT_EQ(formula(a.slice(Slice{4993})).get<float>(), std::vector(whole.begin() + 4993, whole.end()));
  EXPECT_EQ(formula(kl::flip(a)).get<float>(), std::vector(whole.rbegin(), whole.rend()));
}

TEST_P(Fusion, AValueThatWasFusedOnceIsStoredAtItsNextUse) {
  const kl::Array x = kl::load(random_floats(4096, 1)) * 3;
  kl::evaluate(kl::sum(x));
  EXPECT_TRUE(x.info().pending);
  kl::evaluate(x + 1);
  EXPECT_FALSE(x.info().pending);
}

TEST_P(Fusion, AGraphStaysBounded) {
  for (const bool lazy_terms : {true, false}) {
    kl::Array total = kl::zeros({64}, {.dtype = kl::float32});
    std::int64_t compiles = 0, peak = 0;
    for (int round = 0; round < 10000; ++round) {
      total =
          total + (lazy_terms ? kl::ones({64}, {.dtype = kl::float32}) : kl::load(std::vector<float>(64, 1)));
      if (round == 4000) std::tie(compiles, peak) = std::pair(kernels().compiles, memory().peak_bytes);
    }
    EXPECT_EQ(kernels().compiles, compiles);
    EXPECT_EQ(memory().peak_bytes, peak);
    EXPECT_EQ(total.get<float>(), std::vector<float>(64, 10000));
  }
}

TEST_P(Fusion, TheOutputMayBeAnInput) {
  constexpr int count = 1000000;
  const kl::Array a = kl::arange(count, {.dtype = kl::int32});
  a.assign(kl::flip(a));
  std::vector<int> expected(count);
  std::iota(expected.rbegin(), expected.rend(), 0);
  EXPECT_TRUE(a.get<int>() == expected);
  a.slice(Slice{1}) -= a.slice(Slice{0, -1});
  EXPECT_EQ(kl::max(a.slice(Slice{1})).item<int>(), -1);
  EXPECT_EQ(kl::min(a).item<int>(), -1);
}

TEST_P(Fusion, EmptyArraysWork) {
  const kl::Array empty = kl::load(std::vector<float>{});
  EXPECT_THAT((empty + empty).get<float>(), ElementsAre());
  EXPECT_THAT((kl::zeros({0, 1}) + kl::ones({3})).shape(), ElementsAre(0, 3));
  EXPECT_THAT(empty.clone().copy_to_device().astype(kl::int8).get<int>(), ElementsAre());
  empty += 1;
  EXPECT_EQ(kl::sum(empty).item<float>(), 0);
  EXPECT_ERROR(kl::ArgumentError, kl::max(empty), "max", "empty");
}

TEST_P(Fusion, EverySizeAroundATileIsRight) {
  std::vector<std::int64_t> sizes{1, 2, 3, 3000001};
  for (std::int64_t edge = 4; edge <= 1 << 19; edge *= 2)
    sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});
  std::vector<int> values(3000002);
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index] = static_cast<int>(index * 7919 % 251);
  for (const kl::DType type : {kl::uint8, kl::int32}) {
    const kl::Array all = kl::load(values, {.dtype = type});
    for (const std::int64_t size : sizes) {
      for (const std::int64_t start : {0, 1}) {
        const kl::Array part = all.slice(Slice{start, start + size});
        std::vector<int> expected(values.begin() + start, values.begin() + start + size);
        ASSERT_EQ(kl::sum(part).item<std::int64_t>(), std::accumulate(expected.begin(), expected.end(), 0L))
            << size;
        for (int& value : expected) value ^= 5;
        ASSERT_TRUE((part ^ 5).get<int>() == expected) << size;
      }
    }
  }
}

TEST_P(Fusion, BroadcastsReachEveryElement) {
  for (const auto& [rows, columns] : {std::pair<int, int>{3000000, 2}, {301, 67}, {129, 64}, {2, 70001}}) {
    const kl::Array row = kl::arange(columns, {.dtype = kl::int32}).copy_to_device();
    const kl::Array column = kl::arange(rows, {.dtype = kl::int32}).reshape({rows, 1});
    const kl::Array grid = column * columns + row;
    const std::int64_t count = std::int64_t{rows} * columns;
    EXPECT_EQ(kl::sum(grid).item<std::int64_t>(), count * (count - 1) / 2);
    const std::vector<int> got = grid.get<int>(), turned = (kl::transpose(grid) + 0).get<int>();
    for (int index = 0; index < count; ++index) {
      ASSERT_EQ(got[index], index);
      ASSERT_EQ(turned[index], index % rows * columns + index / rows);
    }
  }
}

TEST_P(Fusion, ReductionsCarryNanAndKeepTheirBound) {
  std::vector<float> values = random_floats(1 << 22, 6);
  for (float& value : values) value = std::abs(value);
  const double exact = std::accumulate(values.begin(), values.end(), 0.0);
  const kl::Array a = kl::load(values);
  EXPECT_NEAR(kl::sum(a).item<double>(), exact, exact * 1e-6);
  EXPECT_EQ(kl::max(a).item<float>(), std::ranges::max(values));
  a.slice(123456).assign(NAN);
  EXPECT_TRUE(std::isnan(kl::min(a).item<float>()));
  EXPECT_TRUE(std::isnan(kl::max(a).item<float>()));

  EXPECT_EQ(kl::sum(kl::ones({4096}, {.dtype = kl::float16})).item<float>(), 4096);
  EXPECT_EQ(kl::sum(kl::load({true, false, true})).item<std::int64_t>(), 2);
  EXPECT_EQ(kl::min(kl::load({true, true})).item<bool>(), true);
  EXPECT_EQ(kl::max(kl::load<std::int64_t>({INT64_MIN})).item<std::int64_t>(), INT64_MIN);
  EXPECT_EQ(kl::min(kl::load<std::uint64_t>({UINT64_MAX})).item<std::uint64_t>(), UINT64_MAX);
  EXPECT_EQ(kl::sum(kl::full({5000}, std::complex<float>(1, -2), {.dtype = kl::complex64}))
                .item<std::complex<float>>(),
            std::complex<float>(5000, -10000));
  EXPECT_ERROR(kl::ArgumentError, kl::min(kl::zeros({1}, {.dtype = kl::complex64})), "no order");
}

TEST_P(Fusion, PositionsPast32BitsAreRight) {
  constexpr std::int64_t size = (1LL << 31) + 5, place = (1LL << 31) + 3;
  if (!kl::settings::variable("KERNLINK_TEST_FULL") || size > device().info().max_allocation_bytes) {
    GTEST_SKIP() << "it needs KERNLINK_TEST_FULL, and an array of 2 GiB";
  }
  const kl::Array bytes = kl::zeros({size}, {.dtype = kl::uint8});
  bytes.slice(place).assign(1);
  EXPECT_EQ(kl::max(kl::where(bytes, kl::arange(size), 0)).item<std::int64_t>(), 2147483651);
  EXPECT_EQ(kl::sum(bytes.slice(Slice{1}).reshape({2, -1}) * kl::load<std::uint8_t>({3, 7}).reshape({2, 1}))
                .item<int>(),
            7);
  const kl::HostArray back = bytes.get();
  EXPECT_EQ(back.values<std::uint8_t>()[place], 1);
}

}  // namespace
