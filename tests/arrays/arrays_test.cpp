// The values are swept from Python. These are the C++ spellings, and what needs threads or a memory limit.
#include <numeric>
#include <sstream>
#include <thread>

#include "support/devices.hpp"

namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

class Arrays : public support::DeviceTest {};
ON_EACH_DEVICE(Arrays);

kl::Array make_grid(kl::DType type = kl::float64) {
  return kl::load({4, 1, 7, 2, 9, 3}, {type}).reshape({2, 3});
}

TEST_P(Arrays, OptionsNameAxesAsPythonDoes) {
  const kl::Array grid = make_grid();
  EXPECT_THAT(kl::sum(grid, {.axis = 0}).get<int>(), ElementsAre(6, 10, 10));
  EXPECT_EQ(kl::max(grid, {.axis = {0, -1}, .keepdims = true}).shape(), (kl::Shape{1, 1}));
  EXPECT_THAT(kl::std(grid, {.axis = 0}).get<double>(), ElementsAre(1, 4, 2));
  EXPECT_THAT(kl::sort(grid, {.descending = true}).get<int>(), ElementsAre(7, 4, 1, 9, 3, 2));
  EXPECT_THAT(kl::fold_list("a + b", 0, grid).get<int>(), ElementsAre(0, 4, 5, 12, 14, 23));
  kl::scatter(grid, {kl::Slice{}, kl::load({0})}, 5);
  EXPECT_THAT(kl::gather(grid, {grid > 4}).get<int>(), ElementsAre(5, 7, 5, 9));
}

TEST_P(Arrays, ViewsShareTheirElements) {
  const kl::Array grid = make_grid();
  kl::split(grid, std::vector<std::int64_t>{1}, 1)[0].assign(0);
  kl::diagonal(kl::fliplr(grid)).assign(8);
  // The first is a view of one element. The second is a copy, since a column has gaps.
  kl::swapaxes(grid, 0, 1).slice(2, 1).assign(5);
  kl::ravel(grid.slice(kl::Slice{}, 1)).assign(6);
  EXPECT_THAT(grid.get<int>(), ElementsAre(0, 1, 8, 0, 8, 5));
  EXPECT_ERROR(kl::IndexError, kl::gather(grid, {kl::load({2})}), "index 2 is outside axis 0");
  EXPECT_ERROR(kl::linalg::LinAlgError, kl::linalg::inv(grid), "is not square");
}

TEST_P(Arrays, BracesAreSlicesAndResultsUnpack) {
  const kl::Array grid = make_grid();
  EXPECT_THAT(grid({}, {1, {}}).get<int>(), ElementsAre(1, 7, 9, 3));
  EXPECT_THAT(grid(-1, {{}, {}, -2}).get<int>(), ElementsAre(3, 2));
  EXPECT_EQ(grid({}, kl::newaxis, {0, 2}).shape(), (kl::Shape{2, 1, 2}));
  EXPECT_THAT(grid(grid > 3).get<int>(), ElementsAre(4, 7, 9));
  grid(0, {0, 2}) += 5;
  const auto [values, counts] = kl::unique_counts(grid);
  EXPECT_THAT(values.get<int>(), ElementsAre(2, 3, 6, 7, 9));
  EXPECT_THAT(counts.get<int>(), ElementsAre(1, 1, 1, 1, 2));
  const auto [greatest, places] = kl::top_k(grid, 2);
  EXPECT_THAT(greatest.get<int>(), ElementsAre(9, 7, 9, 3));
  EXPECT_THAT(places.get<int>(), ElementsAre(0, 2, 1, 2));
  EXPECT_EQ(kl::block({{grid, grid}, {grid, grid}}).shape(), (kl::Shape{4, 6}));
  EXPECT_ERROR(kl::AxisError, kl::sum(grid, {.axis = 2}), "has no axis 2");
}

TEST_P(Arrays, AStreamPrintsTheValuesOrTheEndsOfLongAxes) {
  std::ostringstream text;
  text << make_grid() / 2 << ' ' << kl::arange(5000) << ' ' << kl::sum(make_grid());
  EXPECT_EQ(text.str(), "[[2, 0.5, 3.5],\n [1, 4.5, 1.5]] [0, 1, 2, ..., 4997, 4998, 4999] 26");
}

TEST_P(Arrays, ProductsAndSolutions) {
  const kl::Array grid = make_grid();
  const kl::Array square = kl::matmul(grid, kl::transpose(grid));
  EXPECT_THAT(square.get<int>(), ElementsAre(66, 38, 38, 94));
  EXPECT_THAT(kl::linalg::solve(square, kl::load({142, 226})).get<double>(),
              Pointwise(DoubleNear(1e-12), {1.0, 2.0}));
  const auto sparse = kl::sparse::load(kl::load({5, 6}), kl::load({2, 0}), kl::load({0, 1, 2}), {2, 3});
  EXPECT_THAT(kl::dot(sparse, grid.slice(0)).get<int>(), ElementsAre(35, 24));
}

TEST_P(Arrays, EachTypesProductIsTheLibrarys) {
  for (const kl::DType type : {kl::float32, kl::complex64}) {
    // CLBlast takes PoCL 20 s to compile for each type.
    if (type.is_complex() && std::getenv("KERNLINK_TEST_FULL") == nullptr) break;
    const kl::Array a = make_grid(type);
    EXPECT_THAT(kl::matmul(kl::transpose(a), a).slice(1).get<std::complex<float>>(),
                ElementsAre(22.0F, 82.0F, 34.0F));
    EXPECT_THAT(kl::matmul(a, kl::stack({kl::transpose(a), -kl::transpose(a)}))
                    .slice(1, 0)
                    .get<std::complex<float>>(),
                ElementsAre(-66.0F, -38.0F));
  }
}

TEST_P(Arrays, AFusedInputTooLargeForTheDeviceIsComputedInParts) {
  constexpr std::int64_t rows = 1000, columns = 250;
  std::vector<float> counting(rows * columns);
  std::iota(counting.begin(), counting.end(), 0.0F);
  kl::set_memory_limit(memory().live_bytes + (7 << 19));
  kl::Array total = kl::load({counting, {rows, columns}});
  for (int term = 0; term < 5; ++term) total = total + kl::load({counting, {rows, columns}});
  EXPECT_THAT(kl::max(total, {.axis = 1}).slice(kl::Slice{0, 2}).get<int>(), ElementsAre(6 * 249, 6 * 499));
  kl::set_memory_limit({});
}

TEST_P(Arrays, AnotherThreadMayComputeAnInputAndThenWriteItsSource) {
  for (int turn = 0; turn < 200; ++turn) {
    const kl::Array source = kl::load(std::vector<int>(64, 1)).reshape({8, 8}), doubled = source * 2;
    const std::jthread writer([&] { source.assign(5); });
    ASSERT_EQ(kl::sum(doubled, {.axis = 0}).get<int>(), std::vector(8, 16));
  }
}

}  // namespace
