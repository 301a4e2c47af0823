#pragma once

#include "ops/finance/sampler.hpp"

// An arithmetic average as a sum of lognormal terms, and what can be known of it without simulating.
namespace kernlink::finance {

/// The part of an average that is still to come, in units of the strike that it must beat.
struct Average {
  /// Without dates, it is the trapezoid rule's over so many `steps`.
  Average(const Model<double>& model, std::int64_t steps);

  std::size_t size() const { return deviations.size(); }
  double mean_of_term(std::size_t date) const { return std::exp(log_medians[date] + 0.5 * variances[date]); }

  /// The present values of that strike, and of that part's mean. If the strike is not positive, the
  /// fixed part has already beaten it, and the vectors are empty.
  double strike = 0, mean = 0;
  /// For each date: the deviation of the step to it, the variance of all the steps to it, and the logarithm
  /// of its term's median.
  std::vector<double> deviations, variances, log_medians;
};

/// An importance sampler for an option, struck at 1, on exp(x), where x is normal.
struct Tilt {
  /// `sign` is 1 for a call and -1 for a put.
  Tilt(double sign, double mean, double variance);

  /// The measure is tilted by exp(power * x), which moves its peak to where the option has most value.
  double power;
  /// The logarithm of the most that a path then gives.
  double log_peak;
};

/// The leading factor of an average: the standard normal variable along which its likeliest path into the
/// money lies. It is the logarithm of a weighted geometric mean, which is never above the average.
struct Factor {
  /// For a call if `sign` is 1 and a put if it is -1. Each of the `turns` brings it nearer that path.
  Factor(const Average& average, double sign, int turns);

  /// Each step's share in the factor, whose squares add up to 1, and each term's covariance with it.
  std::vector<double> loadings, covariances;
  /// For the option on that geometric mean, and the factor's value at its peak.
  Tilt tilt;
  double peak = 0;
};

/// The value of the factor at which the average's mean equals the strike, and the average there.
struct Threshold {
  Threshold(const Average& average, const Factor& factor);

  /// Curran's bound as Rogers and Shi refine it: the value of exercising wherever the factor is past this.
  Estimate lower_bound(const Average& average, const Factor& factor, double sign) const;

  double place = 0;
  /// How fast the average's mean rises with the factor, and about how far the average strays from that mean.
  double slope = 0, spread = 0;
};

/// The numbers of average_call.kl's task for an average of so many dates.
std::int64_t call_task_width(std::int64_t dates);
/// Writes that task, and gives the logarithm of its results' unit, in strikes. The mixture is made for `own`,
/// the option's own average, and `power`, that of its factor's tilt.
double write_call_task(const Average& average, const Average& own, double power, std::span<double> numbers);

}  // namespace kernlink::finance
