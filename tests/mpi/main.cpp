// Runs the tests on every rank, or with `fail HOW` a job in which the last rank goes wrong.
#include "mpi/ranks.hpp"

namespace {

void go_wrong(const mpi::Communicator& world, std::string_view how) {
  const mpi::SplitArray ones(world, kl::ones({2}));
  if (world.rank() == world.size() - 1) {
    if (how == "throws") throw std::runtime_error("the sensor is unplugged");
    if (how == "returns") return;
    if (how == "strays") mpi::gather(ones);
  }
  mpi::sum(ones);
  if (how == "differs") world.rank() == 0 ? mpi::image::erode(ones, 1) : mpi::image::dilate(ones, 1);
  try {
    mpi::read(world, "absent.npy");
  } catch (const kl::FileError&) {
    if (how == "shares" || world.rank() == world.size() - 1) throw;
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

/// An application that starts and ends MPI itself, and keeps its handles past the end.
void finalize_early() {
  MPI_Init(nullptr, nullptr);
  const mpi::Communicator world(MPI_COMM_WORLD);
  const mpi::SplitArray ones(world, kl::ones({2}));
  if (world.rank() == 0) mpi::sum(ones);
  MPI_Finalize();
}

}  // namespace

int main(int count, char** arguments) {
  if (count == 3 && std::string_view(arguments[1]) == "fail") {
    if (std::string_view(arguments[2]) == "finalizes") return finalize_early(), 0;
    return mpi::run([&](const mpi::Communicator& world) { go_wrong(world, arguments[2]); });
  }
  testing::InitGoogleTest(&count, arguments);
  return mpi::run([](const mpi::Communicator& world) {
    GTEST_FLAG_SET(brief, world.rank() > 0);
    if (RUN_ALL_TESTS() != 0) throw std::runtime_error("a test has failed");
  });
}
