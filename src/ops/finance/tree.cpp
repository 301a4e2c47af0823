// Early exercise. A call is the put with spot and strike, and rate and yield, swapped, so that values are
// bounded.
#include <algorithm>
#include <bit>

#include "ops/finance/methods.hpp"

namespace kernlink::finance {
namespace {

/// tree.kl's struct.
struct Tree {
  double median, gap, steps, lead_steps, period;
  std::array<double, 3> lead, rest;
};

/// The fine tree has twice the coarse one's steps, or for an odd number of them one more. Those numbers are
/// the option's own, so that they stay as they are in its scenarios.
Tree tree_for(const Scenario& scenario, bool coarse) {
  const Model<double>&m = scenario.model, &base = scenario.option->model;
  const auto wanted = static_cast<double>(scenario.option->steps);
  double lead_steps = coarse ? std::floor(wanted / 2) : wanted, period = 0, lead = m.expiry;
  if (base.count > 1) {
    const double half_period = std::ceil(wanted / 2 * spacing_of(base) / base.expiry - 1e-9),
                 factor = coarse ? 1 : 2;
    period = factor * half_period;
    lead_steps = factor * std::max(std::ceil(half_period * base.lead / spacing_of(base) - 1e-9), 1.0);
    lead = m.lead;
  }
  const double lead_time = lead / lead_steps, time = period > 0 ? spacing_of(m) / period : lead_time;
  const bool put = m.sign < 0;
  const double rate = put ? m.rate : m.yield, drift = -m.sign * m.carry() - 0.5 * m.volatility * m.volatility;
  // With a chance of 1/6 on each side, a step has the normal distribution's first five moments.
  const auto stride = [&](double length) {
    const double discount = std::exp(-rate * length), beside = length / time / 6;
    return std::array{discount * beside, discount * (1 - 2 * beside), std::exp(-drift * length)};
  };
  const std::array rest = stride(time);
  return {(put ? m.spot / m.strike : m.strike / m.spot) * std::exp(drift * m.expiry),
          m.volatility * std::sqrt(3 * time),
          lead_steps + period * std::max(base.count - 1, 0.0),
          lead_steps,
          period,
          period > 0 ? stride(lead_time) : rest,
          rest};
}

/// Enough for 6.5 deviations on each side.
int nodes_for(const Tree& tree, bool in_lanes) {
  const auto nodes = static_cast<std::int64_t>(13 * std::sqrt(tree.steps / 3)) + 8;
  return static_cast<int>(std::min<std::int64_t>(
      in_lanes ? std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(nodes, 256)) : rounded_up(nodes, 16),
      2048));
}

void finish_tree(Scenario& scenario, const Tree& fine, const Tree& coarse, const double* values) {
  const Model<double>& m = scenario.model;
  const bool put = m.sign < 0;
  const double unit = put ? m.strike : m.spot, value = unit * values[2],
               intrinsic = m.sign * (m.spot - m.strike);
  const bool american = scenario.option->contract == Contract::american;
  if (american && intrinsic > 0 && value <= intrinsic + 1e-12 * unit) {
    scenario.jet = {intrinsic, m.sign, 0, 0};
    return;
  }
  if (scenario.needs_slopes) {
    std::array<double, 5> spots{}, worths{};
    for (int at = 0; at < 5; ++at) {
      spots[at] = m.spot * std::exp(-m.sign * (at - 2) * fine.gap);
      worths[at] = values[at] * (put ? m.strike : spots[at]);
    }
    scenario.jet = jet_through(spots, worths, m.spot);
  }
  // Richardson's extrapolation, for an error that falls as the steps grow.
  const double correction = (value - unit * values[7]) * coarse.steps / (fine.steps - coarse.steps);
  scenario.jet[0] = std::max({value + correction, american ? intrinsic : 0, 0.0});
  scenario.error = std::abs(correction);
}

void roll_back(const Job& job, std::span<Scenario> scenarios) {
  const bool in_lanes = job.context.work_shape().group >= 256;
  struct Batch {
    std::vector<Scenario*> scenarios;
    std::vector<Tree> trees;
  };
  std::map<std::pair<bool, int>, Batch> batches;
  for (Scenario& scenario : scenarios) {
    const Tree fine = tree_for(scenario, false);
    Batch& batch = batches[{scenario.option->contract == Contract::american, nodes_for(fine, in_lanes)}];
    batch.scenarios.push_back(&scenario);
    batch.trees.insert(batch.trees.end(), {fine, tree_for(scenario, true)});
  }
  for (const auto& [kind, batch] : batches) {
    const auto [american, nodes] = kind;
    const Array trees =
        job.table({&batch.trees[0].median, batch.trees.size() * sizeof(Tree) / sizeof(double)}, job.widest());
    const Array out = View::fresh(job.widest(), {std::ssize(batch.trees), 5}, &job.context);
    Builtin(job.context, job.name, "ops/finance/tree.kl", in_lanes ? nodes / 8 : 1)
        .define("Real", job.widest())
        .define("AMERICAN", american)
        .launch(std::ssize(batch.trees), {{trees}, {out, Access::overwrite}}, nodes);
    const std::vector<double> values = out.get<double>();
    for (std::size_t at = 0; at < batch.scenarios.size(); ++at)
      finish_tree(*batch.scenarios[at], batch.trees[2 * at], batch.trees[2 * at + 1], &values[10 * at]);
  }
}

std::array<double, 4> tree_bumps(const Option& option) {
  const Model<double>& m = option.model;
  return {0, 0.02 * m.volatility, std::min(0.02 * m.volatility / std::sqrt(m.expiry), 0.002),
          m.count > 1 ? 0.01 * m.lead : 0.02 * m.expiry};
}

}  // namespace

void price_by_tree(const Job& job, Options options) {
  price_by_bumps(job, options, tree_bumps, [&](std::span<Scenario> scenarios) { roll_back(job, scenarios); });
}

}  // namespace kernlink::finance
