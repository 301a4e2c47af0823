// Values and greeks by trees: how fine a tree each option gets, and which of its nodes give the greeks.
#include <algorithm>

#include "ops/finance/lattice.hpp"

namespace kernlink::finance {
namespace {

/// So many nodes from the root, the exercise boundary decides how fine a tree must be.
constexpr int near = 16;
/// The most steps that the method chooses.
constexpr double most_own_steps = 16384;

/// The steps that can follow the value's bend beside the exercise boundary.
double steps_near_boundary(const Option& option) {
  const Model<double>& m = option.model;
  // The value falls away from the boundary as a power of the spot, which a gap should change little.
  const double earns = std::max(m.sign < 0 ? m.rate : m.yield, 0.0);
  const double power = 1 + (2 * std::abs(m.carry()) + m.volatility * std::sqrt(2 * earns)) / std::pow(m.volatility, 2);
  double steps = 300 * power * power * m.variance();
  // A Bermudan's first date leaves a kink, which the steps up to it must spread over many nodes.
  if (option.contract == Contract::bermudan) steps = std::max(steps, 128 * m.expiry / m.lead);
  return std::min(std::ceil(steps), most_own_steps);
}

/// Sets the value and its error, and says whether the exercise boundary is within `reach` nodes.
bool read_value(const Job& job, Option& option, const Nodes& nodes, int reach) {
  const Model<double>& m = option.model;
  double value = nodes.value(0) + nodes.correction(), error = std::abs(nodes.correction());
  const bool american = option.contract == Contract::american;
  const double intrinsic = m.sign * (m.spot - m.strike);
  if (american && (value < intrinsic || nodes.is_exercised(0))) value = intrinsic;
  // The correction can vanish by chance, but each step also misses a part of its share of the premium.
  if (option.contract != Contract::european && job.outputs.back().name == "error")
    error += std::abs(value - european_value(m)) / static_cast<double>(option.steps);
  option.jets[in_nothing][0] = m.scale * std::max(value, 0.0);
  option.error = m.scale * error;

  if (reach == 0 || option.contract == Contract::european) return false;
  const bool exercised = nodes.is_exercised(0);
  return nodes.is_exercised(-reach) != exercised || nodes.is_exercised(reach / 2) != exercised;
}

/// Gives those whose exercise boundary is within `reach` nodes.
std::vector<Option*> find_values(const Job& job, Options options, int reach) {
  const Scratch<Lattice> lattices(options.size());
  for_each_index(options.size(), [&](std::int64_t at) { lattices[at] = {options[at], &options[at]->model}; });
  std::vector<char> is_near(options.size());
  roll_back(job, lattices, {.reach = reach, .smooth = false}, [&](std::int64_t at, const Nodes& nodes) {
    is_near[at] = read_value(job, *options[at], nodes, reach);
  });
  std::vector<Option*> found;
  for (std::size_t at = 0; at < options.size(); ++at) {
    if (is_near[at]) found.push_back(options[at]);
  }
  return found;
}

/// The nodes that a polynomial is laid through. Gamma jumps at an American's exercise boundary, so they all
/// lie on the spot's side of it, and are the same in all of the option's scenarios.
struct Stencil {
  static constexpr int points = 7;

  Stencil() = default;
  Stencil(const Option& option, const Nodes& nodes) {
    if (option.contract != Contract::american) return;
    exercised = nodes.is_exercised(0);
    // A scenario's boundary is less than a node from this one.
    constexpr int margin = 2;
    for (int distance = points / 2 + margin - 1; distance > 0; --distance) {
      if (nodes.is_exercised(distance)) first = distance - margin - (points - 1);
      if (nodes.is_exercised(-distance)) first = margin - distance;
    }
  }

