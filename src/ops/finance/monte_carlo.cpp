// Greeks by simulation: which models are valued for each option, and by which sampler.
#include <algorithm>

#include "ops/finance/sampler.hpp"

namespace kernlink::finance {
namespace {

/// Five spots, of which the first is the option's own. None passes a level that is watched continuously.
std::array<double, 5> spots_for(const Option& option) {
  const Model<double>& m = option.model;
  const bool has_level = option.contract == Contract::barrier || option.contract == Contract::lookback;
  const double distance = has_level ? std::abs(std::log(m.level / m.spot)) : 0;
  double gap = 0.1 * std::sqrt(m.variance());
  // Near a level with dates, the value bends over the deviation of one period.
  if (has_level && m.dated != 0)
    gap = std::min(gap, std::max(distance / 4, 0.5 * m.volatility * std::sqrt(m.lead)));
  const double least_gap = option.contract == Contract::own ? 1e-4 : 1e-6;
  gap = std::clamp(gap, least_gap, 0.2);

  int lowest = -2;
  if (has_level && m.dated == 0) {
    const int room = static_cast<int>(std::min(distance / gap, 2.0));
    const bool level_is_below = (option.contract == Contract::barrier) == (m.side > 0);
    lowest = level_is_below ? -room : room - 4;
  }
  std::array<double, 5> spots{};
  for (int at = 0; at < 5; ++at) spots[at] = m.spot * std::exp((lowest + at) * gap);
  std::swap(spots[0], spots[-lowest]);
  return spots;
}

/// All scenarios have the same draws. A user's payoff may have jumps, and so gets wider steps.
std::array<double, 4> simulation_bumps(const Option& option) {
  const Model<double>& m = option.model;
  const double volatility = std::max(m.volatility, 1e-4), expiry = std::max(m.expiry, 1e-6);
  const bool has_jumps = option.contract == Contract::own;
  double time = (has_jumps ? 0.02 : 0.01) * expiry;
  if (m.dated != 0 && m.lead > 0) time = std::min(time, 0.1 * m.lead);
  return {0, (has_jumps ? 0.05 : 0.01) * volatility,
          0.02 * std::min(volatility / std::sqrt(expiry), 1 / expiry), time};
}

/// The scenario's model at another spot.
Model<double> model_at(const Scenario& scenario, double spot) {
  Model<double> model = scenario.model;
  // What the average has gathered in a move of time was at this spot.
  const double gathered = scenario.option->model.share - model.share;
  if (scenario.option->contract == Contract::geometric) {
    model.past += gathered * std::log(spot / model.spot);
  } else {
    model.past += gathered * (spot - model.spot);
  }
  model.spot = spot;
  return model;
}

/// The options are all arithmetic averages, all a user's payoff, or all neither.
void simulate_scenarios(const Job& job, Options options, std::span<Scenario> scenarios,
                        const OwnPayoff* own) {
  const std::size_t scenarios_each = scenarios.size() / options.size();
  std::vector<Valuation> all;
  for (std::size_t at = 0; at < scenarios.size(); ++at) {
    const std::array spots = spots_for(*scenarios[at].option);
    for (const double spot : std::span(spots).first(scenarios[at].needs_slopes ? 5 : 1))
      all.push_back({at / scenarios_each, model_at(scenarios[at], spot)});
  }

  const Valuations valuations{job, options, all};
  if (own != nullptr) {
    simulate_payoffs(valuations, *own);
  } else if (options[0]->contract == Contract::arithmetic) {
    simulate_averages(valuations);
  } else {
    simulate_claims(valuations);
  }

  const Valuation* next = all.data();
  for (Scenario& scenario : scenarios) {
    Estimate estimate = next->estimate;
    if (scenario.needs_slopes) {
      std::array<double, 5> values{};
      for (double& value : values) value = next++->estimate.value;
      scenario.jet = jet_through(spots_for(*scenario.option), values, scenario.model.spot);
    } else {
      ++next;
    }
    // The result is rounded to its type, which may also be too narrow to hold it.
    estimate.add_error(epsilon_of(job.type) * estimate.value);
    if (job.type == float32 && estimate.error > 0) estimate.add_error(std::numeric_limits<float>::min());
    scenario.jet[0] = own != nullptr ? estimate.value : std::max(estimate.value, 0.0);
    scenario.error = estimate.error;
  }
}

}  // namespace

void price_by_monte_carlo(const Job& job, Options options, const OwnPayoff* own) {
  std::map<std::tuple<bool, std::int64_t, std::uint64_t>, std::vector<Option*>> groups;
  for (Option* option : options)
    groups[{option->contract == Contract::arithmetic, option->paths, option->seed}].push_back(option);

  // An option may have 35 valuations, so this bounds the host's memory.
  constexpr std::size_t most = 2048;
  for (const auto& [key, group] : groups) {
    for (std::size_t done = 0; done < group.size(); done += most) {
      const Options some = std::span(group).subspan(done, std::min(most, group.size() - done));
      price_by_bumps(job, some, simulation_bumps,
                     [&](std::span<Scenario> scenarios) { simulate_scenarios(job, some, scenarios, own); });
    }
  }
}

}  // namespace kernlink::finance
