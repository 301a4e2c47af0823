#include "ops/finance/claim.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kernlink::finance {
namespace {

/// The logarithm of a bound on what claim.kl gives as the chance of a hit, on a path to `end`.
double log_hit_bound(const Claim& claim, double end) {
  if (claim.condition != Condition::if_hit || claim.level_direction != 0 || end < 0 || claim.high <= 0)
    return 0;
  const Watch& watch = claim.watch;
  if (watch.count == 0) return -2 * claim.start * end;
  const double crossing = claim.start > 0 ? claim.start / (claim.start + end) : 0;
  const double time = std::clamp(crossing, watch.lead, watch.lead + (watch.count - 2) * watch.spacing);
  const double left = std::max(1 - time, watch.spacing);
  const double clearance = std::max(claim.start * left + end * time, 0.0);
  return -0.5 * clearance * clearance / (time * left);
}

double depth_at(const Claim& claim, double end) { return claim.direction * (end - claim.edge); }

/// The payoff, times the chance of surviving where that has a formula.
double payoff_at(const Claim& claim, double end) {
  double payoff = 1;
  if (claim.steepness > 0)
    payoff = -std::expm1(-claim.steepness * std::clamp(depth_at(claim, end), 0.0, claim.cap));
  if (claim.condition == Condition::if_survived && claim.watch.count == 0)
    payoff *= -std::expm1(-2 * claim.start * end);
  return payoff;
}

/// The logarithm of a bound on the value at `end`, for each unit of the amount and of the end.
double log_bound_at(const Claim& claim, double end) {
  const double distance = end - claim.centre;
  return -0.5 * distance * distance + std::log(payoff_at(claim, end)) + log_hit_bound(claim, end);
}

/// A claim as the kernel takes it, and what a result of 1 is worth.
struct PlannedClaim {
  ClaimTask task;
  double unit;
  Valuation* valuation;
};

PlannedClaim planned(const Claim& claim, std::size_t stream, Valuation& valuation) {
  const double mode = claim.likeliest_end();
  // In a narrow window the draws are narrowed too, so that float32 can tell them apart.
  const double width = std::min(4 * (claim.high - claim.low), 1.0);
  const double low = (claim.low - mode) / width, high = (claim.high - mode) / width;
  const double mass = normal_mass(low, high);
  // The discount is greatest at the earliest hit, or with a negative rate at the latest.
  const double discount_offset = claim.rate > 0 ? claim.rate * claim.watch.lead : claim.rate;
  const ClaimTask task{.stream = static_cast<double>(stream),
                       .mode = mode,
                       .width = width,
                       .below = ndtr(low),
                       .mass = mass,
                       .slope = mode - claim.centre,
                       .log_scale = -log_hit_bound(claim, mode),
                       .scale = 1 / payoff_at(claim, mode),
                       .depth = depth_at(claim, mode),
                       .direction = claim.direction,
                       .steepness = claim.steepness,
                       .cap = claim.cap,
                       .condition = static_cast<double>(claim.condition),
                       .start = claim.start,
                       .rate = claim.rate,
                       .discount_offset = discount_offset,
                       .level_direction = claim.level_direction,
                       .level_growth = claim.level_growth,
                       .reflection = claim.reflected ? 2.0 : 0.0,
                       .dates = claim.watch.count,
                       .lead = claim.watch.lead,
                       .spacing = claim.watch.spacing};
  const double log_peak = claim.log_amount + log_bound_at(claim, mode) - discount_offset;
  return {task, claim.sign * std::exp(log_peak) * width * mass, &valuation};
}

void simulate_planned(const Valuations& valuations, bool dated, const std::vector<PlannedClaim>& claims) {
  const auto write = [&](std::int64_t at, std::span<double> numbers) {
    put_fields(claims[at].task, numbers);
  };
  const auto read = [&](std::int64_t at, const Sample& sample) {
    Estimate estimate = sample.estimate(1);
    // The draws, and the steps from date to date, are in float32.
    estimate.add_error(2e-6 + 3e-7 * std::sqrt(claims[at].task.dates) * sample.mean);
    claims[at].valuation->estimate.add(estimate, claims[at].unit);
  };
  valuations.sampler("ops/finance/claim.kl", fmt::format("#define DATED {:d}\n", dated))
      .sample(std::ssize(claims), width_of<ClaimTask>, write, read);
}

}  // namespace

double normal_mass(double low, double high) {
  if (low > 0) return ndtr(-low) - ndtr(-high);
  return ndtr(high) - ndtr(low);
}

double Claim::likeliest_end() const {
  // A golden-section search. An end that is further from the centre has no value that a double can hold.
  constexpr double reach = 50, golden = std::numbers::phi - 1;
  const double nearest = std::clamp(centre, low, high);
  double left = std::max(low, nearest - reach), right = std::min(high, nearest + reach);
  double best = left + golden * (right - left), at_best = log_bound_at(*this, best);
  for (int turn = 0; turn < 56; ++turn) {
    // `best` lies nearer `right`, which may be the lesser of the two.
    const double trial = right + golden * (left - right), at_trial = log_bound_at(*this, trial);
    if (at_trial > at_best) {
      right = best;
      best = trial;
      at_best = at_trial;
    } else {
      left = std::exchange(right, trial);
    }
  }
  return best;
}

void add_claims(const Valuations& valuations, const ClaimsOf& claims_of) {
  std::vector<std::vector<PlannedClaim>> of_each(valuations.all.size());
  for_each_index(of_each.size(), [&](std::int64_t at) {
    Valuation& valuation = valuations.all[at];
    const std::vector<Claim> claims = claims_of(valuation);
    for (std::size_t stream = 0; stream < claims.size(); ++stream) {
      if (!(claims[stream].low < claims[stream].high)) continue;
      const PlannedClaim claim = planned(claims[stream], stream, valuation);
      if (claim.unit != 0) of_each[at].push_back(claim);
    }
  });

  for (const bool dated : {false, true}) {
    std::vector<PlannedClaim> alike;
    for (const std::vector<PlannedClaim>& claims : of_each) {
      std::ranges::copy_if(claims, std::back_inserter(alike),
                           [&](const PlannedClaim& claim) { return (claim.task.dates > 0) == dated; });
    }
    simulate_planned(valuations, dated, alike);
  }
}

}  // namespace kernlink::finance
