#include "backends/cpu/cooperative.hpp"

#include <barrier>
#include <future>

#include "base/error.hpp"

namespace kernlink::cpu {

void run_cooperatively(const Entry& entry, Launch launch, Stacks& stacks, KnownPolls* known_polls) {
  const std::int64_t blocks = volume(launch.grid), threads = volume(launch.block);
  if (blocks > static_cast<std::int64_t>(Stacks::limit) / threads) {
    fail<Fault>(
        "grid.sync() needs all blocks to run at once, but {} of {} threads pass the limit of {} threads",
        blocks, threads, Stacks::limit);
  }
  const std::span all_stacks = stacks.take(blocks * threads);
  std::barrier barrier(blocks);
  launch.grid_barrier = &barrier;
  launch.wait_for_grid = [](void* each) { static_cast<std::barrier<>*>(each)->arrive_and_wait(); };

  const auto run_block = [&](std::int64_t block) {
    // A block that has ended, or failed, keeps no other waiting.
    const auto leave = [](std::barrier<>* each) { each->arrive_and_drop(); };
    const std::unique_ptr<std::barrier<>, decltype(leave)> leaves(&barrier, leave);
    const auto row = static_cast<unsigned>(block / launch.grid.x);
    BlockScheduler(entry, launch, all_stacks.subspan(block * threads, threads), known_polls)
        .run({static_cast<unsigned>(block % launch.grid.x), row % launch.grid.y, row / launch.grid.y});
  };
  std::vector<std::future<void>> running;
  running.reserve(blocks);
  try {
    while (std::ssize(running) < blocks)
      running.push_back(std::async(std::launch::async, run_block, running.size()));
  } catch (const std::system_error& error) {
    for (std::int64_t block = std::ssize(running); block < blocks; ++block) barrier.arrive_and_drop();
    fail<Fault>("grid.sync() needs a thread for each of {} blocks: {}", blocks, error.what());
  }
  for (std::future<void>& block : running) block.get();
}

}  // namespace kernlink::cpu
