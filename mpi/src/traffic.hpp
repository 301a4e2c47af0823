#pragma once

#include "group.hpp"
#include "kernlink/detail/operations.hpp"
#include "kernlink/mpi/split_array.hpp"

namespace kernlink::mpi {

Rows even_share(std::int64_t rows, int rank, int ranks);
/// Its type and the shape of its rows, as ranks compare them.
std::string description_of(const Array& rows);
/// Text that is the same for equal operands.
std::string digest_of(const Operand& operand);
/// It keeps the whole's image properties, so that a stack that is split by channels has all their names when
/// it is gathered.
inline Array rows_in(const Array& array, Rows rows) {
  return detail::with_image(array.slice(Slice{rows.first, rows.first + rows.count}), array.image());
}

/// One rank's part in giving each rank the rows of a split array that it wants.
struct Traffic {
  /// `wanted` gives a rank's runs of rows, in the order in which it wants them.
  Traffic(const SplitArray& array, const std::function<std::vector<Rows>(int)>& wanted);

  /// The rows that this rank wants, on its device, of an array that is split in the same way. Within
  /// `together`.
  Array fetch(const SplitArray& array, std::string_view name, std::string_view facts) const;

  struct Run {
    int rank;
    /// Among this rank's own if it sends them, and among those that it wants if it receives them.
    Rows rows;
  };
  std::vector<Run> sent, received;
  std::int64_t wanted_rows = 0;
};

}  // namespace kernlink::mpi
