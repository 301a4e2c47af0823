#include <algorithm>

#include "kernlink/detail/book.hpp"
#include "ops/finance/methods.hpp"

namespace kernlink::finance {
namespace {

thread_local const detail::PathShare* path_share = nullptr;

/// monte_carlo.kl's.
enum class Simulates { plain, arithmetic, geometric, barrier, lookback, own, paths };

/// What the tasks of one launch share.
struct Simulation {
  explicit Simulation(const Option& option)
      : kind(option.contract < Contract::arithmetic
                 ? Simulates::plain
                 : static_cast<Simulates>(static_cast<int>(option.contract) - 2)),
        continuous(option.model.dated == 0),
        pairs(divided_up(option.paths, 2)),
        seed(option.seed) {}
  auto operator<=>(const Simulation&) const = default;

  /// The pairs of one group. It depends on nothing else, so neither does a sum's rounding.
  std::int64_t span() const { return 1024 * std::clamp<std::int64_t>(pairs >> 23, 1, 1024); }
  std::int64_t chunks() const { return divided_up(pairs, span()); }

  /// `count` groups from `first` on, of those that each take one chunk of one task.
  void launch(const Job& job, const std::vector<double>& tasks, std::int64_t first, std::int64_t count,
              const Array& out, const OwnPayoff* own) const {
    const struct {
      std::int64_t pairs, span, chunks, first;
      std::uint64_t seed;
    } arguments{pairs, span(), chunks(), first, seed};
    Builtin(job.context, job.name, "ops/finance/monte_carlo.kl", job.context.work_shape().group)
        .define("Real", job.type)
        .define("KIND", static_cast<int>(kind))
        .define("CONTINUOUS", continuous)
        .add(own != nullptr ? own->definitions : "#define STATES 0\n#define VARIABLES 0\n")
        .launch(count, {{job.table(tasks, job.type)}, {out, Access::overwrite}}, arguments);
  }

