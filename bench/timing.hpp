#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

// How Kernlink and the compiled peers make data, check results and take times. peers.py does the same.
namespace bench {

/// Uniform in [0, 1), and the same for the same arguments, so that a check can compute any element again.
inline float random_at(std::int64_t index, int seed) {
  std::uint64_t bits = (static_cast<std::uint64_t>(index) * 4 + seed) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 31)) * 0xbf58476d1ce4e5b9U;
  return static_cast<float>((bits ^ (bits >> 29)) >> 40) * 0x1p-24F;
}

inline void fill_random(float* values, std::int64_t count, int seed) {
  for (std::int64_t index = 0; index < count; ++index) values[index] = random_at(index, seed);
}

inline void require_close(double got, double expected) {
  if (!(std::abs(got - expected) <= 1e-5 * std::abs(expected))) {
    throw std::runtime_error("wrong result: " + std::to_string(got) + ", not " + std::to_string(expected));
  }
}

/// Checks the last element and every 101st.
template <class Expected>
void require_all_close(const float* got, std::int64_t count, const Expected& expected) {
  for (std::int64_t index = count - 1; index >= 0; index -= 101) require_close(got[index], expected(index));
}

template <class Work>
double milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// Calls `work` once and then `check`, warms up for 0.2 s, and prints the median of 0.5 s or at least 7 more
/// calls. A call that does `repeats` things is reported per thing.
template <class Work, class Check>
void measure(const std::string& row, const Work& work, const Check& check, int repeats = 1) {
  const double first = milliseconds(work);
  check();
  for (double spent = 0; spent < 200;) spent += milliseconds(work);
  std::vector<double> times;
  for (double spent = 0; spent < 500 || times.size() < 7;) spent += times.emplace_back(milliseconds(work));
  std::sort(times.begin(), times.end());
  std::printf("{\"row\": \"%s\", \"ms\": %.6g, \"first_ms\": %.6g}\n", row.c_str(),
              times[times.size() / 2] / repeats, first);
  std::fflush(stdout);
}

}  // namespace bench
