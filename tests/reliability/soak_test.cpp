#include <unistd.h>

#include <barrier>
#include <fstream>
#include <random>
#include <thread>

#include "base/settings.hpp"
#include "support/devices.hpp"

namespace {

class Soak : public support::DeviceTest {};
ON_EACH_DEVICE(Soak);

std::int64_t resident_bytes() {
  std::int64_t all = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * getpagesize();
}

/// One thread's arrays. Element `i` of each is `i` plus what the model holds.
class Worker {
 public:
  static constexpr std::int64_t length = 2048, bytes = 4 * length;

  Worker(const kl::Array& shared, const kl::Kernel& shift, int seed)
      : shared_(shared), shift_(shift), random_(seed) {
    for (kl::Array& array : arrays_) array = shared.clone();
  }

  /// Returns whether what it saw was right.
  bool step() {
    const std::size_t to = random_() % arrays_.size(), from = random_() % arrays_.size();
    const auto number = static_cast<int>(random_() % 9);
    std::optional<kl::StreamScope> scope;
    if (random_() % 4 == 0) scope.emplace(queue_);
    const kl::Array& read = arrays_[from];
    const int last = model_[from] + length - 1;
    switch (random_() % 10) {
      case 0: kl::evaluate(arrays_[to] = shared_ + number), model_[to] = number; break;
      case 1: kl::evaluate(read), arrays_[to] = read + number, model_[to] = model_[from] + number; break;
      case 2: arrays_[to] += number, model_[to] += number; break;
      case 3: shift_(arrays_[to], number), model_[to] += number; break;
      case 4: arrays_[to] = kl::load(read.get()), model_[to] = model_[from]; break;
      case 5: return read.slice(-1).item<int>() == last;
      case 6: return kl::max(read).item<int>() == last;
      case 7: return kl::get_async(read).get().get<int>().back() == last;
      case 8: return kl::image::erode(read, 1).get<int>().back() == last - 1;
      default:
        if (number == 0) kl::trim();
        return kl::flip(read).get<int>().front() == last;
    }
    return true;
  }

 private:
  const kl::Array& shared_;
  const kl::Kernel& shift_;
  std::mt19937 random_;
  const kl::Queue queue_;
  std::array<kl::Array, 6> arrays_;
  std::array<int, 6> model_{};
};

TEST_P(Soak, EightThreadsUnderASmallLimitStayRightAndFlat) {
  const bool full = kl::settings::variable("KERNLINK_TEST_FULL").has_value();
  // PoCL takes tens of microseconds over each call.
  const int rounds = 10, steps = (!full                                ? 8000
                                  : device().info().gpu || runs_cuda() ? 1000000
                                                                       : 100000) /
                                 8 / rounds;
  const std::int64_t limit = 12 * Worker::bytes;
  kl::set_memory_limit(limit);
  const kl::Array shared = kl::arange(Worker::length, {kl::int32}).copy_to_device();
  const kl::Kernel shift =
      kernel("KERNEL void shift(GLOBAL int* a, int by) { a[INDEX(x)] += by; }", {.block = 64});
  std::vector<std::int64_t> resident;
  resident.reserve(rounds);
  std::barrier round_ends(8, [&]() noexcept { resident.push_back(resident_bytes()); });
  std::atomic<int> wrong = 0;
  {
    std::array<std::jthread, 8> threads;
    for (int seed = 0; seed < 8; ++seed) {
      threads[seed] = std::jthread([&, seed] {
        Worker worker(shared, shift, seed);
        for (int round = 0; round < rounds; ++round, round_ends.arrive_and_wait()) {
          for (int step = 0; step < steps; ++step) wrong += worker.step() ? 0 : 1;
        }
      });
    }
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_GT(memory().spills, steps / 10);
  EXPECT_LE(memory().peak_bytes, limit);
  // In the second half, that is 16 bytes for each operation.
  if (full) {
    EXPECT_LT(resident.back() - resident[rounds / 2 - 1], 8 << 20) << testing::PrintToString(resident);
  }
}

}  // namespace
