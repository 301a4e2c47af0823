// The limits at no time or no volatility, where the spot's path is known. A slope is the imaginary part of
// the value after a tiny imaginary step, which is exact.
#include <algorithm>
#include <complex>

#include "ops/finance/methods.hpp"

namespace kernlink::finance {
namespace {

using Stepped = std::complex<double>;

/// At a tie it has the mean of their slopes, as the limit has.
Stepped greater_of(const Stepped& a, const Stepped& b) {
  return a.real() > b.real() ? a : a.real() < b.real() ? b : 0.5 * (a + b);
}

struct KnownPath : Model<Stepped> {
  KnownPath(const Model<Stepped>& model, double spacing) : Model<Stepped>(model), spacing(spacing) {}

  Stepped spot_at(const Stepped& time) const { return spot * std::exp(carry() * time); }
  Stepped paid(const Stepped& amount, const Stepped& time) const { return amount * std::exp(-rate * time); }
  Stepped exercised(const Stepped& price, const Stepped& time) const {
    return paid(greater_of(sign * (price - strike), 0), time);
  }

  /// The first date from `time` on, or the last.
  Stepped date_from(const Stepped& time) const {
    if (dated == 0.0) return time.real() <= 0 ? 0 : time.real() < expiry.real() ? time : expiry;
    const double periods = spacing > 0 ? std::ceil((time - lead).real() / spacing) : 0;
    return lead + std::clamp(periods, 0.0, count.real() - 1) * spacing;
  }

  Stepped best_exercise() const {
    const double turn = std::log((rate * strike).real() / (yield * spot).real()) / carry().real();
    Stepped best = exercised(spot_at(expiry), expiry);
    for (const double time : {0.0, turn - spacing, turn}) {
      const Stepped date = date_from(std::isfinite(time) ? time : 0), value = exercised(spot_at(date), date);
      // At expiry they tie, and the better is that which was worth more a moment ago.
      if (std::pair(value.real(), -value.imag()) > std::pair(best.real(), -best.imag())) best = value;
    }
    return best;
  }

  Stepped mean_spot() const {
    const auto mean_growth = [](const Stepped& x) {
      return std::abs(x) < 1e-3 ? 1.0 + x * (0.5 + x * (1.0 / 6 + x / 24.0)) : (std::exp(x) - 1.0) / x;
    };
    if (dated == 0.0) return spot * mean_growth(carry() * expiry);
    return spot_at(lead) * mean_growth(carry() * spacing * count) / mean_growth(carry() * spacing);
  }

  Stepped with_barrier() const {
    const bool crossed = (side * (spot - level)).real() <= 0,
               hits = (side * (spot_at(expiry) - level)).real() <= 0;
    if (crossed) return rebate;
    if (hits == (other == 1.0)) return exercised(spot_at(expiry), expiry);
    return paid(rebate, hits ? date_from(std::log(level / spot) / carry()) : expiry);
  }

  Stepped looking_back() const {
    const Stepped last = spot_at(expiry);
    // An extreme that is being set moves with the spot.
    const Stepped so_far = dated == 0.0 && level.real() == spot.real() ? spot : level;
    const Stepped extreme = side * greater_of(side * so_far, greater_of(side * spot_at(lead), side * last));
    return other == 1.0 ? paid(side * (extreme - last), expiry) : exercised(extreme, expiry);
  }

  Stepped value(Contract contract) const {
    switch (contract) {
      case Contract::american:
      case Contract::bermudan: return best_exercise();
      case Contract::arithmetic: return exercised(past + share * mean_spot(), expiry);
      case Contract::geometric:
        return exercised(std::exp(past + share * std::log(spot_at(0.5 * (lead + expiry)))), expiry);
      case Contract::barrier: return with_barrier();
      case Contract::lookback: return looking_back();
      default: return exercised(spot_at(expiry), expiry);
    }
  }

  const double spacing;
};

}  // namespace

void price_with_certainty(const Job& job, Options options) {
  constexpr double tiny = 1e-100, nudge = 1e-7;
  for (Option* option : options) {
    const Model<double>& base = option->model;
    const auto value_after = [&](Axis axis, double factor) {
      Model<Stepped> model;
      for (std::size_t index = 0; index < model_fields<double>.size(); ++index)
        model.*model_fields<Stepped>[index].member = base.*model_fields<double>[index].member;
      model.spot = Stepped(base.spot * factor, axis == in_nothing ? tiny : 0);
      model = model.moved(axis, Stepped(0, tiny), option->contract == Contract::geometric);
      return base.scale * KnownPath(model, spacing_of(base)).value(option->contract);
    };
    const auto slope_of_slope = [&](Axis axis) {
      const double low = value_after(axis, 1 - nudge).imag(), high = value_after(axis, 1 + nudge).imag();
      // Less is rounding, and more is a kink, where there is no slope to give.
      const double change = std::abs(high - low) / std::max(std::abs(high), std::abs(low));
      return change > 1e-14 && change < 1e-4 ? (high - low) / (2 * nudge * base.spot * tiny) : 0;
    };
    // What little volatility there is moves the value by less than this, unless the option is already dead.
    const bool dead = option->contract == Contract::barrier && base.side * (base.spot - base.level) <= 0;
    if (!dead)
      option->error =
          base.scale * base.spot * std::exp(-base.yield * base.expiry) * std::sqrt(base.variance());
    for (const auto& [name, axis, order] : job.outputs) {
      const int degree = order + (axis == in_nothing ? 0 : 1);
      if (degree == 0) option->jets[axis][order] = value_after(in_nothing, 1).real();
      if (degree == 1) option->jets[axis][order] = value_after(axis, 1).imag() / tiny;
      if (degree == 2) option->jets[axis][order] = slope_of_slope(axis);
    }
  }
}

}  // namespace kernlink::finance