  Jet jet_of(const Nodes& nodes) const {
    const Model<double>& m = nodes.model;
    if (exercised) return {0, m.sign, 0, 0};
    std::array<double, points> places{}, values{};
    for (int at = 0; at < points; ++at) {
      places[at] = nodes.place(first + at);
      values[at] = nodes.value(first + at);
    }
    // From derivatives in the spot's logarithm to those in the spot.
    const auto [value, once, twice, thrice] = jet_through(places, values, 0);
    return {value + nodes.correction(), once / m.spot, (twice - once) / std::pow(m.spot, 2),
            (thrice - 3 * twice + 2 * once) / std::pow(m.spot, 3)};
  }

  int first = -points / 2;
  bool exercised = false;
};

/// Each moves the exercise boundary by a fraction of a node.
std::array<double, 4> tree_bumps(const Option& option) {
  const Model<double>& m = option.model;
  const double share = 0.2 / std::sqrt(option.steps);
  double rate = std::min(m.volatility / std::sqrt(m.expiry), 1 / m.expiry);
  // Early exercise starts to pay at a rate of 0, and the boundary moves with the rate's logarithm near there.
  if (option.contract != Contract::european) rate = std::min(rate, std::max(std::abs(m.rate), 1e-4 * rate));
  return {0, share * m.volatility, share * rate, share * m.lead + share * m.expiry * (1 - m.dated)};
}

void find_slopes(const Job& job, Options options, std::span<Scenario> scenarios) {
  // Each option's own model comes first, and chooses its stencil.
  const std::size_t each = scenarios.size() / options.size();
  std::vector<Stencil> stencils(options.size());
  for (const bool own : {true, false}) {
    std::vector<std::size_t> indices;
    std::vector<Lattice> lattices;
    for (std::size_t at = 0; at < scenarios.size(); ++at) {
      if ((at % each == 0) != own) continue;
      if (stencils[at / each].exercised) {
        scenarios[at].jet = scenarios[at - at % each].jet;
        continue;
      }
      indices.push_back(at);
      lattices.push_back({scenarios[at].option, &scenarios[at].model});
    }
    const Wanted wanted{.reach = Stencil::points, .smooth = true};
    roll_back(job, lattices, wanted, [&](std::int64_t at, const Nodes& nodes) {
      Stencil& stencil = stencils[indices[at] / each];
      if (own) stencil = Stencil(*lattices[at].option, nodes);
      scenarios[indices[at]].jet = stencil.jet_of(nodes);
    });
  }
}

/// The values and errors stay as they are, so that they do not depend on which outputs are asked for.
void find_greeks(const Job& job, Options options) {
  std::vector<std::pair<double, double>> kept;
  for (const Option* option : options) kept.emplace_back(option->jets[in_nothing][0], option->error);
  price_by_bumps(job, options, tree_bumps,
                 [&](std::span<Scenario> scenarios) { find_slopes(job, options, scenarios); });
  for (std::size_t at = 0; at < options.size(); ++at) {
    auto& jets = options[at]->jets;
    std::tie(jets[in_nothing][0], options[at]->error) = kept[at];
    if (options[at]->contract == Contract::american) jets[in_time][0] = std::min(jets[in_time][0], 0.0);
  }
}

}  // namespace

void price_by_tree(const Job& job, Options options) {
  const auto may_refine = [](Option* const& option) {
    return option->refines && steps_near_boundary(*option) > static_cast<double>(option->steps);
  };
  for (const auto& [refines, group] : grouped(options, may_refine)) {
    std::vector<Option*> alike(group.size());
    std::ranges::transform(group, alike.begin(), [](Option* const* option) { return *option; });
    const std::vector<Option*> near_boundary = find_values(job, alike, refines ? near : 0);
    for (Option* option : near_boundary) option->steps = static_cast<std::int64_t>(steps_near_boundary(*option));
    find_values(job, near_boundary, 0);
  }
  const auto is_greek = [](const Output& output) { return output.axis != in_nothing || output.order > 0; };
  if (std::ranges::any_of(job.outputs, is_greek)) find_greeks(job, options);
}

}  // namespace kernlink::finance
