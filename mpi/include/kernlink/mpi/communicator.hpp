#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "kernlink/device.hpp"

// A call that is "collective" is made by every rank, in the same order, from one thread. If it fails on any
// rank, it throws the same error on all. Ranks that make different calls end the job with a message.
#pragma GCC visibility push(default)
namespace kernlink::mpi {

class Group;

struct Rows {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// A handle to a set of ranks, each with a device. Its messages never meet the application's.
class Communicator {
 public:
  /// Collective. By default the ranks of one machine take its GPUs in turn, from the default device on.
  explicit Communicator(MPI_Comm ranks, std::optional<Device> device = {});

  int rank() const;
  int size() const;
  Device device() const;
  /// This rank's part of so many rows, where the parts differ by at most one.
  Rows share_of(std::int64_t rows) const;

 private:
  friend class Group;
  std::shared_ptr<Group> group_;
};

/// A whole program: it starts MPI, makes each rank's device its default, calls `job` with all ranks, and
/// returns 0. An exception that leaves `job` on any rank is printed, and ends every rank.
int run(const std::function<void(const Communicator&)>& job);

}  // namespace kernlink::mpi
#pragma GCC visibility pop
