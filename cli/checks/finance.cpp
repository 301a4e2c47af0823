#include <algorithm>
#include <cmath>

#include "checks.hpp"

namespace cli::checks {
namespace {

// Every option is a put with these terms, and a year to run.
constexpr double strike = 100, rate = 0.05, volatility = 0.3;

kl::Array price_of(const char* contract, const char* method, const std::vector<float>& spots) {
  kl::finance::Terms terms{
      .spot = kl::load(spots), .strike = strike, .expiry = 1, .rate = rate, .volatility = volatility};
  terms.method = method;
  return kl::finance::price(contract, "put", terms).at("value");
}

/// Black and Scholes's formula.
double european_put(double spot) {
  const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  const double d1 = (std::log(spot / strike) + rate) / volatility + volatility / 2;
  return strike * std::exp(-rate) * normal(volatility - d1) - spot * normal(-d1);
}

/// Cox, Ross and Rubinstein's tree.
double american_put(double spot) {
  constexpr int steps = 2000;
  const double up = std::exp(volatility / std::sqrt(steps)), growth = std::exp(rate / steps);
  const double chance = (growth - 1 / up) / (up - 1 / up);
  std::vector<double> values(steps + 2);
  for (int step = steps; step >= 0; --step) {
    double price = spot * std::pow(up, -step);
    for (int ups = 0; ups <= step; ++ups, price *= up * up)
      values[ups] =
          std::max(strike - price, (chance * values[ups + 1] + (1 - chance) * values[ups]) / growth);
  }
  return values[0];
}

void options() {
  const auto book = drawn<float>(100'003, 50, 150);
  expect("european puts", price_of("european", "closed_form", book),
         tabulated(std::ssize(book), [&](auto at) { return european_put(book[at]); }), 1e-5);
  const std::vector<float> spots{80, 100, 120};
  expect("american puts on a tree", price_of("american", "tree", spots),
         tabulated(3, [&](auto at) { return american_put(spots[at]); }), 1e-3);
}

void simulation() {
  const std::vector<float> spots{80, 100, 120};
  expect("european puts by Monte Carlo", price_of("european", "monte_carlo", spots),
         tabulated(3, [&](auto at) { return european_put(spots[at]); }), 0.01);
}

}  // namespace

std::vector<Check> of_finance() { return {{"options", options}, {"simulation", simulation}}; }

}  // namespace cli::checks
