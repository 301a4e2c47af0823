#include "ops/finance/average.hpp"

#include <algorithm>

namespace kernlink::finance {
namespace {

/// Sets `shares` to the exponentials of `logarithms` over their sum, and gives that sum's logarithm.
double normalise(const std::vector<double>& logarithms, std::vector<double>& shares) {
  const double greatest = std::ranges::max(logarithms);
  double sum = 0;
  for (std::size_t at = 0; at < logarithms.size(); ++at) {
    shares[at] = std::exp(logarithms[at] - greatest);
    sum += shares[at];
  }
  for (double& share : shares) share /= sum;
  return greatest + std::log(sum);
}

/// Sets each step's share in the sum of the terms' logarithms with those `weights`, and gives its variance.
double load_steps(const Average& average, const std::vector<double>& weights, std::vector<double>& loadings) {
  double later = 0, variance = 0;
  for (std::size_t date = average.size(); date-- > 0;) {
    later += weights[date];
    loadings[date] = average.deviations[date] * later;
    variance += loadings[date] * loadings[date];
  }
  return variance;
}

/// The variance of a term's logarithm that the factor leaves.
double variance_left(const Average& average, const Factor& factor, std::size_t date) {
  return std::max(average.variances[date] - factor.covariances[date] * factor.covariances[date], 0.0);
}

}  // namespace

Average::Average(const Model<double>& m, std::int64_t steps) {
  const bool continuous = m.dated == 0;
  const double spacing = continuous ? m.expiry / static_cast<double>(steps) : spacing_of(m);
  const double lead = continuous ? spacing : m.lead;
  double weight = m.share / static_cast<double>(steps), todays_weight = 0;
  if (continuous) {
    // This makes the trapezoid rule exact for the average's mean.
    const double half_growth = 0.5 * m.carry() * spacing;
    if (half_growth != 0) weight *= std::tanh(half_growth) / half_growth;
    todays_weight = weight / 2;
  } else if (lead == 0) {
    todays_weight = weight;
  }
  const double to_beat = m.strike - m.past - todays_weight * m.spot, discount = std::exp(-m.rate * m.expiry);
  strike = discount * to_beat;

  for (std::int64_t date = 0; date < steps; ++date) {
    const double time = lead + static_cast<double>(date) * spacing;
    const double own_weight = continuous && date == steps - 1 ? weight / 2 : weight;
    const double term = time > 0 ? own_weight * m.spot * std::exp(m.carry() * time) : 0;
    mean += discount * term;
    if (to_beat <= 0) continue;
    deviations.push_back(m.volatility * std::sqrt(date == 0 ? lead : spacing));
    variances.push_back(m.volatility * m.volatility * time);
    // Today's date keeps its place, with no weight, so that the draws stay with their dates as time moves.
    constexpr double log_of_nothing = -1e4;
    log_medians.push_back(term > 0 ? std::log(term / to_beat) - 0.5 * variances.back() : log_of_nothing);
  }
}

Tilt::Tilt(double sign, double mean, double variance) {
  // The peak lies about 1 / steepness into the money, which makes this a quadratic's positive root.
  const double depth = sign > 0 ? mean + variance : -mean, root = std::sqrt(depth * depth + 4 * variance);
  const double steepness = depth > 0 ? 2 / (depth + root) : (root - depth) / (2 * variance);
  power = sign > 0 ? 1 + steepness : -steepness;
  log_peak =
      power * (mean + 0.5 * power * variance) - std::log1p(steepness) - steepness * std::log1p(1 / steepness);
}

Factor::Factor(const Average& average, double sign, int turns)
    : loadings(average.size()), covariances(average.size()), tilt(sign, 0, 1) {
  // On the likeliest path, each date's weight is its term's share of the average.
  std::vector<double> log_weights = average.log_medians, weights(average.size());
  if (sign > 0) {
    for (std::size_t date = 0; date < average.size(); ++date)
      log_weights[date] += 0.5 * average.variances[date];
  }
  for (int turn = 0; turn < turns; ++turn) {
    double mean = normalise(log_weights, weights);
    for (std::size_t date = 0; date < average.size(); ++date)
      mean += weights[date] * (average.log_medians[date] - log_weights[date]);
    const double variance = load_steps(average, weights, loadings), deviation = std::sqrt(variance);
    tilt = Tilt(sign, mean, variance);
    peak = tilt.power * deviation;

    double covariance = 0;
    for (std::size_t date = 0; date < average.size(); ++date) {
      loadings[date] /= deviation;
      covariance += average.deviations[date] * loadings[date];
      covariances[date] = covariance;
      // A put's weights would swing to and fro if they moved the whole way.
      log_weights[date] = 0.5 * (log_weights[date] + average.log_medians[date] + covariance * peak);
    }
  }
}

Threshold::Threshold(const Average& average, const Factor& factor) : place(factor.peak) {
  // Newton's method on the logarithm of the mean, which is convex and rises.
  std::vector<double> log_means(average.size()), shares(average.size());
  for (int turn = 0; turn < 64; ++turn) {
    for (std::size_t date = 0; date < average.size(); ++date) {
      log_means[date] = average.log_medians[date] + 0.5 * variance_left(average, factor, date) +
                        factor.covariances[date] * place;
    }
    const double miss = normalise(log_means, shares);
    slope = 0;
    for (std::size_t date = 0; date < average.size(); ++date)
      slope += shares[date] * factor.covariances[date];
    place -= miss / slope;
    if (std::abs(miss) < 1e-9 * slope) break;
  }

  // The average strays in proportion to what the factor leaves of the path, and to that part's square.
  std::vector<double> loadings(average.size());
  load_steps(average, shares, loadings);
  double linear_variance = 0, quadratic = 0;
  for (std::size_t date = 0; date < average.size(); ++date) {
    linear_variance += std::pow(loadings[date] - slope * factor.loadings[date], 2);
    quadratic += 0.5 * shares[date] * std::expm1(variance_left(average, factor, date));
  }
  spread = std::hypot(std::sqrt(linear_variance), quadratic);
}

Estimate Threshold::lower_bound(const Average& average, const Factor& factor, double sign) const {
  double received = 0;
  for (std::size_t date = 0; date < average.size(); ++date)
    received += average.mean_of_term(date) * ndtr(sign * (factor.covariances[date] - place));
  Estimate bound;
  bound.add_exact(sign * average.strike * received);
  bound.add_exact(-sign * average.strike * ndtr(-sign * place));
  return bound;
}

}  // namespace kernlink::finance
