#pragma once

#include <array>
#include <cstring>

// Sums of rows of floats are the commonest reductions, since small products end in them. These give the bits
// of the interpreter's general method, with no call for each step.
namespace kernlink {

template <class Real, int depth>
void sum_rows_in_lanes(Real* totals, const Real* terms, int rows, int length, Real identity) {
  for (int row = 0; row < rows; ++row, terms += length) {
    std::array<Real, depth> lanes;
    lanes.fill(identity);
    int done = 0;
    for (; done + depth <= length; done += depth) {
      for (int lane = 0; lane < depth; ++lane) lanes[lane] += terms[done + lane];
    }
    // Adding the identity to the other lanes would change nothing, since they started from it.
    for (int lane = 0; done + lane < length; ++lane) lanes[lane] += terms[done + lane];
#pragma GCC unroll 8
    for (int apart = depth / 2; apart > 0; apart /= 2) {
      for (int lane = 0; lane < apart; ++lane) lanes[lane] += lanes[lane + apart];
    }
    totals[row] = lanes[0];
  }
}

/// Returns false, and does nothing, for a `depth` that it has no loop for.
template <class Real>
bool sum_rows(void* totals, const void* terms, int rows, int length, const void* identity, int depth) {
  using Loop = void (*)(Real*, const Real*, int, int, Real);
  Loop loop = nullptr;
  if (depth == 1) loop = sum_rows_in_lanes<Real, 1>;
  if (depth == 4) loop = sum_rows_in_lanes<Real, 4>;
  if (depth == 16) loop = sum_rows_in_lanes<Real, 16>;
  if (depth == 64) loop = sum_rows_in_lanes<Real, 64>;
  if (loop == nullptr) return false;
  Real start = 0;
  std::memcpy(&start, identity, sizeof start);
  loop(static_cast<Real*>(totals), static_cast<const Real*>(terms), rows, length, start);
  return true;
}

}  // namespace kernlink
