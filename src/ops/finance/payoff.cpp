// Simulates a user's payoff, of which nothing is known beforehand. A small pilot on widened paths, which
// reach far into every tail, measures the spread and the skewness that plain paths would have. Where those
// would give a sound error they are used, and elsewhere the widened ones are.
#include <fmt/format.h>

#include <algorithm>

#include "kernlink/detail/book.hpp"
#include "ops/finance/sampler.hpp"

namespace kernlink::finance {
namespace {

Stride stride_over(const Model<double>& m, double time) {
  return {.drift = (m.carry() - 0.5 * m.volatility * m.volatility) * time,
          .deviation = m.volatility * std::sqrt(time)};
}

PathTask path_task(const Model<double>& m) {
  return {.first = stride_over(m, m.lead),
          .rest = stride_over(m, spacing_of(m)),
          .steps = m.count,
          .spacing = spacing_of(m),
          .spot = m.spot};
}

/// With so many pairs to make the variance, 99.5% of samples lie within three standard errors.
constexpr double ample_count = 100;
/// With fewer than this, the variance may lie in paths that were not drawn.
constexpr double scant_count = 30;

/// The choices for one option.
struct PayoffPlan {
  bool widened = false;
  /// Payments are summed as their distances from `pivot`, times `scale`, which keeps their powers in range.
  double pivot = 0, scale = 1;
  /// Of a plain pair: the deviation of its payment, and the share of pairs that make most of the variance.
  double deviation = 0, large_share = 1;
};

bool is_random(const Option& option, const OwnPayoff& payoff) {
  return payoff.is_random && option.model.variance() > 0;
}

[[noreturn]] void refuse_payment(const Option& option, std::string problem) {
  throw detail::BadTerm{option.element, "payment", std::move(problem)};
}
[[noreturn]] void refuse_infinite(const Option& option) {
  refuse_payment(option, "is NaN or infinite on some paths, and so has no value");
}
[[noreturn]] void refuse_heavy_tail(const Option& option) {
  refuse_payment(option, fmt::format("has its value in paths too rare to draw, where `volatility` times the "
                                     "root of `expiry` is {:.3g}; cap it, or try more `paths`",
                                     std::sqrt(option.model.variance())));
}

/// `pairs` are the pilot's payments and weights in turn, in the type `type`.
PayoffPlan plan_from_pilot(const Option& option, std::span<const double> pairs, DType type) {
  // The mean is taken about the payment of a likely pair, so that it is exact where all pay the same.
  std::size_t likeliest = 0;
  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    if (!std::isfinite(pairs[at])) refuse_infinite(option);
    if (pairs[at + 1] > pairs[likeliest + 1]) likeliest = at;
  }
  const double near_overflow = type == float32 ? 1e30 : 1e250;
  double weights = 0, sum = 0, sizes = 0, near_overflow_sizes = 0;
  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    const double term = pairs[at + 1] * (pairs[at] - pairs[likeliest]);
    weights += pairs[at + 1];
    sum += term;
    sizes += std::abs(term);
    if (std::abs(pairs[at]) > near_overflow) near_overflow_sizes += std::abs(term);
  }
  if (near_overflow_sizes > 1e-4 * sizes) refuse_heavy_tail(option);

  PayoffPlan plan{.widened = true, .pivot = pairs[likeliest]};
  if (sizes == 0) return plan;
  // A power of two changes no digit.
  plan.scale = std::ldexp(1, -std::clamp(std::ilogb(sizes / weights), -100, 100));

  const double mean = pairs[likeliest] + sum / weights;
  double square = 0, cube = 0;
  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    const double distance = std::abs(pairs[at] - mean) * plan.scale;
    const double term = pairs[at + 1] / weights * distance * distance;
    square += term;
    cube += term * distance;
  }
  plan.deviation = std::sqrt(square) / plan.scale;
  plan.large_share = square * std::pow(square / cube, 2);
  // The choice is made for the default paths, so that fewer paths of a tame payoff stay those of `paths`.
  plan.widened = !(plan.large_share * (default_paths / 2.0) >= ample_count);
  if (!plan.widened) plan.pivot = mean;
  return plan;
}

Estimate plain_estimate(const Sample& sample, const PayoffPlan& plan) {
  const double count = std::min(plan.large_share * sample.pairs, sample.large_count());
  if (count >= ample_count) return {sample.mean, sample.standard_error()};
  // The pilot knows the spread better than a small sample does, and the sample may hold what the pilot
  // missed.
  const double known_error = plan.deviation * plan.scale / std::sqrt(sample.pairs);
  Estimate estimate = sample.estimate(sample.large_term());
  estimate.error = std::max(estimate.error, known_error);
  return estimate;
}

/// `unit` is the size of a payment where nothing else tells it, in the sample's units.
Estimate widened_estimate(const Sample& sample, double unit) {
  if (sample.large_count() >= scant_count) return sample.estimate(sample.large_term());
  // All that is known is that one pair in six was plain, and that those seldom or never paid more.
  double payment = sample.large_result();
  if (!(sample.large_count() >= 4)) payment = std::max(payment, unit);
  return sample.estimate(6 * payment);
}

/// Runs payoff.kl for some of the valuations.
class PayoffRun {
 public:
  PayoffRun(const Valuations& valuations, const OwnPayoff& payoff)
      : valuations_(valuations), payoff_(payoff), plans_(valuations.options.size()) {}

