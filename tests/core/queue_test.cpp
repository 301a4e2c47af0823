#include <random>
#include <thread>

#include "support/devices.hpp"

namespace {

class Queues : public support::DeviceTest {};
ON_EACH_DEVICE(Queues);

TEST_P(Queues, RandomWorkOnSeveralGivesTheResultsOfOne) {
  constexpr int length = 1 << 18;
  const std::array<kl::Queue, 3> queues;
  std::array<kl::Array, 4> arrays;
  std::array<std::uint32_t, 4> model{1, 2, 3, 4};
  for (std::size_t index = 0; index < arrays.size(); ++index)
    arrays[index] = kl::full({length}, model[index], {kl::uint32});
  std::vector<std::pair<kl::Download, std::uint32_t>> downloads;
  std::seed_seq seed{9};
  std::mt19937 random(seed);
  for (int step = 0; step < 300; ++step) {
    std::optional<kl::StreamScope> scope;
    if (const std::size_t which = random() % 4; which < queues.size()) scope.emplace(queues[which]);
    const std::size_t to = random() % 4, from = random() % 4;
    switch (random() % 5) {
      case 0: kl::evaluate(arrays[to] = arrays[from] * 3 + 1), model[to] = model[from] * 3 + 1; break;
      case 1:
        arrays[to] = kl::load(std::vector<std::uint32_t>(length, step)).copy_to_device(), model[to] = step;
        break;
      case 2: downloads.emplace_back(kl::get_async(arrays[from]), model[from]); break;
      case 3: kl::get_async(arrays[from]); break;
      default: arrays[to] += arrays[from], model[to] += model[from];
    }
  }
  for (auto& [download, expected] : downloads)
    EXPECT_EQ(std::ranges::count(download.get().get<std::uint32_t>(), expected), length);
  for (std::size_t index = 0; index < arrays.size(); ++index)
    EXPECT_EQ(std::ranges::count(arrays[index].get<std::uint32_t>(), model[index]), length);
}

TEST_P(Queues, ThreadsEachHaveTheirOwn) {
  const kl::Array shared = kl::arange(1 << 16).copy_to_device();
  std::array<std::int64_t, 4> totals{};
  {
    std::array<std::jthread, 4> threads;
    for (int index = 0; index < 4; ++index) {
      threads[index] = std::jthread([&, index] {
        const kl::StreamScope scope((kl::Queue()));
        for (int round = 0; round < 20; ++round)
          totals[index] += kl::get_async(kl::max(shared * index)).get().get<std::int64_t>()[0];
      });
    }
  }
  EXPECT_THAT(totals, testing::ElementsAre(0, 20 * 65535, 40 * 65535, 60 * 65535));
}

TEST_P(Queues, ADownloadHandsItsValuesOverOnce) {
  kl::Download download = kl::get_async(kl::arange(6).slice(kl::Slice{.step = -2}));
  kl::synchronize();
  EXPECT_TRUE(download.done());
  EXPECT_THAT(download.get().get<int>(), testing::ElementsAre(5, 3, 1));
  EXPECT_ERROR(kl::ArgumentError, download.get(), "already");
  EXPECT_ERROR(kl::ArgumentError, kl::get_async(kl::allocate(kl::int8, {1})), "zeros");
}

}  // namespace
