// Each value is written once, with no branches. The greeks are its derivatives.
#include "ops/finance/formulas.hpp"

namespace kernlink::finance {
namespace {

/// What the formulas share. `deviation` is that of the spot's logarithm at expiry.
struct Market : Model<Symbol> {
  explicit Market(const Model<Symbol>& model) : Model<Symbol>(model) {}

  const Symbol discount = exp(-rate * expiry), asset = spot * exp(-yield * expiry);
  const Symbol inverse = rsqrt(variance()), deviation = variance() * inverse;
  const Symbol square = volatility * volatility, drift = carry() - 0.5 * square;
};

Symbol geometric_value(const Market& m) {
  const Symbol span = m.expiry - m.lead, thinning = m.dated / (6 * m.count);
  const Symbol mean = m.past + m.share * (log(m.spot) + m.drift * (m.lead + 0.5 * span));
  const Symbol variance = m.share * m.share * m.square * (m.lead + span * (1.0 / 3 - thinning));
  return m.discount * black(m.sign, exp(mean + 0.5 * variance), m.strike, variance);
}

/// The value of 1 paid when the barrier, `height` away in logarithms, is hit.
Symbol paid_at_hit(const Market& m, const Symbol& height) {
  const Symbol squared = m.drift * m.drift + 2 * m.rate * m.square, root = m.lean * squared * rsqrt(squared);
  const Symbol centre = height * m.inverse, apart = root * m.expiry * m.inverse;
  // The second exponent is (drift - root) / square, without the cancellation.
  return exp_ndtr((m.drift + root) / m.square * height, m.side * (centre + apart)) +
         exp_ndtr(-2 * m.rate / (m.drift + root) * height, m.side * (centre - apart));
}

/// The same where that root is near zero or imaginary, from the moments of a driftless hitting time.
Symbol paid_at_hit_by_series(const Market& m, const Symbol& height) {
  const Symbol decay = (0.5 * m.drift * m.drift / m.square + m.rate) * m.expiry;
  const Symbol tilt = m.drift / m.square * height, distance = -m.side * height * m.inverse;
  const Symbol edge = 2 * distance * exp_density(tilt, distance);
  Symbol moment = 2 * exp_ndtr(tilt, -distance), factor = 1, total = moment;
  for (int order = 1; order <= 12; ++order) {
    moment = (edge - distance * distance * moment) * (1.0 / (2 * order - 1));
    factor = factor * decay * (-1.0 / order);
    total = total + factor * moment;
  }
  return total;
}

/// By the method of images: what ends on the live side, less the same for the spot's reflection in the
/// barrier.
Symbol barrier_value(const Market& m, bool by_series) {
  const Symbol height = log(m.level / m.spot);
  // The chance of ending past `edge` with no hit, under the measure in which the logarithm has `drift`.
  const auto survives = [&](const Symbol& edge, const Symbol& drift) {
    const Symbol ahead = log(m.spot / edge) + drift * m.expiry;
    return ndtr(m.side * ahead * m.inverse) -
           exp_ndtr(2 * drift / m.square * height, m.side * (ahead + 2 * height) * m.inverse);
  };
  const auto forward_past = [&](const Symbol& edge) {
    return m.asset * survives(edge, m.drift + m.square) - m.strike * m.discount * survives(edge, m.drift);
  };
  const Symbol out = m.side * forward_past(m.bound) + 0.5 * (m.sign - m.side) * forward_past(m.level);
  const Symbol hit = by_series ? paid_at_hit_by_series(m, height) : paid_at_hit(m, height);
  return (1 - m.other) * (out + m.rebate * hit) +
         m.other * (european_value<Symbol>(m) - out + m.rebate * m.discount * survives(m.level, m.drift));
}

/// Goldman, Sosin and Gatto's, and Conze and Viswanathan's. They divide by the carry, which the series does
/// not.
Symbol lookback_value(const Market& m, bool by_series) {
  const Symbol u = m.carry() * m.expiry * m.inverse,
               c = log(m.spot / m.bound) * m.inverse + 0.5 * m.deviation;
  Symbol excess;
  if (by_series) {
    const Symbol density = m.side * exp_density(0, c), first = c * ndtr(m.side * c) + density;
    const Symbol third = c * c * first - density, fifth = c * c * third + 3 * density;
    excess = exp(-u * c) * (first + u * u * (third / 6 + u * u * fifth / 120));
  } else {
    excess = (ndtr(m.side * (c + u)) - exp_ndtr(-2 * u * c, m.side * (c - u))) / (2 * u);
  }
  const Symbol given_up = m.other * m.asset + (1 - m.other) * m.strike * m.discount;
  return black(m.side, m.asset, m.bound * m.discount, m.variance()) +
         m.side * (m.asset * m.deviation * excess + m.bound * m.discount - given_up);
}

}  // namespace

Symbol closed_form(Route route, const Model<Symbol>& model) {
  const Market market(model);
  switch (route) {
    case Route::european: return european_value(model);
    case Route::geometric: return geometric_value(market);
    case Route::barrier:
    case Route::barrier_series: return barrier_value(market, route == Route::barrier_series);
    default: return lookback_value(market, route == Route::lookback_series);
  }
}

}  // namespace kernlink::finance
