// Heat spreads over a plate with insulated edges, whose rows are split over the ranks:
//   mpirun -n 4 kernlink_heat SIDE STEPS [RESULT.npy]
#include <chrono>
#include <iostream>
#include <kernlink/mpi.hpp>

namespace {

namespace kl = kernlink;

// Each array has a halo row above and below its own `rows`.
constexpr const char* source = R"(
__global__ void diffuse(float* next, const float* now, int rows, int columns) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const long first = (blockIdx.y * blockDim.y + threadIdx.y) * 4L;
  if (x >= columns) return;
  for (long y = first; y < first + 4 && y < rows; ++y) {
    const long at = (y + 1) * columns + x;
    const float left = now[x > 0 ? at - 1 : at], right = now[x + 1 < columns ? at + 1 : at];
    next[at] = now[at] + 0.2f * (left + right + now[at - columns] + now[at + columns] - 4 * now[at]);
  }
})";

/// A hot disc, off the centre. Each rank makes only its own rows.
kl::mpi::SplitArray hot_disc(const kl::mpi::Communicator& world, std::int64_t side) {
  const auto [first, count] = world.share_of(side);
  const kl::Array y = kl::arange(first, first + count).reshape({count, 1}) - side / 3,
                  x = kl::arange(side) - side / 2;
  return {world, (x * x + y * y <= side * side / 36).astype(kl::float32) * 100};
}

void simulate(const kl::mpi::Communicator& world, const std::vector<std::string>& words) {
  if (words.size() != 2 && words.size() != 3)
    throw kl::ArgumentError("usage: kernlink_heat SIDE STEPS [RESULT.npy]");
  const std::int64_t side = std::stoll(words[0]), steps = std::stoll(words[1]);
  const kl::mpi::SplitArray start = hot_disc(world, side);
  kl::mpi::HaloArray now(start, 1, "edge"), next(start, 1, "edge");
  const std::int64_t rows = start.rows().count;
  const kl::Kernel diffuse = kl::Kernel(source).with({.threads = {side, (rows + 3) / 4}, .block = {128, 2}});
  diffuse.compile(world.device());

  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double, std::micro> computing{}, exchanging{};
  for (std::int64_t step = 0; step < steps; ++step) {
    const auto begun = Clock::now();
    if (rows > 0) diffuse(next.padded(), now.padded(), rows, side);
    kl::synchronize();
    const auto computed = Clock::now();
    next.exchange();
    std::swap(now, next);
    computing += computed - begun;
    exchanging += Clock::now() - computed;
  }

  const auto mean = kl::mpi::mean(now.inner()).item<double>(),
             hottest = kl::mpi::max(now.inner()).item<double>();
  if (words.size() == 3) kl::mpi::write(words[2], now.inner());
  if (world.rank() != 0) return;
  const auto count = static_cast<double>(std::max<std::int64_t>(steps, 1));
  std::cout << "mean " << mean << ", hottest " << hottest << "\na step on " << world.device() << ": kernel "
            << computing.count() / count << " us, exchange " << exchanging.count() / count << " us\n";
}

}  // namespace

int main(int count, char** arguments) {
  return kl::mpi::run(
      [&](const kl::mpi::Communicator& world) { simulate(world, {arguments + 1, arguments + count}); });
}