  void run_pilot() {
    std::vector<const Valuation*> random;
    for (std::size_t option = 0; option < plans_.size(); ++option) {
      if (is_random(*valuations_.options[option], payoff_)) random.push_back(&valuations_.own(option));
    }
    Sampler sampler = sampler_for(true, true);
    sampler.pairs = std::clamp<std::int64_t>(rounded_up(sampler.pairs / 4, 1024), 1024, 4096);
    sampler.list_pairs(
        std::ssize(random), width(),
        [&](std::int64_t at, std::span<double> numbers) { write(*random[at], {}, pilot_stream, numbers); },
        [&](std::int64_t at, std::span<const double> pairs) {
          const std::size_t option = random[at]->option;
          plans_[option] = plan_from_pilot(*valuations_.options[option], pairs, sampler.type);
        });
  }

  void run() {
    std::map<std::pair<bool, bool>, std::vector<Valuation*>> groups;
    for (Valuation& valuation : valuations_.all) {
      PayoffPlan& plan = plans_[valuation.option];
      // float32 cannot hold the far paths, nor tell very close ones apart.
      const bool close = valuations_.options[valuation.option]->model.variance() < 1e-4;
      const bool widest = plan.widened || close || valuations_.job.type == valuations_.job.widest();
      if (!widest || valuations_.job.widest() == float32) plan.pivot = static_cast<float>(plan.pivot);
      groups[{plan.widened, widest}].push_back(&valuation);
    }
    for (const auto& [key, group] : groups) {
      const std::vector<Valuation*>& alike = group;
      Sampler sampler = sampler_for(key.first, key.second);
      // Only the sample tells how large the rare terms are, and a small one cannot.
      if (key.first) sampler.pairs = std::max<std::int64_t>(sampler.pairs, 1 << 14);
      sampler.sample(
          std::ssize(alike), width(),
          [&](std::int64_t at, std::span<double> numbers) {
            write(*alike[at], plans_[alike[at]->option], 0, numbers);
          },
          [&](std::int64_t at, const Sample& sample) { read(*alike[at], sample); });
    }
  }

 private:
  static constexpr double pilot_stream = 1;

  std::int64_t width() const { return width_of<PayoffTask> + payoff_.variable_count; }

  Sampler sampler_for(bool widened, bool widest) const {
    const std::string& formulas = widest ? payoff_.widest_definitions : payoff_.definitions;
    Sampler sampler = valuations_.sampler("ops/finance/payoff.kl",
                                          fmt::format("#define WIDENED {:d}\n{}", widened, formulas));
    if (widest) sampler.type = valuations_.job.widest();
    return sampler;
  }

  void write(const Valuation& valuation, const PayoffPlan& plan, double stream,
             std::span<double> numbers) const {
    const Option& option = *valuations_.options[valuation.option];
    const Model<double>& m = valuation.model;
    // A payment that grows with the spot has its value as many deviations out as the deviation is large.
    const double widening = 5 + std::sqrt(option.model.variance());
    numbers = put_fields(PayoffTask{path_task(m), m.rate, m.expiry, stream, plan.pivot, plan.scale, widening},
                         numbers);
    for (std::int64_t index = 0; index < payoff_.variable_count; ++index)
      numbers[index] = payoff_.variable(option.element, index);
  }

  void read(Valuation& valuation, const Sample& sample) const {
    const Option& option = *valuations_.options[valuation.option];
    const PayoffPlan& plan = plans_[valuation.option];
    if (!std::isfinite(sample.mean)) refuse_infinite(option);
    const double unit = std::max({std::abs(plan.pivot), option.model.spot, 1.0});
    Estimate estimate{sample.mean};
    if (plan.widened) {
      estimate = widened_estimate(sample, unit * plan.scale);
      const bool is_own = &valuation == &valuations_.own(valuation.option);
      const bool scant = !(sample.large_count() >= scant_count);
      if (is_own && scant && !(estimate.error < unit * plan.scale)) refuse_heavy_tail(option);
    } else if (is_random(option, payoff_)) {
      estimate = plain_estimate(sample, plan);
    }
    const double discount = std::exp(-valuation.model.rate * valuation.model.expiry);
    valuation.estimate.value = discount * plan.pivot;
    valuation.estimate.add(estimate, discount / plan.scale);
  }

  const Valuations& valuations_;
  const OwnPayoff& payoff_;
  std::vector<PayoffPlan> plans_;
};

}  // namespace

void simulate_payoffs(const Valuations& valuations, const OwnPayoff& payoff) {
  PayoffRun run(valuations, payoff);
  run.run_pilot();
  run.run();
}

Array simulated_paths(const Job& job, Options options) {
  const Sampler sampler = Valuations{job, options, {}}.sampler("ops/finance/paths.kl", "");
  std::vector<double> tasks(options.size() * width_of<PathTask>);
  std::span<double> next = tasks;
  for (const Option* option : options) next = put_fields(path_task(option->model), next);
  const Array out =
      View::fresh(job.type, {std::ssize(options), options[0]->steps + 1, 2 * sampler.pairs}, &job.context);
  sampler.launch(tasks, width_of<PathTask>, 0, std::ssize(options) * sampler.chunks(), out);
  return out;
}

}  // namespace kernlink::finance
