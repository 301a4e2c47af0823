#pragma once

#include <algorithm>
#include <complex>
#include <numbers>

#include "timing.hpp"

// Checks of the rows for arrays, whose input is `random_at` with seed 0, and seed 1 for imaginary parts.
namespace bench {

inline void check_scan(const float* got, std::int64_t count) {
  double running = 0;
  for (std::int64_t at = 0; at < count; ++at) require_close(got[at], running += random_at(at, 0));
}

/// The values are multiples of 2^-24, so their sum in a double is exact in any order.
inline void check_sort(const float* got, std::int64_t count) {
  double difference = 0;
  for (std::int64_t at = 0; at < count; ++at) difference += static_cast<double>(got[at]) - random_at(at, 0);
  if (difference != 0 || !std::is_sorted(got, got + count))
    throw std::runtime_error("wrong result: not sorted");
}

/// Element (1, 2) of the scaled transform with the positive exponent.
inline std::complex<double> one_frequency(std::int64_t side) {
  std::vector<std::complex<double>> turns(side);
  for (std::int64_t at = 0; at < side; ++at) turns[at] = std::polar(1.0, 2 * std::numbers::pi * at / side);
  std::complex<double> total = 0;
  for (std::int64_t at = 0; at < side * side; ++at)
    total += std::complex<double>(random_at(at, 0), random_at(at, 1)) * turns[(at / side + 2 * at) % side];
  return total / static_cast<double>(side);
}

}  // namespace bench
