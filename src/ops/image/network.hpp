#pragma once

#include <array>
#include <string>
#include <vector>

namespace kernlink::image {

/// Statements that find the value of `rank`, from 0, under each of `count` windows that lie one below the
/// other. `taps` are the first window's, as depth, row and column. The statements read `TAP(z, y, x)`, have
/// only `LOW(name, a, b)` and `HIGH(name, a, b)` between, and end in `RESULT(window, name)`.
///
/// What neighbouring windows share is sorted once, and values that can no longer have the rank are dropped.
std::string selection_network(const std::vector<std::array<int, 3>>& taps, int rank, int count);

}  // namespace kernlink::image
