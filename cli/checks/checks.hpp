#pragma once

#include <cstdint>
#include <kernlink/kernlink.hpp>
#include <random>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "../errors.hpp"

// The self-test of `kernlink check`. A check runs on the default device, and compares each result with what
// plain loops give on the host. It uses float32 and integers, which every device has.
namespace cli::checks {

struct Check {
  std::string_view name;
  /// Throws if a result is wrong.
  void (*run)();
};

std::vector<Check> of_arrays();
std::vector<Check> of_algebra();
std::vector<Check> of_images();
std::vector<Check> of_kernels();
std::vector<Check> of_finance();

/// What a check throws where the device says that it lacks the feature.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Enough elements for many blocks, and a multiple of no block's size.
inline constexpr std::int64_t many = 1'000'003;

/// Numbers spread evenly from `low` up to but not including `high`, the same in every run.
template <class T>
std::vector<T> drawn(std::int64_t count, double low, double high, unsigned seed = 1) {
  std::mt19937 bits(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(low + (high - low) * (bits() >> 8) / (1 << 24));
  return values;
}

/// `value_at(0)` to `value_at(count - 1)`.
template <class Function>
std::vector<double> tabulated(std::int64_t count, Function value_at) {
  std::vector<double> values(count);
  for (std::int64_t at = 0; at < count; ++at) values[at] = static_cast<double>(value_at(at));
  return values;
}

/// Throws, naming `what` and the first place that differs, unless the components of `result` are `expected`.
/// `tolerance` is a part of the greatest magnitude that is expected.
void expect(std::string_view what, const kl::Array& result, const std::vector<double>& expected,
            double tolerance = 0);

}  // namespace cli::checks
