#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <string_view>
#include <vector>

#include "kernlink/array.hpp"

// One option, as every method sees it.
namespace kernlink::finance {

// clang-format off
// sign       1 for a call and -1 for a put
// yield      the rate less the spot's drift; `skew` and `foreign` are its slopes in volatility and rate
// scale      the exchange rate
// count      how many dates there are, and `lead` the time to the first; `dated` is 0 where they are continuous
// level      the barrier, or the extreme so far
// side       1 for a barrier below or a running maximum, and -1 for the others
// other      1 for a knock-in or a floating strike
// past       what the average, or its logarithm, has gathered; `share` is the weight of what is to come, and
//            `accrual` how fast that falls
// bound      the barrier or extreme, or the strike where that lies on their live side
// lean       the sign of the drift of the spot's logarithm
#define KERNLINK_MODEL(X)                                                                                 \
  X(sign) X(spot) X(strike) X(expiry) X(rate) X(yield) X(volatility) X(scale) X(skew) X(foreign) X(count) \
  X(lead) X(dated) X(level) X(side) X(other) X(rebate) X(past) X(share) X(accrual) X(bound) X(lean)
// clang-format on
/// The fields up to `volatility`, and those up to `foreign`, which every formula reads.
inline constexpr std::size_t market_fields = 7, common_fields = 10;

/// What a greek is a slope in, besides the spot.
enum Axis { in_nothing, in_volatility, in_rate, in_time };

template <class T>
struct Model {
#define KERNLINK_MEMBER(name) T name{};
  KERNLINK_MODEL(KERNLINK_MEMBER)
#undef KERNLINK_MEMBER

  T carry() const { return rate - yield; }
  T variance() const { return volatility * volatility * expiry; }

  /// As time passes, an average gathers the spot, or if it is `geometric` the spot's logarithm.
  Model moved(Axis axis, const T& by, bool geometric) const {
    using std::log;
    Model next = *this;
    if (axis == in_volatility) next.volatility = volatility + by, next.yield = yield + skew * by;
    if (axis == in_rate) next.rate = rate + by, next.yield = yield + foreign * by;
    if (axis == in_time) {
      next.expiry = expiry - by;
      next.lead = lead - dated * by;
      next.past = past + accrual * by * (geometric ? log(spot) : spot);
      next.share = share - accrual * by;
    }
    return next;
  }
};

template <class T>
struct Field {
  std::string_view name;
  T Model<T>::* member;
};
#define KERNLINK_FIELD(name) Field<T>{#name, &Model<T>::name},
template <class T>
inline constexpr std::array model_fields{KERNLINK_MODEL(KERNLINK_FIELD)};
#undef KERNLINK_FIELD

inline double spacing_of(const Model<double>& model) {
  return model.count > 1 ? (model.expiry - model.lead) / (model.count - 1) : model.lead;
}

/// The normal distribution's cumulative function.
inline double ndtr(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }
/// The same, with exp(-x * x / 2), which a kernel would otherwise compute.
inline double ndtr(double x, double /*bell*/) { return ndtr(x); }
inline double rsqrt(double x) { return 1 / std::sqrt(x); }
/// The same three as expressions, for closed forms.
Array ndtr(const Array& x);
Array ndtr(const Array& x, const Array& bell);
Array rsqrt(const Array& x);

/// Black's formula, from the present values of the asset and of the strike.
template <class T>
T black(const T& sign, const T& asset, const T& cash, const T& variance) {
  using std::exp, std::log;
  const T ratio = asset / cash, moneyness = log(ratio), half = 0.5 * variance,
          inverse = sign * rsqrt(variance);
  const T upper = (moneyness + half) * inverse, bell = exp(-0.5 * (upper * upper));
  return sign * (asset * ndtr(upper, bell) - cash * ndtr((moneyness - half) * inverse, bell * ratio));
}

template <class T>
T european_value(const Model<T>& m) {
  using std::exp;
  return black(m.sign, m.spot * exp(-m.yield * m.expiry), m.strike * exp(-m.rate * m.expiry), m.variance());
}

enum class Contract { european, american, bermudan, arithmetic, geometric, barrier, lookback, own };

/// How an option is priced. The first are closed forms, of which the series stand in where another is
/// singular.
enum class Route {
  european,
  geometric,
  barrier,
  barrier_series,
  lookback,
  lookback_series,
  certain,
  tree,
  monte_carlo
};

/// A number, and its first three derivatives in the spot.
using Jet = std::array<double, 4>;

struct Option {
  Model<double> model;
  Contract contract = Contract::european;
  Route route = Route::european;
  std::int64_t steps = 0;
  /// Whether the user left `steps` to the method.
  bool refines = false;
  std::int64_t paths = 0;
  std::uint64_t seed = 0;
  /// Its place in the book.
  std::int64_t element = 0;

  /// The results: the value and its slope in each `Axis`, and the value's error.
  std::array<Jet, 4> jets{};
  double error = 0;
};

struct Output {
  std::string_view name;
  Axis axis;
  /// How many derivatives in the spot it has. The error has -1.
  int order;

  double of(const Option& option) const { return order < 0 ? option.error : option.jets[axis][order]; }
};
inline constexpr auto all_outputs = std::to_array<Output>({{"value", in_nothing, 0},
                                                           {"delta", in_nothing, 1},
                                                           {"gamma", in_nothing, 2},
                                                           {"vega", in_volatility, 0},
                                                           {"rho", in_rate, 0},
                                                           {"theta", in_time, 0},
                                                           {"vanna", in_volatility, 1},
                                                           {"charm", in_time, 1},
                                                           {"color", in_time, 2},
                                                           {"speed", in_nothing, 3},
                                                           {"zomma", in_volatility, 2},
                                                           {"error", in_nothing, -1}});

/// The limits on prices, on a rate times the expiry, and on the volatility times the expiry's root.
inline constexpr double least_price = 1e-15, most_price = 1e15, most_growth = 50, most_deviation = 20;
/// The limit on years. A shorter expiry than `least_expiry` has that one's limits on rates and volatility.
inline constexpr double least_expiry = 1e-9, most_expiry = 1000;
/// Below this deviation, the spot's path counts as certain.
inline constexpr double least_deviation = 1e-6;
inline constexpr std::int64_t most_steps = 65536, default_paths = 1 << 18;

}  // namespace kernlink::finance
