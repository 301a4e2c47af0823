#include "mpi/ranks.hpp"

namespace {

TEST_F(Ranks, ScatterSplitsEvenlyAndGatherJoins) {
  for (const std::int64_t rows : {0, 1, 2, 7}) {
    const kl::Array whole = kl::arange(rows * 3).reshape({rows, 3});
    const mpi::SplitArray split = mpi::scatter(world, is_last ? whole : kl::Array(), world.size() - 1);
    const auto [first, count] = split.rows();
    EXPECT_EQ(count, (rows + world.size() - 1 - world.rank()) / world.size());
    EXPECT_EQ(split.shape(), whole.shape());
    EXPECT_EQ(split.local().device(), world.device());
    expect_same(split.local(), kl::arange(first * 3, (first + count) * 3).reshape({count, 3}));
    expect_same(mpi::gather(split), whole);
    expect_same(mpi::gather(split, 0), whole.slice(kl::Slice{0, world.rank() == 0 ? rows : 0}));
  }
  const kl::Array picture = kl::as_image(sample({5, 4, 3}, kl::uint16), {.range = 1023}),
                  vectors = kl::load(sample({4, 3}).get(), {.dtype = "float32x3"});
  for (const kl::Array& whole : {picture, vectors, kl::transpose(sample({3, 5}))})
    expect_same(mpi::gather(mpi::scatter(world, whole)), whole);
}

TEST_F(Ranks, SpreadsAndProductsAreRightAtTheEndsOfTheirRange) {
  const auto split = [&](const kl::Array& whole) { return mpi::scatter(world, whole); };
  const kl::Array huge = kl::load({1e38F, 3e38F, 3e38F, 1e38F}), equal = kl::full({7}, 100.1, {kl::float32});
  EXPECT_FLOAT_EQ(mpi::std(split(huge)).item<float>(), 1e38F);
  EXPECT_FLOAT_EQ(mpi::std(split(huge * 1e-30 * 1e-38 * std::complex<double>(0, 1))).item<float>(), 1e-30F);
  EXPECT_EQ(mpi::var(split(equal)).item<float>(), 0);
  EXPECT_EQ(mpi::var(split(kl::arange(4) + (std::int64_t{1} << 62))).item<double>(), 1.25);
  EXPECT_EQ(mpi::prod(split(kl::arange(1000.0))).item<double>(), 0);
  EXPECT_FLOAT_EQ(mpi::prod(split(kl::load({1e-30F, 1e-30F, -3e30F, 1e30F}))).item<float>(), -3);
}

TEST_F(Ranks, AStackKeepsItsAxesAndMetadata) {
  const kl::ImageMetadata metadata{.icc_profile = std::string(3 << 20, 'p'),
                                   .channels = {{"DAPI", {{"ome.Color", "255"}}}, {"GFP"}, {"RFP"}},
                                   .notes = {{"tiff.layout", "ome"}}};
  const kl::ImageProperties properties{.counts = true,
                                       .axes = {{'C'}, {'Z', 2, "um"}, {'Y', 0.5, "um"}, {'X', 0.5, "um"}},
                                       .metadata = std::make_shared<const kl::ImageMetadata>(metadata)};
  const kl::HostArray values = sample({3, 2, 5, 6}, kl::uint8).get();
  const kl::Array stack = kl::load(kl::HostView(values.data(), kl::uint8, values.shape(), properties));
  const mpi::SplitArray split = mpi::scatter(world, is_last ? stack : kl::Array(), world.size() - 1);
  const kl::Array eroded = mpi::gather(mpi::image::erode(split, 1));
  expect_same(eroded, kl::image::erode(stack, 1));
  EXPECT_TRUE(eroded.image() == stack.image());
}

TEST_F(Ranks, EachRankMayBringAnyNumberOfRows) {
  const std::int64_t rank = world.rank(), first = rank * (rank - 1), ranks = world.size();
  const mpi::SplitArray split(world, kl::arange(first, first + 2 * rank));
  expect_same(mpi::gather(split), kl::arange(ranks * (ranks - 1)));
  if (ranks == 1) return;
  EXPECT_ERROR(kl::ArgumentError, split + mpi::scatter(world, mpi::gather(split)), "add", "same rows");
}

TEST_F(Ranks, ElementWiseWorkBroadcasts) {
  for (const std::int64_t rows : row_counts) {
    const kl::Array a = sample({rows, 3}), row = sample({3}), column = sample({rows, 1});
    const mpi::SplitArray x = mpi::scatter(world, a);
    expect_same(mpi::gather(mpi::where(x > 20, 2 * mpi::sqrt(x) - row, column + -x)),
                kl::where(a > 20, 2 * kl::sqrt(a) - row, column + -a));
    expect_same(mpi::gather(mpi::map("a * b + c", {{"a", x}, {"b", mpi::scatter(world, column)}, {"c", 1}})),
                a * column + 1);
    EXPECT_ERROR(kl::ArgumentError, x + sample({rows + 1, 3}), "does not broadcast");
  }
}

TEST_F(Ranks, ReductionsAreThoseOfOneDevice) {
  for (const std::int64_t rows : {2, 7}) {
    const kl::Array a = sample({rows, 4, 3}), bytes = sample({rows, 4, 3}, kl::uint8);
    const mpi::SplitArray x = mpi::scatter(world, a), small = mpi::scatter(world, bytes);
    for (const kl::Axes& axes : {kl::Axes(), kl::Axes{0, -1}, kl::Axes(1)}) {
      expect_same(mpi::sum(small, {axes}), kl::sum(bytes, {axes}));
      expect_same(mpi::mean(x, {axes, true}), kl::mean(a, {axes, true}), 1e-4);
      expect_same(mpi::std(x, {axes, false, 1}), kl::std(a, {axes, false, 1}), 1e-4);
      expect_same(mpi::min(x, {axes}), kl::min(a, {axes}));
      expect_same(mpi::argmax(x, {axes}), kl::argmax(a, {axes}));
    }
    expect_same(mpi::prod(x, {0}), kl::prod(a, {0}), 1e5);
    expect_same(mpi::var(small), kl::var(bytes), 1e-4);
    expect_same(mpi::any(x > 48, {0}), kl::any(a > 48, {0}));
    expect_same(mpi::all(x > 9, {0}), kl::all(a > 9, {0}));
  }
  const mpi::SplitArray with_nan = mpi::scatter(world, kl::load({1.0F, 0.0F, 5.0F, NAN, 0.0F, NAN}));
  EXPECT_EQ(mpi::argmin(with_nan).item<int>(), 3);
  EXPECT_TRUE(std::isnan(mpi::max(with_nan).item<float>()));
  const mpi::SplitArray none = mpi::scatter(world, kl::zeros({0, 2}));
  expect_same(mpi::sum(none, {0}), kl::zeros({2}));
  EXPECT_ERROR(kl::ArgumentError, mpi::min(none), "min", "empty");
  EXPECT_ERROR(kl::ArgumentError, mpi::sum(none, {2}), "no axis 2");
}

TEST_F(Ranks, EachReadsAndWritesItsPartOfAFile) {
  const support::TemporaryFolder own;
  std::string name = own.path();
  name.resize(4096);
  MPI_Bcast(name.data(), 4096, MPI_CHAR, 0, MPI_COMM_WORLD);
  const std::filesystem::path folder = name.substr(0, name.find('\0'));
  for (const std::int64_t rows : {0, 2, 7}) {
    const kl::Array whole = sample({rows, 5}, kl::int16);
    mpi::write(folder / "a.npy", mpi::scatter(world, whole));
    expect_same(kl::read(folder / "a.npy"), whole);
    expect_same(mpi::gather(mpi::read(world, folder / "a.npy")), whole);
  }
  const mpi::SplitArray split = mpi::read(world, folder / "a.npy");
  if (is_last) split.local().unload();
  EXPECT_ERROR(kl::ArgumentError, mpi::write(folder / "a.npy", split), "unloaded");
  expect_same(kl::read(folder / "a.npy"), sample({7, 5}, kl::int16));
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
  const mpi::SplitArray other = mpi::scatter(world, sample({3}));
  EXPECT_ERROR(kl::FileError, mpi::write(folder / "a.png", other), "rank 0", ".npy");
  EXPECT_ERROR(kl::FileError, mpi::read(world, folder / (is_last ? "absent.npy" : "a.npy")), "absent.npy");
}

TEST_F(Ranks, AFailureOnOneIsThrownOnAllAndTheJobGoesOn) {
  const std::string last = "rank " + std::to_string(world.size() - 1);
  EXPECT_ERROR(kl::ArgumentError, mpi::SplitArray(world, kl::ones(kl::Shape(is_last ? 0 : 1, 2))), last,
               "no rows");
  EXPECT_ERROR(kl::ArgumentError, mpi::scatter(world, sample({2}), 9), "the root is 9");
  const mpi::SplitArray x = mpi::scatter(world, sample({6, 2}));
  if (world.size() > 1) {
    EXPECT_ERROR(kl::ArgumentError, mpi::SplitArray(world, kl::ones({1, is_last ? 3 : 2})), last, "(2)",
                 "(3)");
    EXPECT_ERROR(kl::ArgumentError, mpi::sum(x, {is_last ? 1 : 0}), last, "axes");
  }
  expect_same(mpi::gather(x), sample({6, 2}));
}

TEST_F(Ranks, AnApplicationsOwnCommunicatorServes) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank() % 2, 0, &half);
  const mpi::Communicator alike(half, "cpu");
  MPI_Comm_free(&half);
  EXPECT_EQ(mpi::sum(mpi::SplitArray(alike, kl::ones({3}))).item<int>(),
            3 * ((world.size() + 1 - world.rank() % 2) / 2));
}

TEST_F(Ranks, SimulatedPricesAreThoseOfOneDevice) {
  kl::finance::Terms terms{.spot = kl::load({90.0, 110.0}),
                           .strike = 100,
                           .expiry = 1,
                           .rate = 0.05,
                           .volatility = 0.2,
                           .fixings = 12,
                           .paths = 9000,
                           .outputs = {"value", "delta", "error"}};
  for (const auto& [name, expected] : kl::finance::price("asian_arithmetic", "call", terms))
    expect_same(mpi::price(world, "asian_arithmetic", "call", terms).at(name), expected);

  const kl::finance::Payoff payoff{"max(spot - 100, 0)"};
  const kl::finance::Terms few{
      .spot = 100, .expiry = 1, .rate = 0.05, .volatility = 0.2, .steps = 2, .paths = 100};
  expect_same(mpi::simulate(world, payoff, few).at("value"), kl::finance::simulate(payoff, few).at("value"));
  if (world.size() == 1) return;
  terms.seed = world.rank();
  EXPECT_ERROR(kl::ArgumentError, mpi::price(world, "asian_arithmetic", "call", terms), "`seed` = 0",
               "`seed` = 1");
}

}  // namespace
