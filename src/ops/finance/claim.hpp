#pragma once

#include "ops/finance/sampler.hpp"

// A claim is the unit that European options, geometric averages, barriers and lookbacks are sums of. It pays
// where a Brownian path ends in a window, perhaps only if the path has hit a barrier or only if it has not.
// Lengths are in deviations of the path's end, and times are shares of the expiry.
//
// The logarithm of a claim's value is concave in the path's end. So when ends are drawn about its peak, no
// path can give more than a bound that is known beforehand, and the error holds for any terms.
namespace kernlink::finance {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

enum class Condition { always, if_survived, if_hit };

/// When a barrier is watched: at `count` dates, or continuously if that is 0.
struct Watch {
  double count = 0, lead = 0, spacing = 0;
};

struct Claim {
  /// The claim adds `sign` * exp(`log_amount`) times the mean of its payoff.
  double sign = 1, log_amount = 0;
  /// The end is normal about `centre`, and the window is from `low` to `high`.
  double centre = 0, low = -unbounded, high = unbounded;

  /// The payoff is 1 - exp(-steepness * depth), or 1 where the steepness is 0. The depth is how far the end
  /// lies past `edge` in `direction`, up to `cap`. This is a put's payoff in units of its strike, and a
  /// call's with the share as numeraire.
  double steepness = 0, edge = 0, direction = 1, cap = unbounded;

  /// The barrier is at 0, the path starts at `start`, and what is not positive has hit.
  Condition condition = Condition::always;
  double start = 0;
  Watch watch = {};
  /// A payment at the hit is discounted at this rate.
  double rate = 0;

  /// A lookback's claim has a random barrier. A share of the depth, with the density exp(level_growth * x),
  /// is taken from the end and moves the start in `level_direction`.
  double level_direction = 0, level_growth = 0;
  /// Whether the amount already holds the chance of a hit under continuous watching.
  bool reflected = false;

  /// The end that has the most value.
  double likeliest_end() const;
};

/// The chance that a standard normal variable lies between two bounds, exact in both tails.
double normal_mass(double low, double high);

/// Gives a valuation's claims, up to eight. It may add closed forms to the valuation's estimate.
using ClaimsOf = std::function<std::vector<Claim>(Valuation&)>;
/// Simulates each valuation's claims, and adds them to its estimate.
void add_claims(const Valuations& valuations, const ClaimsOf& claims_of);

}  // namespace kernlink::finance
