#pragma once

#include "device/backend.hpp"

namespace kernlink::host {

/// Sorts by Highway's vectorised quicksort, with a core for each row. Null where that library is absent.
RowSorter quicksort();

}  // namespace kernlink::host
