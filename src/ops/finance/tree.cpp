// Early exercise. A call is the put with spot and strike, and rate and yield, swapped, so that values are
// bounded.
#include <algorithm>
#include <bit>

#include "ops/finance/methods.hpp"

namespace kernlink::finance {
namespace {

// tree.kl's structs.
struct Grid {
  double steps, lead_steps, period;
};
struct Trees {
  double median, rate, drift, volatility, lead, spacing;
  Grid fine, coarse;
};

/// How many nodes from the exercise boundary a tree's error is uneven: enough to show in the value, and in
/// its differences between scenarios.
constexpr int beside = 4, near = 16;

/// The fine tree has twice the coarse one's steps, or for an odd number of them one more. Those numbers are
/// the option's own, so that they stay as they are in its scenarios.
Grid grid_for(const Option& option, bool coarse) {
  const Model<double>& m = option.model;
  const auto wanted = static_cast<double>(option.steps);
  if (m.count == 1) {
    const double steps = coarse ? std::floor(wanted / 2) : wanted;
    return {steps, steps, steps};
  }
  const double half_period = std::ceil(wanted / 2 * spacing_of(m) / m.expiry - 1e-9), factor = coarse ? 1 : 2;
  const double lead_steps = factor * std::max(std::ceil(half_period * m.lead / spacing_of(m) - 1e-9), 1.0);
  return {lead_steps + factor * half_period * (m.count - 1), lead_steps, factor * half_period};
}

Trees trees_for(const Scenario& scenario) {
  const Model<double>& m = scenario.model;
  const bool put = m.sign < 0;
  const double drift = -m.sign * m.carry() - 0.5 * m.volatility * m.volatility;
  return {.median = (put ? m.spot / m.strike : m.strike / m.spot) * std::exp(drift * m.expiry),
          .rate = put ? m.rate : m.yield,
          .drift = drift,
          .volatility = m.volatility,
          .lead = m.count > 1 ? m.lead : m.expiry,
          .spacing = m.count > 1 ? spacing_of(m) : m.expiry,
          .fine = grid_for(*scenario.option, false),
          .coarse = grid_for(*scenario.option, true)};
}

/// Enough for 6.5 deviations on each side. A quarter of them must hold the neighbours of the root.
int nodes_for(const Grid& grid, bool in_lanes) {
  const auto nodes = std::clamp<std::int64_t>(static_cast<std::int64_t>(13 * std::sqrt(grid.steps / 3)) + 8,
                                              in_lanes ? 256 : 64, 2048);
  return static_cast<int>(in_lanes ? std::bit_ceil<std::uint64_t>(nodes) : rounded_up(nodes, 32));
}

/// The nodes on each side of the root that `finish_tree` reads.
int reach_for(const Scenario& scenario) {
  return scenario.option->refines ? near : scenario.needs_slopes ? 2 : 0;
}

/// `values` points at the middle node.
void finish_tree(Scenario& scenario, const Trees& trees, const double* values, double coarse_value) {
  const Model<double>& m = scenario.model;
  const double gap = m.volatility * std::sqrt(3 * trees.spacing / trees.fine.period);
  const bool put = m.sign < 0;
  const double unit = put ? m.strike : m.spot, value = unit * values[0],
               intrinsic = m.sign * (m.spot - m.strike);
  const bool american = scenario.option->contract == Contract::american;
  const auto exercised = [&](int node) {
    const double gain = 1 - (put ? m.spot / m.strike : m.strike / m.spot) * std::exp(node * gap);
    return american && gain > 0 && values[node] <= gain + 1e-12;
  };
  scenario.beside_boundary = scenario.option->refines && exercised(-beside) != exercised(1);
  scenario.near_boundary = scenario.option->refines && exercised(-near) != exercised(1);
  scenario.exercised = intrinsic > 0 && exercised(0);
  if (scenario.exercised) {
    scenario.jet = {intrinsic, m.sign, 0, 0};
    return;
  }
  if (scenario.needs_slopes) {
    std::array<double, 5> spots{}, worths{};
    for (int at = 0; at < 5; ++at) {
      spots[at] = m.spot * std::exp(-m.sign * (at - 2) * gap);
      worths[at] = values[at - 2] * (put ? m.strike : spots[at]);
    }
    scenario.jet = jet_through(spots, worths, m.spot);
  }
  // Richardson's extrapolation, for an error that falls as the steps grow.
  const double correction =
      (value - unit * coarse_value) * trees.coarse.steps / (trees.fine.steps - trees.coarse.steps);
  scenario.jet[0] = std::max({value + correction, american ? intrinsic : 0, 0.0});
  scenario.error = std::abs(correction);
}

void roll_back(const Job& job, std::span<Scenario> scenarios) {
  const bool in_lanes = job.context.work_shape().group >= 256;
  const auto kind_of = [&](const Scenario& scenario) {
    return std::tuple(scenario.option->contract == Contract::american,
                      nodes_for(grid_for(*scenario.option, false), in_lanes), reach_for(scenario));
  };
  for (const auto& each : grouped(scenarios, kind_of)) {
    const auto [american, nodes, reach] = each.first;
    const std::vector<Scenario*>& batch = each.second;
    const std::int64_t count = std::ssize(batch);
    const Scratch<Trees> trees(count);
    for_each_index(count, [&](std::int64_t at) { trees[at] = trees_for(*batch[at]); });
    const Array table = job.table({&trees[0].median, trees.size_bytes() / sizeof(double)}, job.widest());
    const int width = 2 * reach + 2;
    const Array out = View::fresh(job.widest(), {count, width}, &job.context);
    Builtin(job.context, job.name, "ops/finance/tree.kl", in_lanes ? nodes / 8 : 1)
        .define("Real", job.widest())
        .define("AMERICAN", american)
        .launch(count, {{table}, {out, Access::overwrite}}, std::array{nodes, reach});
    const Scratch<double> values(out.size());
    out.get(std::span<double>(values));
    for_each_index(count, [&](std::int64_t at) {
      finish_tree(*batch[at], trees[at], &values[width * at + width / 2 - 1], values[width * at + width - 1]);
    });
  }
}

std::array<double, 4> tree_bumps(const Option& option) {
  const Model<double>& m = option.model;
  return {0, 0.02 * m.volatility, std::min(0.02 * m.volatility / std::sqrt(m.expiry), 0.002),
          m.count > 1 ? 0.01 * m.lead : 0.02 * m.expiry};
}

}  // namespace

void price_by_tree(const Job& job, Options options) {
  struct Finding {
    bool exercised, beside_boundary, near_boundary;
  };
  std::vector<Finding> findings(options.size());
  price_by_bumps(job, options, tree_bumps, [&](std::span<Scenario> scenarios) {
    roll_back(job, scenarios);
    for_each_index(options.size(), [&](std::int64_t at) {
      const Scenario& base = scenarios[at * (scenarios.size() / options.size())];
      findings[at] = {base.exercised, base.beside_boundary,
                      base.near_boundary && scenarios.size() > options.size()};
    });
  });
  for_each_index(options.size(), [&](std::int64_t at) {
    auto& jets = options[at]->jets;
    if (options[at]->contract == Contract::american) jets[in_time][0] = std::min(jets[in_time][0], 0.0);
    if (findings[at].exercised) std::fill(jets.begin() + 1, jets.end(), Jet{});
  });
  // Those get a finer tree. Where only the differences need it, the value stays what it is without them.
  std::vector<Option*> again;
  std::vector<std::tuple<Option*, Jet, double>> kept;
  for (std::size_t at = 0; at < options.size(); ++at) {
    Option* option = options[at];
    if (!findings[at].beside_boundary && !findings[at].near_boundary) continue;
    if (!findings[at].beside_boundary) kept.emplace_back(option, option->jets[in_nothing], option->error);
    option->steps *= findings[at].beside_boundary ? 16 : 4;
    option->refines = false;
    again.push_back(option);
  }
  if (!again.empty()) price_by_tree(job, again);
  for (const auto& [option, jet, error] : kept) option->jets[in_nothing] = jet, option->error = error;
}

}  // namespace kernlink::finance
