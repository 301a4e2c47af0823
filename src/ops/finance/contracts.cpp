// European options, geometric averages, barriers and lookbacks as sums of claims. Each function adds what has
// a closed form to the estimate, and gives the claims that are left to simulate.
#include <algorithm>

#include "ops/finance/claim.hpp"

namespace kernlink::finance {
namespace {

/// A lognormal price at expiry, against an axis along which it rises if `side` is 1 and falls if it is -1.
struct Lognormal {
  /// The axis has its origin at the price `origin`.
  Lognormal(const Model<double>& m, double origin, double side)
      : origin(origin),
        side(side),
        deviation(std::sqrt(m.variance())),
        start(place_of(m.spot)),
        centre(start + side * (m.carry() * m.expiry / deviation - 0.5 * deviation)),
        log_discount(-m.rate * m.expiry),
        log_asset(std::log(m.spot) - m.yield * m.expiry) {}

  double place_of(double price) const { return side * std::log(price / origin) / deviation; }
  /// The centre with the share as numeraire.
  double share_centre() const { return centre + side * deviation; }

  /// A payment at expiry, where the path ends between `low` and `high`.
  Claim cash(double amount, double low, double high) const {
    return {.log_amount = std::log(amount) + log_discount, .centre = centre, .low = low, .high = high};
  }

  /// The same for a call if `sign` is 1, and a put if it is -1.
  Claim option(double sign, double strike, double low = -unbounded, double high = unbounded) const {
    Claim claim = cash(strike, low, high);
    if (sign > 0) {
      claim.log_amount = log_asset;
      claim.centre = share_centre();
    }
    claim.steepness = deviation;
    claim.edge = place_of(strike);
    claim.direction = sign * side;
    if (claim.direction > 0) {
      claim.low = std::max(low, claim.edge);
    } else {
      claim.high = std::min(high, claim.edge);
    }
    return claim;
  }

  /// Adds the closed form of `option`.
  void add_option(Estimate& estimate, double sign, double strike, double low = -unbounded,
                  double high = unbounded) const {
    const Claim claim = option(sign, strike, low, high);
    if (!(claim.low < claim.high)) return;
    const auto chance = [&](double about) { return normal_mass(claim.low - about, claim.high - about); };
    estimate.add_exact(sign * std::exp(log_asset) * chance(share_centre()));
    estimate.add_exact(-sign * strike * std::exp(log_discount) * chance(centre));
  }

  const double origin, side, deviation, start, centre, log_discount, log_asset;
};

Watch watch_of(const Model<double>& m) {
  if (m.dated == 0) return {};
  // float32 must hold the square of a distance over one step's deviation.
  constexpr double shortest = 1e-12;
  return {m.count, std::max(m.lead / m.expiry, shortest), std::max(spacing_of(m) / m.expiry, shortest)};
}

/// A geometric average is lognormal, so this is the European option on a share with its mean and variance.
std::vector<Claim> geometric_claims(const Model<double>& m) {
  const double span = m.expiry - m.lead, square = m.volatility * m.volatility;
  const double mean =
      m.past + m.share * (std::log(m.spot) + (m.carry() - 0.5 * square) * (m.lead + 0.5 * span));
  const double variance = m.share * m.share * square * (m.lead + span * (1.0 / 3 - m.dated / (6 * m.count)));
  Model<double> average = m;
  average.spot = std::exp(mean + 0.5 * variance);
  average.yield = m.rate;
  average.volatility = std::sqrt(variance / m.expiry);
  return {Lognormal(average, m.strike, 1).option(m.sign, m.strike)};
}

/// What ends on a barrier's live side has either hit it or survived. The likely smaller share is simulated,
/// and the other follows by parity.
struct RarerShares {
  explicit RarerShares(const Model<double>& m) {
    const Lognormal end(m, m.level, m.side);
    // Broadie, Glasserman and Kou's shift makes a barrier on dates much like a continuous one.
    const double shift = 0.5826 * std::sqrt(watch_of(m).spacing);
    const auto rarer = [&](const Claim& claim) {
      if (!(claim.low < claim.high)) return Condition::if_hit;
      const double hit = std::exp(-2 * (end.start + shift) * (claim.likeliest_end() + shift));
      return hit < 0.5 ? Condition::if_hit : Condition::if_survived;
    };
    of_option = rarer(end.option(m.sign, m.strike, 0, unbounded));
    of_rebate = rarer(end.cash(1, 0, unbounded));
  }

