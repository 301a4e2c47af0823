#pragma once

#include <filesystem>
#include <vector>

#include "kernlink/array.hpp"
#include "kernlink/mpi/communicator.hpp"

#pragma GCC visibility push(default)
namespace kernlink::mpi {

/// A handle to an array whose first axis is split over ranks, in their order. A rank may have no rows.
class SplitArray {
 public:
  /// Collective. It is made of each rank's own rows, of any number, which it shares if they are on its
  /// device.
  SplitArray(const Communicator& communicator, const Array& local);

  const Communicator& communicator() const { return communicator_; }
  /// That of the whole.
  Shape shape() const;
  DType dtype() const { return local_.dtype(); }
  /// This rank's rows, and which they are.
  const Array& local() const { return local_; }
  Rows rows() const { return rows_of(communicator_.rank()); }
  Rows rows_of(int rank) const;
  /// An array that is split in the same way, of which this rank has `local`. It waits for no other rank.
  SplitArray with_local(const Array& local) const;

 private:
  Communicator communicator_;
  /// Each rank's first row, and then the number of all.
  std::shared_ptr<const std::vector<std::int64_t>> starts_;
  Array local_;
};

// These are collective, and split as `share_of` does.

/// Only `root` looks at `whole`.
SplitArray scatter(const Communicator& communicator, const Array& whole, int root = 0);
/// The whole array on every rank.
Array gather(const SplitArray& array);
/// The whole array on `root`, and one with no rows on the others.
Array gather(const SplitArray& array, int root);

/// Each rank reads only its own part of a `.npy` file. Any other file is read whole by each.
SplitArray read(const Communicator& communicator, const std::filesystem::path& path);
/// Each rank writes its own part of a `.npy` file, in a folder that all see. A failure leaves an old file
/// whole.
void write(const std::filesystem::path& path, const SplitArray& array);

}  // namespace kernlink::mpi
#pragma GCC visibility pop
