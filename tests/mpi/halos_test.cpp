#include "mpi/ranks.hpp"

namespace {

TEST_F(Ranks, HalosHoldWhatNumpyPadGives) {
  // numpy.pad([1, 2, 3, 4], 5, mode)
  const std::vector<std::pair<kl::image::Padding, std::vector<int>>> table{
      {"edge", {1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 4, 4, 4, 4}},
      {"reflect", {2, 3, 4, 3, 2, 1, 2, 3, 4, 3, 2, 1, 2, 3}},
      {"symmetric", {4, 4, 3, 2, 1, 1, 2, 3, 4, 4, 3, 2, 1, 1}},
      {"wrap", {4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1}},
      {0, {0, 0, 0, 0, 0, 1, 2, 3, 4, 0, 0, 0, 0, 0}}};
  for (const auto& [padding, padded] : table) {
    const mpi::HaloArray array(mpi::scatter(world, kl::load({1, 2, 3, 4})), 5, padding);
    const auto [first, count] = array.inner().rows();
    const kl::Array expected = kl::load(padded).slice(kl::Slice{first, first + count + 10});
    expect_same(array.padded(), expected);
    array.padded().assign(-1);
    array.inner().local().assign(expected.slice(kl::Slice{5, -5}) * 3);
    array.exchange();
    expect_same(array.padded(), expected * 3);
  }
  EXPECT_ERROR(kl::ArgumentError, mpi::HaloArray(mpi::scatter(world, sample({3})), is_last ? -1 : 1),
               "not -1");
}

TEST_F(Ranks, FiltersAreThoseOfOneDevice) {
  const kl::Array weights = sample({4, 3});
  for (const std::int64_t rows : row_counts) {
    const kl::Array a = sample({rows, 9}),
                    picture = kl::as_image(sample({rows, 6, 3}, kl::uint8), {.range = 63});
    const mpi::SplitArray x = mpi::scatter(world, a), split = mpi::scatter(world, picture);
    for (const kl::image::Padding& padding : std::vector<kl::image::Padding>{"reflect", "wrap", 7}) {
      expect_same(mpi::gather(mpi::image::convolve(x, weights, {.padding = padding})),
                  kl::image::convolve(a, weights, {.padding = padding}));
      expect_same(mpi::gather(mpi::image::opening(split, 2, {.padding = padding})),
                  kl::image::opening(picture, 2, {.padding = padding}));
    }
    expect_same(mpi::gather(mpi::image::gaussian(x, 1.1)), kl::image::gaussian(a, 1.1), 1e-4);
    expect_same(mpi::gather(mpi::image::box_filter(split, {3, 1})), kl::image::box_filter(picture, {3, 1}));
    expect_same(mpi::gather(mpi::image::dilate(x, {.mask = weights > 9})),
                kl::image::dilate(a, {.mask = weights > 9}));
  }
}

TEST_F(Ranks, AFiltersFailureReachesAll) {
  const mpi::SplitArray x = mpi::scatter(world, sample({6, 2}));
  EXPECT_ERROR(
      kl::ArgumentError,
      mpi::filter(x, 1, [&](const kl::Array& rows) { return is_last ? rows.slice(kl::Slice{1}) : rows; }),
      "keep the number of rows");
  EXPECT_ERROR(kl::ArgumentError, mpi::image::erode(x, -1), "radius");
  EXPECT_ERROR(kl::ArgumentError, mpi::image::erode(x, 1, {.out = x.local()}), "`out`");
  if (world.size() == 1) return;
  EXPECT_ERROR(kl::ArgumentError, mpi::image::gaussian(x, is_last ? 1 : 0.9), "gaussian", "[0.9]", "[1]");
}

}  // namespace
