// Options on an arithmetic average. The call or the put is simulated, whichever is out of the money, and the
// other follows by parity.
#include <fmt/format.h>

#include <algorithm>

#include "ops/finance/average.hpp"

namespace kernlink::finance {
namespace {

/// What is simulated. Where the factor explains nearly all of the average, it is what the lower bound leaves.
enum class Simulated { nothing, remainder, put, call };

/// The turns that find the factor near the money, and anywhere.
constexpr int few_turns = 6, many_turns = 32;
/// An option that is worth less than this share of its strike is not simulated.
constexpr double negligible = 1e-30;

/// The choices for one option.
struct AveragePlan {
  Simulated simulated = Simulated::nothing;
  /// 1 if the call is simulated, and -1 if the put is.
  double sign = -1;
  double power = 1;
  std::int64_t steps = 0;
  /// The terms' deviation is taken to be at least so many times their mean, as it is in large samples.
  double least_variation = 0;
  /// For a continuous average: what the steps take from the lower bound, and a bound on the share that they
  /// take from what is simulated.
  Estimate correction;
  double bias = 0;
};

AveragePlan plan_with_steps(const Model<double>& m, std::int64_t steps) {
  AveragePlan plan;
  plan.steps = steps;
  const Average average(m, steps);
  if (average.strike <= 0) return plan;
  plan.sign = average.mean < average.strike ? 1 : -1;

  Factor factor(average, plan.sign, few_turns);
  const Threshold threshold(average, factor);
  // Far from the money the remainder's tail grows as exp(spread * this), so that product must be small.
  const double sensitivity = 1 + std::abs(threshold.place) / threshold.slope;
  const bool near_the_money = std::abs(threshold.place) < 2;
  if (threshold.spread * sensitivity < 0.15 || (near_the_money && threshold.spread < 0.3)) {
    plan.simulated = Simulated::remainder;
    plan.least_variation = 5.5 + 12 * threshold.spread * sensitivity;
  } else {
    // With a high volatility, a call near the money is worth as much as the put, which is quicker to
    // simulate.
    if (m.variance() > 2 && average.strike < 2 * average.mean) plan.sign = -1;
    plan.simulated = plan.sign > 0 ? Simulated::call : Simulated::put;
    factor = Factor(average, plan.sign, many_turns);
  }
  plan.power = factor.tilt.power;
  // A call's peak is only an estimate, so this leaves a wide margin.
  if (factor.tilt.log_peak < 1.5 * std::log(negligible)) plan.simulated = Simulated::nothing;
  return plan;
}

/// The share of a simulated value that the trapezoid rule may miss, times the square of its steps. The rule
/// lacks the variance of each step's bridge, and takes the path's trend as straight.
double trapezoid_bias(const Model<double>& m, double power) {
  const double steepness = std::max(std::abs(power), 1.0), growth = 1 + std::abs(m.carry() * m.expiry);
  const double sensitivity = steepness * (steepness + 1) * m.variance() / 12;
  return 4 * growth * growth + sensitivity * (growth * growth + (steepness + 1) * m.variance());
}

Estimate lower_bound_of(const Average& average, double sign) {
  const Factor factor(average, sign, few_turns);
  return Threshold(average, factor).lower_bound(average, factor, sign);
}

/// A continuous average gets so many steps that their bias is a fraction of the paths' error.
AveragePlan continuous_plan(const Option& option) {
  const Model<double>& m = option.model;
  const double allowed = 1 / std::sqrt(static_cast<double>(option.paths));
  const auto steps_for = [&](double power) {
    // The rule counts today's price for half a step, which must be far less than any average of note.
    const double wanted = std::max(std::sqrt(trapezoid_bias(m, power) / allowed), 16 * m.variance());
    return static_cast<std::int64_t>(std::min<double>(std::ceil(wanted), most_steps));
  };
  AveragePlan plan = plan_with_steps(m, std::max(option.steps, steps_for(1)));
  if (plan.simulated == Simulated::nothing) return plan;
  if (steps_for(plan.power) > plan.steps) plan = plan_with_steps(m, steps_for(plan.power));
  plan.bias = trapezoid_bias(m, plan.power) / std::pow(plan.steps, 2);

  if (plan.simulated == Simulated::remainder) {
    // Richardson's extrapolation, which leaves a share that is the square of the one that it mends.
    const Estimate coarse = lower_bound_of(Average(m, plan.steps), plan.sign);
    plan.correction.add(lower_bound_of(Average(m, 2 * plan.steps), plan.sign), 4.0 / 3);
    plan.correction.add(coarse, -4.0 / 3);
    plan.correction.add_error(plan.bias * plan.correction.value);
  }
  return plan;
}

/// What turns a task's sample into money.
struct AverageScale {
  /// What a result of 1 is worth, and in that unit, the size of a rare result and the error from rounding.
  double unit = 0, rare_term = 0, rounding = 0;
};

/// Writes average.kl's task, whose factor is drawn about `task.centre`.
void write_factor_task(const Average& average, const Factor& factor, const AverageTask& task,
                       std::span<double> numbers) {
  std::vector<AverageDate> dates(average.size());
  double later_variance = 0;
  for (std::size_t date = average.size(); date-- > 0;) {
    const double loading = factor.loadings[date], later = std::sqrt(later_variance);
    later_variance += loading * loading;
    // The last dates of a put far out of the money may have no share in the factor at all.
    const double left = std::sqrt(later_variance);
    dates[date] = {left > 0 ? loading / left : 0, left > 0 ? later / left : 1, average.deviations[date],
                   std::exp(average.log_medians[date] + factor.covariances[date] * task.centre)};
  }
  numbers = put_fields(task, numbers);
  for (const AverageDate& date : dates) numbers = put_fields(date, numbers);
}

/// `rounding` is that of the kernel's average.
AverageScale write_remainder(const Average& average, double sign, double rounding, Estimate& estimate,
                             std::span<double> numbers) {
  const Factor factor(average, sign, few_turns);
  const Threshold threshold(average, factor);
  estimate.add(threshold.lower_bound(average, factor, sign));
  const double spread = std::max(threshold.spread, rounding), offset = 4 * spread / threshold.slope;
  const double reach = std::min(8 + std::abs(threshold.place), 60 / factor.covariances.back());
  write_factor_task(average, factor, {static_cast<double>(average.size()), threshold.place, offset, reach},
                    numbers);
  const double density = std::exp(-0.5 * threshold.place * threshold.place) / std::sqrt(2 * std::numbers::pi);
  return {.unit = average.strike * density * offset,
          .rare_term = 3 * spread,
          .rounding = rounding * rounding / spread};
}

AverageScale write_put(const Average& average, double rounding, std::span<double> numbers) {
  const Factor factor(average, -1, many_turns);
  write_factor_task(average, factor, {static_cast<double>(average.size()), factor.peak, 1, 0}, numbers);
  // The put pays no more than that on the factor's geometric mean, so no pair gives more than this.
  const double log_density = -0.5 * factor.peak * factor.peak;
  const double most = 2 * std::exp(factor.tilt.log_peak - log_density);
  return {.unit = 0.5 * average.strike * std::exp(log_density),
          .rare_term = most,
          .rounding = most * rounding * (1 - factor.tilt.power)};
}

/// Adds what the option has beyond the one that is simulated.
void add_parity(const Average& average, const AveragePlan& plan, Valuation& valuation) {
  const double sign = valuation.model.sign;
  valuation.estimate.add_error(negligible * std::max(average.strike, average.mean));
  if (sign == plan.sign) return;
  valuation.estimate.add_exact(sign * average.mean);
  valuation.estimate.add_exact(-sign * average.strike);
}

/// Simulates valuations whose plans are of one kind, with up to `dates` dates.
void simulate_alike(const Valuations& valuations, const std::vector<AveragePlan>& plans,
                    const std::vector<Valuation*>& alike, Simulated simulated, std::int64_t dates) {
  const bool mixture = simulated == Simulated::call;
  Sampler sampler =
      valuations.sampler(mixture ? "ops/finance/average_call.kl" : "ops/finance/average.kl",
                         fmt::format("#define REMAINDER {:d}\n", simulated == Simulated::remainder));
  // Only the sample tells how large a mixture's rare terms are, and a small one cannot.
  if (mixture) sampler.pairs = std::max<std::int64_t>(sampler.pairs, 2048);
  const std::int64_t width =
      mixture ? call_task_width(dates) : width_of<AverageTask> + dates * width_of<AverageDate>;

  std::vector<AverageScale> scales(alike.size());
  const auto write = [&](std::int64_t at, std::span<double> numbers) {
    Valuation& valuation = *alike[at];
    const AveragePlan& plan = plans[valuation.option];
    const Average average(valuation.model, plan.steps);
    add_parity(average, plan, valuation);
    if (average.strike <= 0) return;
    const double rounding = epsilon_of(sampler.type) * (4 + std::sqrt(plan.steps));
    if (simulated == Simulated::remainder) {
      scales[at] = write_remainder(average, plan.sign, rounding, valuation.estimate, numbers);
    } else if (simulated == Simulated::put) {
      scales[at] = write_put(average, rounding, numbers);
    } else {
      const Average own(valuations.options[valuation.option]->model, plan.steps);
      scales[at].unit = average.strike * std::exp(write_call_task(average, own, plan.power, numbers));
    }
  };
  const auto read = [&](std::int64_t at, const Sample& sample) {
    const AveragePlan& plan = plans[alike[at]->option];
    Estimate estimate = sample.estimate(mixture ? sample.large_term() : scales[at].rare_term);
    // A remainder's terms are skewed, so a sample whose mean is too low has too low a variance as well.
    estimate.error = std::max(estimate.error, plan.least_variation * sample.mean / std::sqrt(sample.pairs));
    estimate.add_error(scales[at].rounding);
    estimate.add_error((plan.bias + 1000 * epsilon_of(sampler.type)) * sample.mean);
    if (scales[at].unit != 0) alike[at]->estimate.add(estimate, scales[at].unit);
    alike[at]->estimate.add(plan.correction);
  };
  sampler.sample(std::ssize(alike), width, write, read);
}

}  // namespace

void simulate_averages(const Valuations& valuations) {
  std::vector<AveragePlan> plans(valuations.options.size());
  parallel_for(std::ssize(plans), [&](std::int64_t at) {
    const Option& option = *valuations.options[at];
    plans[at] =
        option.model.dated == 0 ? continuous_plan(option) : plan_with_steps(option.model, option.steps);
  });

  std::map<std::pair<Simulated, std::int64_t>, std::vector<Valuation*>> groups;
  for (Valuation& valuation : valuations.all) {
    const AveragePlan& plan = plans[valuation.option];
    if (plan.simulated == Simulated::nothing) {
      add_parity(Average(valuation.model, plan.steps), plan, valuation);
      continue;
    }
    const auto dates = power_at_least(rounded_up(plan.steps, 4));
    groups[{plan.simulated, dates}].push_back(&valuation);
  }
  for (const auto& [key, alike] : groups) simulate_alike(valuations, plans, alike, key.first, key.second);
}

}  // namespace kernlink::finance
