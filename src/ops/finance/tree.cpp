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
Tree steps_for(const Option& option, bool coarse) {
  const Model<double>& m = option.model;
  const auto wanted = static_cast<double>(option.steps);
  Tree tree{.lead_steps = coarse ? std::floor(wanted / 2) : wanted};
  if (m.count > 1) {
    const double half_period = std::ceil(wanted / 2 * spacing_of(m) / m.expiry - 1e-9),
                 factor = coarse ? 1 : 2;
    tree.period = factor * half_period;
    tree.lead_steps = factor * std::max(std::ceil(half_period * m.lead / spacing_of(m) - 1e-9), 1.0);
  }
  tree.steps = tree.lead_steps + tree.period * (m.count - 1);
  return tree;
}

Tree tree_for(const Scenario& scenario, bool coarse) {
  const Model<double>& m = scenario.model;
  Tree tree = steps_for(*scenario.option, coarse);
  const double lead_time = (m.count > 1 ? m.lead : m.expiry) / tree.lead_steps;
  const double time = m.count > 1 ? spacing_of(m) / tree.period : lead_time;
  const bool put = m.sign < 0;
  const double rate = put ? m.rate : m.yield, drift = -m.sign * m.carry() - 0.5 * m.volatility * m.volatility;
  // With a chance of 1/6 on each side, a step has the normal distribution's first five moments.
  const auto stride = [&](double length) {
    const double discount = std::exp(-rate * length), beside = length / time / 6;
    return std::array{discount * beside, discount * (1 - 2 * beside), std::exp(-drift * length)};
  };
  tree.median = (put ? m.spot / m.strike : m.strike / m.spot) * std::exp(drift * m.expiry);
  tree.gap = m.volatility * std::sqrt(3 * time);
  tree.rest = stride(time);
  tree.lead = m.count > 1 ? stride(lead_time) : tree.rest;
  return tree;
}

/// Enough for 6.5 deviations on each side.
int nodes_for(const Tree& tree, bool in_lanes) {
  const auto nodes = static_cast<std::int64_t>(13 * std::sqrt(tree.steps / 3)) + 8;
  return static_cast<int>(std::min<std::int64_t>(
      in_lanes ? std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(nodes, 256)) : rounded_up(nodes, 16),
      2048));
}

/// `values` points at the middle node.
void finish_tree(Scenario& scenario, const Tree& fine, const Tree& coarse, const double* values,
                 double coarse_value) {
  const Model<double>& m = scenario.model;
  const bool put = m.sign < 0;
  const double unit = put ? m.strike : m.spot, value = unit * values[0],
               intrinsic = m.sign * (m.spot - m.strike);
  const bool american = scenario.option->contract == Contract::american;
  const auto exercised = [&](int node) {
    const double gain = 1 - (put ? m.spot / m.strike : m.strike / m.spot) * std::exp(node * fine.gap);
    return american && gain > 0 && values[node] <= gain + 1e-12;
  };
  scenario.beside_boundary = scenario.option->refines && exercised(-4) != exercised(1);
  scenario.exercised = intrinsic > 0 && exercised(0);
  if (scenario.exercised) {
    scenario.jet = {intrinsic, m.sign, 0, 0};
    return;
  }
  if (scenario.needs_slopes) {
    std::array<double, 5> spots{}, worths{};
    for (int at = 0; at < 5; ++at) {
      spots[at] = m.spot * std::exp(-m.sign * (at - 2) * fine.gap);
      worths[at] = values[at - 2] * (put ? m.strike : spots[at]);
    }
    scenario.jet = jet_through(spots, worths, m.spot);
  }
  // Richardson's extrapolation, for an error that falls as the steps grow.
  const double correction = (value - unit * coarse_value) * coarse.steps / (fine.steps - coarse.steps);
  scenario.jet[0] = std::max({value + correction, american ? intrinsic : 0, 0.0});
  scenario.error = std::abs(correction);
}

void roll_back(const Job& job, std::span<Scenario> scenarios) {
  const bool in_lanes = job.context.work_shape().group >= 256;
  std::vector<std::pair<bool, int>> kinds(scenarios.size());
  for_each_index(scenarios.size(), [&](std::int64_t at) {
    const Option& option = *scenarios[at].option;
    kinds[at] = {option.contract == Contract::american, nodes_for(steps_for(option, false), in_lanes)};
  });
  std::map<std::pair<bool, int>, std::vector<Scenario*>> batches;
  for (std::size_t at = 0; at < kinds.size(); ++at) batches[kinds[at]].push_back(&scenarios[at]);
  for (const auto& each : batches) {
    const auto [american, nodes] = each.first;
    const std::vector<Scenario*>& batch = each.second;
    // The fine trees go first, so that the short ones fill the end of the launch.
    const std::int64_t count = std::ssize(batch);
    const Scratch<Tree> trees(2 * count);
    for_each_index(2 * count,
                   [&](std::int64_t at) { trees[at] = tree_for(*batch[at % count], at >= count); });
    const std::span table(&trees[0].median, trees.size_bytes() / sizeof(double));
    const Array out = View::fresh(job.widest(), {2 * count, 9}, &job.context);
    Builtin(job.context, job.name, "ops/finance/tree.kl", in_lanes ? nodes / 8 : 1)
        .define("Real", job.widest())
        .define("AMERICAN", american)
        .launch(2 * count, {{job.table(table, job.widest())}, {out, Access::overwrite}}, nodes);
    const Scratch<double> values(out.size());
    out.get(std::span<double>(values));
    for_each_index(count, [&](std::int64_t at) {
      finish_tree(*batch[at], trees[at], trees[count + at], &values[9 * at + 4],
                  values[9 * (count + at) + 4]);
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
    bool exercised, beside_boundary;
  };
  std::vector<Finding> findings(options.size());
  price_by_bumps(job, options, tree_bumps, [&](std::span<Scenario> scenarios) {
    roll_back(job, scenarios);
    for_each_index(options.size(), [&](std::int64_t at) {
      const Scenario& base = scenarios[at * (scenarios.size() / options.size())];
      findings[at] = {base.exercised, base.beside_boundary};
    });
  });
  // A tree's error is uneven within a few nodes of the exercise boundary, so those options get a finer one.
  std::vector<Option*> again;
  for_each_index(options.size(), [&](std::int64_t at) {
    auto& jets = options[at]->jets;
    if (options[at]->contract == Contract::american) jets[in_time][0] = std::min(jets[in_time][0], 0.0);
    if (findings[at].exercised) std::fill(jets.begin() + 1, jets.end(), Jet{});
  });
  for (std::size_t at = 0; at < options.size(); ++at) {
    if (!findings[at].beside_boundary) continue;
    options[at]->steps *= 16;
    options[at]->refines = false;
    again.push_back(options[at]);
  }
  if (!again.empty()) price_by_tree(job, again);
}

}  // namespace kernlink::finance
