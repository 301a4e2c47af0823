#include <algorithm>
#include <cmath>

#include "checks.hpp"

namespace cli::checks {

void expect(std::string_view what, const kl::Array& result, const std::vector<double>& expected,
            double tolerance) {
  const std::vector<double> values = result.get<double>();
  if (values.size() != expected.size()) {
    throw std::runtime_error(
        fmt::format("{} has {} values, and should have {}", what, values.size(), expected.size()));
  }
  double greatest = 0;
  for (const double value : expected) greatest = std::max(greatest, std::abs(value));
  std::vector<std::size_t> wrong;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const bool is_close = std::abs(values[at] - expected[at]) <= tolerance * greatest;
    if (!is_close) wrong.push_back(at);
  }
  if (wrong.empty()) return;
  throw std::runtime_error(
      fmt::format("{} is wrong in {} of {} values: at {} it is {:.9g}, and should be {:.9g}", what,
                  wrong.size(), values.size(), wrong[0], values[wrong[0]], expected[wrong[0]]));
}

}  // namespace cli::checks
