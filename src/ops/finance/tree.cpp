// Values and greeks by trees: how fine a tree each option gets, and which of its nodes give the greeks.
#include <algorithm>

#include "ops/finance/lattice.hpp"

namespace kernlink::finance {
namespace {

/// Within so many nodes of the root, the exercise boundary decides how fine a tree must be.
constexpr int near = 16;
/// The most steps that the method chooses.
constexpr double most_own_steps = 16384;

bool is_greek(const Output& output) { return output.axis != in_nothing || output.order > 0; }
bool is_third_derivative(const Output& output) { return output.order + (output.axis != in_nothing) == 3; }

/// Beside the exercise boundary, the value falls as about this power of the spot.
double power_at_boundary(const Model<double>& m) {
  const double earned = std::max(m.sign < 0 ? m.rate : m.yield, 0.0);
  return 1 + (2 * std::abs(m.carry()) + m.volatility * std::sqrt(2 * earned)) / (m.volatility * m.volatility);
}

/// The steps that an option gets near its exercise boundary, where the user has not given them.
struct Refinement {
  Refinement(const Job& job, const Option& option) : for_value(option.steps), for_greeks(option.steps) {
    if (!option.refines || option.contract == Contract::european) return;
    const Model<double>& m = option.model;
    const auto within_limits = [&](double steps) {
      return static_cast<std::int64_t>(std::clamp(steps, static_cast<double>(option.steps), most_own_steps));
    };
    // With these, the value changes by a tenth from node to node.
    for_value = within_limits(300 * std::pow(power_at_boundary(m), 2) * m.variance());
    if (std::ranges::none_of(job.outputs, is_greek)) {
      for_greeks = for_value;
    } else if (option.contract == Contract::bermudan) {
      // The first date leaves a kink, which the steps up to it must spread over many nodes.
      const double lead_steps = std::ranges::any_of(job.outputs, is_third_derivative) ? 64 : 32;
      for_greeks = std::max(for_value, within_limits(lead_steps * m.expiry / m.lead));
    } else {
      const double factor = std::ranges::any_of(job.outputs, is_third_derivative) ? 4 : 1;
      for_greeks = within_limits(factor * static_cast<double>(for_value));
    }
  }

  std::int64_t for_value, for_greeks;
};

void read_value(const Job& job, Option& option, const Nodes& nodes) {
  const Model<double>& m = option.model;
  double value = nodes.value(0), error = std::abs(nodes.correction());
  if (option.contract == Contract::american) {
    const double intrinsic = m.sign * (m.spot - m.strike);
    value = nodes.is_exercised(0) ? intrinsic : std::max(value + nodes.correction(), intrinsic);
  } else {
    // With exercise on dates, the error falls as the square of the steps.
    value += nodes.correction() / 3;
  }
  // The correction can vanish by chance, but the steps also miss a share of what early exercise is worth.
  if (option.contract != Contract::european && job.outputs.back().name == "error")
    error += std::abs(value - european_value(m)) / static_cast<double>(option.steps);
  option.jets[in_nothing][0] = m.scale * std::max(value, 0.0);
  option.error = m.scale * error;
}

/// Sets the values and their errors, and gives the options whose exercise boundary is within `reach` nodes.
std::vector<Option*> find_values(const Job& job, Options options, int reach, bool smooth) {
  const Scratch<Lattice> lattices(options.size());
  for_each_index(options.size(), [&](std::int64_t at) { lattices[at] = {options[at], &options[at]->model}; });
  std::vector<char> is_near(options.size());
  roll_back(job, lattices, {.reach = reach, .smooth = smooth, .coarse = true},
            [&](std::int64_t at, const Nodes& nodes) {
              read_value(job, *options[at], nodes);
              for (const int node : {-reach, reach / 2}) {
                if (node != 0 && nodes.is_exercised(node) != nodes.is_exercised(0)) is_near[at] = 1;
              }
            });
  std::vector<Option*> found;
  for (std::size_t at = 0; at < options.size(); ++at) {
    if (is_near[at] != 0) found.push_back(options[at]);
  }
  return found;
}

/// The nodes that a polynomial is laid through. Gamma jumps at an American's exercise boundary, so they all
/// lie on the spot's side of it, and are the same in all of the option's scenarios.
struct Stencil {
  static constexpr int points = 7;

  /// Near the boundary, where a little of the ripple is left, the nodes are so many apart.
  static int stride_near_boundary(const Option& option) {
    const Model<double>& m = option.model;
    const double gap = std::sqrt(3 * m.variance() / static_cast<double>(option.steps));
    const double spacing = std::min(0.08 * std::sqrt(m.variance()), 0.15 / power_at_boundary(m));
    return static_cast<int>(std::clamp(std::round(spacing / gap), 1.0, 3.0));
  }
  /// The furthest node that any stencil of the option has.
  static int reach_for(const Option& option) {
    if (option.contract != Contract::american) return points / 2;
    return (points + 1) * stride_near_boundary(option);
  }

