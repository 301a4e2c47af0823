// The mixture that average_call.kl draws from. With a high volatility, or far out of the money, an average
// beats its strike by one peak of the path, which may come at any date. So each date has two measures.
//
// The first aims a peak at that date, just high enough. It tilts by a geometric mean of the terms up to the
// date, with the later ones counted as if they moved with that date's. Its share follows its value.
// The second has the date's price as numeraire. Together those have the average itself as their density, so
// no path gives more than four times the average's mean.
#include <algorithm>

#include "ops/finance/average.hpp"

namespace kernlink::finance {
namespace {

/// A logarithm so low that its exponential is 0, and which float32 holds.
constexpr double never = -1e30;

double log_of_sum(double log_one, double log_other) {
  return std::max(log_one, log_other) + std::log1p(std::exp(-std::abs(log_one - log_other)));
}

/// A weighted geometric mean of the terms up to one date. The walk is the random part of a term's logarithm.
struct RunningMean {
  /// Takes in a date whose walk has `walk_variance` and whose weight is its median times exp(`log_boost`).
  void advance(double log_median, double log_boost, double walk_variance) {
    log_weights = log_of_sum(log_weights, log_median + log_boost);
    gain = std::exp(log_median + log_boost - log_weights);
    const double kept = 1 - gain;
    mean_boost = kept * mean_boost + gain * log_boost;
    variance = kept * kept * variance + 2 * kept * gain * with_walk + gain * gain * walk_variance;
    with_walk = kept * with_walk + gain * walk_variance;
  }
  double log_median() const { return log_weights - mean_boost; }

  double log_weights = never, gain = 0, mean_boost = 0;
  /// Its logarithm's variance, and its covariance with the walk.
  double variance = 0, with_walk = 0;
};

/// The measure that aims a peak at the mean's last date. `log_later` is that of the later terms' medians.
/// It sets `log_peak`, and leaves the share out of the offset.
CallTilt aimed_tilt(const RunningMean& mean, double walk_variance, double log_later, double& log_peak) {
  CallTilt result{};
  // The later terms' share of the average depends on the tilt, and the tilt on that share.
  double later = 0.25;
  for (int turn = 0; turn < 4; ++turn) {
    if (log_later == never) later = 0;
    const double earlier = 1 - later;
    const double mean_with_sum = earlier * mean.variance + later * mean.with_walk;
    const double walk_with_sum = earlier * mean.with_walk + later * walk_variance;
    const double variance = earlier * mean_with_sum + later * walk_with_sum;
    double log_median = earlier * (mean.log_median() - std::log(earlier));
    if (later > 0) log_median += later * (log_later - std::log(later));
    const Tilt tilt(1, log_median, variance);
    result = {tilt.power * earlier, tilt.power * later, -0.5 * tilt.power * tilt.power * variance, 0};
    log_peak = tilt.log_peak;

    const double odds = log_later - mean.log_median() + tilt.power * (walk_with_sum - mean_with_sum);
    later = 1 / (1 + std::exp(-std::clamp(odds, -20.0, 20.0)));
  }
  return result;
}

}  // namespace

std::int64_t call_task_width(std::int64_t dates) { return width_of<CallTask> + dates * width_of<CallDate>; }

double write_call_task(const Average& average, const Average& own, double power, std::span<double> numbers) {
  const std::size_t count = own.size();
  std::vector<double> log_later(count, never);
  for (std::size_t date = count - 1; date > 0; --date)
    log_later[date - 1] = log_of_sum(log_later[date], own.log_medians[date]);

  std::vector<CallDate> dates(count);
  std::vector<std::array<double, 2>> log_values(count, {never, never});
  std::array log_totals{never, never};
  RunningMean mean;
  for (std::size_t at = 0; at < count; ++at) {
    CallDate& date = dates[at];
    date.log_median = average.log_medians[at];
    date.deviation = average.deviations[at];
    date.own_deviation = own.deviations[at];
    date.log_before = mean.log_weights;
    // On the way to a peak, a path rises at about three quarters of its first pace.
    mean.advance(own.log_medians[at], 0.75 * power * own.variances[at], own.variances[at]);
    date.gain = mean.gain;
    date.log_through = mean.log_weights;
    if (own.variances[at] == 0) continue;

    date.tilts[0] = aimed_tilt(mean, own.variances[at], log_later[at], log_values[at][0]);
    date.tilts[1] = {.by_mean = 0, .by_walk = 1, .offset = -0.5 * own.variances[at], .cumulative = 0};
    log_values[at][1] = own.log_medians[at] + 0.5 * own.variances[at];
    for (const int which : {0, 1}) log_totals[which] = log_of_sum(log_totals[which], log_values[at][which]);
  }

  const double log_scale = std::min(log_totals[0], log_totals[1]);
  numbers = put_fields(CallTask{static_cast<double>(count), log_scale}, numbers);
  constexpr std::array shares{0.75, 0.25};
  double cumulative = 0;
  for (std::size_t at = 0; at < count; ++at) {
    for (const int which : {0, 1}) {
      CallTilt& tilt = dates[at].tilts[which];
      const double log_share = std::log(shares[which]) + log_values[at][which] - log_totals[which];
      cumulative += std::exp(log_share);
      tilt.offset = std::max(tilt.offset + log_share, never);
      tilt.cumulative = cumulative;
    }
    numbers = put_fields(dates[at], numbers);
  }
  return log_scale;
}

}  // namespace kernlink::finance