  Condition of_option, of_rebate;
};

std::vector<Claim> barrier_claims(const Model<double>& m, const RarerShares& rarer, Estimate& estimate) {
  const Lognormal end(m, m.level, m.side);
  const bool knocks_in = m.other == 1;
  // With one date, which is at expiry, all that ends on the live side has survived.
  const bool watched_earlier = m.dated == 0 || m.count > 1;
  std::vector<Claim> claims;
  const auto add = [&](Claim claim, Condition condition, Condition wanted) {
    claim.sign = condition == wanted ? 1 : -1;
    claim.condition = condition;
    claim.start = end.start;
    claim.watch = watch_of(m);
    if (watched_earlier) claims.push_back(claim);
  };
  const auto simulated = [&](Condition condition) { return watched_earlier ? condition : Condition::if_hit; };

  const Condition pays = knocks_in ? Condition::if_hit : Condition::if_survived;
  add(end.option(m.sign, m.strike, 0, unbounded), rarer.of_option, pays);
  if (simulated(rarer.of_option) != pays) end.add_option(estimate, m.sign, m.strike, 0, unbounded);
  if (knocks_in) end.add_option(estimate, m.sign, m.strike, -unbounded, 0);
  if (m.rebate == 0) return claims;

  const double rebate_at_expiry = m.rebate * std::exp(end.log_discount);
  if (knocks_in) {
    add(end.cash(m.rebate, 0, unbounded), rarer.of_rebate, Condition::if_survived);
    if (simulated(rarer.of_rebate) == Condition::if_hit)
      estimate.add_exact(rebate_at_expiry * ndtr(end.centre));
  } else if (watched_earlier) {
    for (Claim claim : {end.cash(m.rebate, 0, unbounded), end.cash(m.rebate, -unbounded, 0)}) {
      claim.log_amount = std::log(m.rebate);
      claim.rate = m.rate * m.expiry;
      add(claim, Condition::if_hit, Condition::if_hit);
    }
  } else {
    estimate.add_exact(rebate_at_expiry * ndtr(-end.centre));
  }
  return claims;
}

/// A lookback pays for each level past `bound` that the path reaches. The levels that the path ends past make
/// a European option. Each other level is a barrier that was hit, so they are simulated as one random
/// barrier.
std::vector<Claim> lookback_claims(const Model<double>& m, Estimate& estimate) {
  const Lognormal end(m, m.spot, m.side);
  const double bound = end.place_of(m.bound), discount = std::exp(end.log_discount);
  const double asset = std::exp(end.log_asset);
  // Of the two forms that parity gives, this is the one whose terms do not cancel.
  const double sign = bound < 0 ? -m.side : m.side;
  end.add_option(estimate, sign, m.bound);
  const double held = bound < 0 ? asset : m.bound * discount;
  const double given_up = m.other == 1 ? asset : m.strike * discount;
  if (held != given_up) {
    estimate.add_exact(m.side * held);
    estimate.add_exact(-m.side * given_up);
  }
  if (m.dated != 0 && m.count == 1) return {};

  // By reflection, a path that reaches a level and comes back is as likely as one that goes on as far, times
  // an exponential of that distance. So the claim's end is the reflected end, from the first level.
  const double drift = end.centre, price_growth = m.side * end.deviation, growth = price_growth + 2 * drift;
  // Between dates the spot may be past levels that no date has seen. Reflection is a poor guide to those.
  const double first_level = std::max(bound, -1 / (1 + std::abs(drift) + end.deviation));
  Claim ahead{.low = 0, .steepness = std::max(std::abs(growth), 1e-9)};
  if (growth > 0) {
    ahead.log_amount = end.log_asset;
    ahead.centre = end.share_centre() - first_level;
  } else {
    ahead.log_amount = std::log(m.spot) + end.log_discount + growth * first_level;
    ahead.centre = -drift - first_level;
  }
  ahead.log_amount += std::log(end.deviation / ahead.steepness);
  if (m.dated == 0) return {ahead};

  ahead.condition = Condition::if_hit;
  ahead.start = first_level;
  ahead.watch = watch_of(m);
  ahead.level_direction = 1;
  ahead.level_growth = growth;
  ahead.reflected = true;
  if (first_level == bound) return {ahead};

  // For those levels the claim's end is how far the path ends short of the first level. Only the levels that
  // it ends short of are drawn, which are all of them once it is short of the bound too.
  Claim among = ahead;
  among.steepness = end.deviation;
  among.cap = first_level - bound;
  among.level_direction = -1;
  among.level_growth = -price_growth;
  among.reflected = false;
  among.centre = first_level - drift;
  Claim short_of_all = among;
  among.high = short_of_all.low = among.cap;
  if (m.side > 0) {
    among.log_amount = std::log(m.spot) + end.log_discount + price_growth * first_level;
    short_of_all.log_amount = among.log_amount;
  } else {
    among.log_amount = end.log_asset;
    among.centre = first_level - end.share_centre();
    short_of_all.log_amount = std::log(m.bound) + end.log_discount;
  }
  return {ahead, among, short_of_all};
}

}  // namespace

void simulate_claims(const Valuations& valuations) {
  add_claims(valuations, [&](Valuation& valuation) -> std::vector<Claim> {
    const Option& option = *valuations.options[valuation.option];
    const Model<double>& m = valuation.model;
    switch (option.contract) {
      case Contract::geometric: return geometric_claims(m);
      case Contract::barrier: return barrier_claims(m, RarerShares(option.model), valuation.estimate);
      case Contract::lookback: return lookback_claims(m, valuation.estimate);
      default: return {Lognormal(m, m.strike, 1).option(m.sign, m.strike)};
    }
  });
}

}  // namespace kernlink::finance
