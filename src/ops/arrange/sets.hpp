#pragma once

#include "kernlink/sorting.hpp"

namespace kernlink {

/// What is wanted beside the values. The inverse needs the positions.
struct Wanted {
  bool positions = false;
  bool inverse = false;
  bool counts = false;
};
/// The parts of `unique_all` that are wanted. The others may be handles to nothing.
UniqueAll distinct_entries(const Array& array, const UniqueOptions& options, const Wanted& wanted);

}  // namespace kernlink
