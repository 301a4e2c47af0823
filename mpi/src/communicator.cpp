#include <algorithm>
#include <thread>

#include "group.hpp"
#include "traffic.hpp"

namespace kernlink::mpi {
namespace {

/// The GPU that comes `turn` places after the default device, among those of its kind.
Device device_in_turn(int turn) {
  const Device first = default_device();
  if (!first.info().gpu) return first;
  std::vector<Device> alike = devices();
  std::erase_if(
      alike, [&](Device each) { return !each.info().gpu || each.info().language != first.info().language; });
  return alike[(std::ranges::find(alike, first) - alike.begin() + turn) % alike.size()];
}

}  // namespace

Communicator::Communicator(MPI_Comm ranks, std::optional<Device> device)
    : group_(std::make_shared<Group>(ranks)) {
  MPI_Comm neighbours = MPI_COMM_NULL;
  int turn = 0;
  MPI_Comm_split_type(group_->handle, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
  MPI_Comm_rank(neighbours, &turn);
  MPI_Comm_free(&neighbours);
  group_->device = group_->together("start", [&] { return device ? *device : device_in_turn(turn); });
}

int Communicator::rank() const { return group_->rank; }
int Communicator::size() const { return group_->size; }
Device Communicator::device() const { return group_->device.value(); }

Rows Communicator::share_of(std::int64_t rows) const {
  if (rows < 0) refuse("share_of: the number of rows is {}", rows);
  return even_share(rows, rank(), size());
}

int run(const std::function<void(const Communicator&)>& job) {
  int started = 0, threads = 0;
  MPI_Initialized(&started);
  if (started == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threads);
  std::optional<Communicator> world;
  try {
    set_default_device(world.emplace(MPI_COMM_WORLD).device());
    job(*world);
  } catch (const std::exception& error) {
    // Others may have caught an error that all were given. If none has, the first rank's message is enough.
    if (world && Group::of(*world).all_have_failed() && world->rank() > 0)
      std::this_thread::sleep_for(std::chrono::seconds(1));
    end_job(error.what());
  } catch (...) {
    end_job("an exception of unknown type");
  }
  world.reset();
  if (started == 0) MPI_Finalize();
  return 0;
}

}  // namespace kernlink::mpi
