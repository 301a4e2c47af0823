#include "ops/finance/lattice.hpp"

#include <algorithm>

namespace kernlink::finance {

namespace {

#include "ops/finance/tree_arguments.kl"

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

/// Where time has moved by whole steps before a Bermudan's first date, they are added and the others stay.
Grid moved_grid(const Lattice& lattice, bool coarse) {
  Grid grid = grid_for(*lattice.option, coarse);
  const Model<double>& own = lattice.option->model;
  if (own.count == 1) return grid;
  const double more = std::round((lattice.model->lead - own.lead) / own.lead * grid.lead_steps);
  grid.steps += more;
  grid.lead_steps += more;
  return grid;
}

Trees trees_for(const Lattice& lattice) {
  const Model<double>& m = *lattice.model;
  const bool put = m.sign < 0;
  const double drift = -m.sign * m.carry() - 0.5 * m.volatility * m.volatility;
  return {.median = (put ? m.spot / m.strike : m.strike / m.spot) * std::exp(drift * m.expiry),
          .rate = put ? m.rate : m.yield,
          .drift = drift,
          .volatility = m.volatility,
          .lead = m.count > 1 ? m.lead : m.expiry,
          .spacing = m.count > 1 ? spacing_of(m) : m.expiry,
          .fine = moved_grid(lattice, false),
          .coarse = moved_grid(lattice, true)};
}

/// Enough for 6.5 deviations on each side. A quarter of them must hold the nodes that are read.
int nodes_for(const Grid& grid, bool in_lanes, int reach) {
  const std::int64_t least = std::max(in_lanes ? 256 : 64, 16 * reach);
  const auto nodes =
      std::clamp<std::int64_t>(static_cast<std::int64_t>(13 * std::sqrt(grid.steps / 3)) + 8, least, 2048);
  return static_cast<int>(in_lanes ? power_at_least(nodes) : rounded_up(nodes, 32));
}

}  // namespace

double first_step_of(const Option& option) {
  const Model<double>& m = option.model;
  return (m.count > 1 ? m.lead : m.expiry) / grid_for(option, false).lead_steps;
}

double Nodes::value(int node) const {
  if (model.sign < 0) return model.strike * values[node];
  return model.spot * std::exp(place(node)) * values[node];
}

bool Nodes::is_exercised(int node) const {
  const double ratio = model.sign < 0 ? model.spot / model.strike : model.strike / model.spot;
  const double gain = 1 - ratio * std::exp(node * gap);
  return gain > 0 && values[node] <= gain + 1e-12;
}

void roll_back(const Job& job, std::span<const Lattice> lattices, Wanted wanted,
               const std::function<void(std::int64_t, const Nodes&)>& read) {
  const bool in_lanes = job.context.work_shape().group >= 256;
  const auto kind_of = [&](const Lattice& lattice) {
    return std::pair(lattice.option->contract == Contract::american,
                     nodes_for(grid_for(*lattice.option, false), in_lanes, wanted.reach));
  };
  for (const auto& each : grouped(lattices, kind_of)) {
    const auto [american, nodes] = each.first;
    const std::vector<const Lattice*>& batch = each.second;
    const std::int64_t count = std::ssize(batch);
    const Scratch<Trees> trees(count);
    for_each_index(count, [&](std::int64_t at) { trees[at] = trees_for(*batch[at]); });
    const Array table = job.table({&trees[0].median, trees.size_bytes() / sizeof(double)}, job.widest());

    const TreeArguments arguments{nodes, wanted.reach, wanted.coarse ? 2 : 1, wanted.smooth ? 1 : 10};
    const int width = 2 * wanted.reach + arguments.trees;
    const Array out = View::fresh(job.widest(), {count, width}, &job.context);
    Builtin(job.context, job.name, "ops/finance/tree.kl", in_lanes ? nodes / 8 : 1)
        .define("Real", job.widest())
        .define("AMERICAN", american)
        .launch(count, {{table}, {out, Access::overwrite}}, arguments);
    const Scratch<double> values(out.size());
    out.get(std::span<double>(values));

    for_each_index(count, [&](std::int64_t at) {
      const Model<double>& m = *batch[at]->model;
      const Trees& tree = trees[at];
      const double* root = &values[width * at + wanted.reach];
      Nodes today{m, root, m.volatility * std::sqrt(3 * tree.spacing / tree.fine.period), 0, 0};
      if (wanted.coarse) {
        // The error falls as the steps grow.
        today.coarse_value = (m.sign < 0 ? m.strike : m.spot) * root[wanted.reach + 1];
        today.extrapolation = tree.coarse.steps / (tree.fine.steps - tree.coarse.steps);
      }
      read(batch[at] - lattices.data(), today);
    });
  }
}

}  // namespace kernlink::finance