  Stencil() = default;
  Stencil(const Option& option, const Nodes& nodes) {
    if (option.contract != Contract::american) return;
    exercised = nodes.is_exercised(0);
    // A scenario's boundary is less than a node from this one, so the margin keeps clear of them all.
    const int wide = stride_near_boundary(option), margin = 2 * wide;
    for (int distance = margin + points / 2 * wide; distance > 0; --distance) {
      for (const int side : {1, -1}) {
        if (!nodes.is_exercised(-side * distance)) continue;
        first = side * (margin - distance);
        stride = side * wide;
      }
    }
  }

  Jet jet_of(const Nodes& nodes) const {
    const Model<double>& m = nodes.model;
    if (exercised) return {0, m.sign, 0, 0};
    std::array<double, points> places{}, values{};
    for (int at = 0; at < points; ++at) {
      places[at] = nodes.place(first + at * stride);
      values[at] = nodes.value(first + at * stride);
    }
    // From derivatives in the spot's logarithm to those in the spot.
    const auto [value, once, twice, thrice] = jet_through(places, values, 0);
    return {value, once / m.spot, (twice - once) / std::pow(m.spot, 2),
            (thrice - 3 * twice + 2 * once) / std::pow(m.spot, 3)};
  }

  int first = -points / 2, stride = 1;
  bool exercised = false;
};

/// Each moves the exercise boundary by a fraction of a node. `type` is that of the tree.
std::array<double, 4> tree_bumps(const Option& option, DType type) {
  const Model<double>& m = option.model;
  // float32's rounding would swamp smaller differences.
  const double share = type == float32 ? 0.02 : 0.2 / std::sqrt(option.steps);
  double rate = std::min(m.volatility / std::sqrt(m.expiry), 0.1 / m.expiry);
  // Early exercise starts to pay at a rate of 0, and the boundary moves with the rate's logarithm near there.
  if (option.contract != Contract::european && type != float32)
    rate = std::min(rate, std::max(std::abs(m.rate), 1e-4 * rate));
  double time = share * m.expiry;
  if (m.count > 1) {
    // A whole step leaves the tree's error as it is, but with little volatility its drift could pass a kink.
    time = first_step_of(option);
    if (std::abs(m.carry()) * time > 0.05 * m.volatility * std::sqrt(m.lead)) time /= 16;
  }
  return {0, share * m.volatility, share * rate, time};
}

void find_slopes(const Job& job, Options options, std::span<Scenario> scenarios, int reach) {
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
    roll_back(job, lattices, {.reach = reach, .smooth = true, .coarse = false},
              [&](std::int64_t at, const Nodes& nodes) {
                Stencil& stencil = stencils[indices[at] / each];
                if (own) stencil = Stencil(*lattices[at].option, nodes);
                scenarios[indices[at]].jet = stencil.jet_of(nodes);
              });
  }
}

/// The values and errors stay as they are, so that they do not depend on which outputs are asked for.
void find_greeks(const Job& job, Options options, int reach) {
  std::vector<std::pair<double, double>> kept;
  kept.reserve(options.size());
  for (const Option* option : options) kept.emplace_back(option->jets[in_nothing][0], option->error);
  const auto bumps = [&](const Option& option) { return tree_bumps(option, job.widest()); };
  price_by_bumps(job, options, bumps,
                 [&](std::span<Scenario> scenarios) { find_slopes(job, options, scenarios, reach); });
  for (std::size_t at = 0; at < options.size(); ++at) {
    auto& jets = options[at]->jets;
    std::tie(jets[in_nothing][0], options[at]->error) = kept[at];
    if (options[at]->contract == Contract::american) jets[in_time][0] = std::min(jets[in_time][0], 0.0);
  }
}

/// Calls `work` with each key and the options that have it.
template <class KeyOf, class Work>
void for_each_group(Options options, const KeyOf& key_of, const Work& work) {
  for (const auto& [key, group] : grouped(options, [&](const Option* option) { return key_of(*option); })) {
    std::vector<Option*> alike(group.size());
    std::ranges::transform(group, alike.begin(), [](Option* const* option) { return *option; });
    work(key, alike);
  }
}

}  // namespace

void price_by_tree(const Job& job, Options options) {
  // Where the steps are the method's to choose, a quick tree also finds the options that need a better one.
  const auto reach_for = [&](const Option& option) {
    const bool is_american = option.refines && option.contract == Contract::american;
    return is_american || Refinement(job, option).for_greeks > option.steps ? near : 0;
  };
  for_each_group(options, reach_for, [&](int reach, Options alike) {
    std::vector<std::pair<Option*, Refinement>> refined;
    std::vector<Option*> again;
    for (Option* option : find_values(job, alike, reach, false)) {
      const Refinement& refinement = refined.emplace_back(option, Refinement(job, *option)).second;
      if (option->contract == Contract::american || refinement.for_value > option->steps)
        again.push_back(option);
      option->steps = refinement.for_value;
    }
    find_values(job, again, 0, true);
    for (const auto& [option, refinement] : refined) option->steps = refinement.for_greeks;
  });
  if (std::ranges::none_of(job.outputs, is_greek)) return;
  for_each_group(options, Stencil::reach_for,
                 [&](int reach, Options alike) { find_greeks(job, alike, reach); });
}

}  // namespace kernlink::finance