  Simulates kind;
  bool continuous;
  std::int64_t pairs;
  std::uint64_t seed;
};

/// Curran's lower bound for an arithmetic average of `steps` dates, before discounting.
double curran_bound(const Model<double>& m, double strike, std::int64_t steps, double lead, double spacing) {
  const auto weight = [&](std::int64_t date) {
    return (m.dated == 0 && (date == 0 || date == steps) ? 0.5
            : date == 0                                  ? 0
                                                         : 1) /
           static_cast<double>(steps);
  };
  const auto time = [&](std::int64_t date) {
    return date == 0 ? 0 : lead + static_cast<double>(date - 1) * spacing;
  };
  const double square = m.volatility * m.volatility;
  // Each date's covariance with the geometric mean's logarithm.
  std::vector<double> covariances(steps + 1);
  double mean_time = 0, later = 1, variance = 0;
  for (std::int64_t date = 0; date <= steps; ++date) {
    covariances[date] = square * (mean_time + later * time(date));
    variance += weight(date) * covariances[date];
    mean_time += weight(date) * time(date);
    later -= weight(date);
  }
  const double ahead =
      strike > 0 ? std::log(m.spot / strike) + (m.carry() - 0.5 * square) * mean_time : INFINITY;
  double total = -strike * ndtr(m.sign * ahead * rsqrt(variance));
  for (std::int64_t date = 0; date <= steps; ++date) {
    total += weight(date) * m.spot * std::exp(m.carry() * time(date)) *
             ndtr(m.sign * (ahead + covariances[date]) * rsqrt(variance));
  }
  return m.sign * total;
}

/// Adds monte_carlo.kl's `Task`, and returns the part of the value that needs no simulating.
double add_task(std::vector<double>& tasks, const Option& option, const Model<double>& m) {
  const auto steps = static_cast<double>(option.steps);
  const double lead = m.dated != 0 ? m.lead : m.expiry / steps, spacing = m.dated != 0 ? spacing_of(m) : lead;
  for (const double time : {lead, spacing})
    tasks.insert(tasks.end(), {(m.carry() - 0.5 * m.volatility * m.volatility) * time,
                               m.volatility * std::sqrt(time), time});
  double strike = m.strike, level = m.level, unhindered = 0, known = 0;
  if (option.contract == Contract::arithmetic) {
    strike = (m.strike - m.past) / m.share;
    known = m.share * std::exp(-m.rate * m.expiry) * curran_bound(m, strike, option.steps, lead, spacing);
  } else if (option.contract == Contract::lookback && m.other == 1 && m.sign > 0) {
    known = m.spot * std::exp(-m.yield * m.expiry);
  } else if (option.contract == Contract::barrier) {
    // Of the knock-out and the knock-in, the likely smaller is simulated, and the other follows by parity.
    const Model<double>& base = option.model;
    unhindered = std::abs(std::log(base.level / base.spot)) > 0.7 * std::sqrt(base.variance()) ? 1 : 0;
    level = std::log(m.level / m.spot);
    known = unhindered != m.other ? european_value(m) : 0;
  }
  tasks.insert(tasks.end(), {steps, m.sign, m.spot, strike, m.rate, m.expiry, level, m.side, m.other,
                             m.rebate, m.past, m.share, unhindered});
  return known;
}

/// Five spots, of which one is the option's own. None passes a level that is watched continuously.
std::array<double, 5> spots_for(const Option& option) {
  const Model<double>& m = option.model;
  const bool has_level = option.contract == Contract::barrier || option.contract == Contract::lookback;
  const double distance = has_level ? std::abs(std::log(m.level / m.spot)) : 0;
  double gap = (option.contract == Contract::own ? 0.1 : 0.2) * std::sqrt(m.variance()), first = -2;
  // Near a level with dates, the value bends over the deviation of one period.
  if (has_level && m.dated != 0)
    gap = std::min(gap, std::max(distance / 4, 0.5 * m.volatility * std::sqrt(m.lead)));
  gap = std::clamp(gap, 1e-4, 0.2);
  if (has_level && m.dated == 0) {
    const double room = std::min(std::floor(distance / gap), 2.0);
    first = (option.contract == Contract::barrier) == (m.side > 0) ? -room : room - 4;
  }
  std::array<double, 5> spots{};
  for (int at = 0; at < 5; ++at) spots[at] = m.spot * std::exp((first + at) * gap);
  return spots;
}

/// For each chunk of each of `count` tasks, the sum of its payoffs and that of their squares.
std::vector<double> sums_of(const Job& job, const Simulation& simulation, const std::vector<double>& tasks,
                            std::int64_t count, const OwnPayoff* own) {
  const std::int64_t groups = count * simulation.chunks();
  const std::int64_t first = path_share != nullptr ? groups * path_share->part / path_share->parts : 0;
  const std::int64_t end =
      path_share != nullptr ? groups * (path_share->part + 1) / path_share->parts : groups;
  std::vector<double> sums(2 * groups);
  if (end > first) {
    const Array out = View::fresh(job.type, {end - first, 2}, &job.context);
    simulation.launch(job, tasks, first, end - first, out, own);
    out.get(std::span(sums).subspan(2 * first, out.size()));
  }
  if (path_share != nullptr) path_share->add_up(sums);
  return sums;
}

void simulate_batch(const Job& job, const Simulation& simulation, std::span<Scenario* const> scenarios,
                    const OwnPayoff* own) {
  std::vector<double> tasks, known;
  for (const Scenario* scenario : scenarios) {
    const Option& option = *scenario->option;
    const std::array spots = spots_for(option);
    for (const double spot :
         scenario->needs_slopes ? std::span<const double>(spots) : std::span(&option.model.spot, 1)) {
      Model<double> model = scenario->model;
      // What the average has gathered in a move of time was at this spot.
      const double gathered = option.model.share - model.share;
      model.past += gathered * (option.contract == Contract::geometric ? std::log(spot / model.spot)
                                                                       : spot - model.spot);
      model.spot = spot;
      known.push_back(add_task(tasks, option, model));
      if (own != nullptr) own->add_variables(option.element, tasks);
    }
  }
  const std::vector<double> sums = sums_of(job, simulation, tasks, std::ssize(known), own);

  const auto pairs = static_cast<double>(simulation.pairs);
  std::int64_t task = 0;
  for (Scenario* scenario : scenarios) {
    const Model<double>& m = scenario->model;
    const double discount = std::exp(-m.rate * m.expiry);
    const std::array spots = spots_for(*scenario->option);
    std::array<double, 5> values{};
    double value = 0;
    for (int at = 0; at < (scenario->needs_slopes ? 5 : 1); ++at, ++task) {
      double mean = 0, square = 0;
      for (std::int64_t chunk = task * simulation.chunks(); chunk < (task + 1) * simulation.chunks(); ++chunk)
        mean += sums[2 * chunk] / pairs, square += sums[2 * chunk + 1] / pairs;
      values[at] = known[task] + discount * mean;
      if (scenario->needs_slopes && spots[at] != m.spot) continue;
      value = values[at];
      scenario->error = discount * std::sqrt(std::max(square - mean * mean, 0.0) / (pairs - 1));
    }
    if (scenario->needs_slopes) scenario->jet = jet_through(spots, values, m.spot);
    scenario->jet[0] = own != nullptr ? value : std::max(value, 0.0);
  }
}

/// They are wide, since a payoff may have kinks or jumps, and all scenarios have the same draws.
std::array<double, 4> simulation_bumps(const Option& option) {
  const Model<double>& m = option.model;
  const double volatility = std::max(m.volatility, 1e-4), expiry = std::max(m.expiry, 1e-6);
  return {0, 0.05 * volatility, 0.02 * volatility / std::sqrt(expiry),
          m.dated != 0 && m.lead > 0 ? std::min(0.1 * m.lead, 0.02 * expiry) : 0.02 * expiry};
}

}  // namespace

void price_by_monte_carlo(const Job& job, Options options, const OwnPayoff* own) {
  price_by_bumps(job, options, simulation_bumps, [&](std::span<Scenario> scenarios) {
    std::map<Simulation, std::vector<Scenario*>> batches;
    for (Scenario& scenario : scenarios) batches[Simulation(*scenario.option)].push_back(&scenario);
    for (const auto& [simulation, batch] : batches) {
      const auto most = static_cast<std::size_t>(
          job.at_a_time(5 * (256 + 16 * simulation.chunks()), divided_up(1 << 16, simulation.chunks())));
      for (std::size_t done = 0; done < batch.size(); done += most)
        simulate_batch(job, simulation, std::span(batch).subspan(done, std::min(most, batch.size() - done)),
                       own);
    }
  });
}

Array simulated_paths(const Job& job, Options options) {
  Simulation simulation(*options[0]);
  simulation.kind = Simulates::paths;
  std::vector<double> tasks;
  for (const Option* option : options) add_task(tasks, *option, option->model);
  const Array out =
      View::fresh(job.type, {std::ssize(options), options[0]->steps + 1, 2 * simulation.pairs}, &job.context);
  simulation.launch(job, tasks, 0, std::ssize(options) * simulation.chunks(), out, nullptr);
  return out;
}

}  // namespace kernlink::finance

namespace kernlink::detail {

PathShare::PathShare(int part, int parts, std::function<void(std::span<double>)> add_up)
    : part(part), parts(parts), add_up(std::move(add_up)) {
  finance::path_share = this;
}
PathShare::~PathShare() { finance::path_share = nullptr; }
const PathShare* PathShare::current() { return finance::path_share; }

}  // namespace kernlink::detail
