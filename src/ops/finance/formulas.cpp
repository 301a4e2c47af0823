// Each value is written once, as an expression with no branches. The greeks are its derivatives.
#include "ops/finance/formulas.hpp"

#include "array/apply.hpp"

namespace kernlink::finance {
namespace {

constexpr std::string_view normal_file = "ops/finance/normal.kl";
constexpr Operator rsqrt_operator{{"rsqrt", 1, {}}, Rule::same, {"", "", "rsqrt(a)", ""}};
constexpr Operator ndtr_operator{{"ndtr", 2, {}}, Rule::same, {"", "", "ndtr_with(a, b)", ""}, normal_file};
constexpr Operator exp_ndtr_operator{
    {"exp_ndtr", 2, {}}, Rule::same, {"", "", "exp_ndtr(a, b)", ""}, normal_file};

constexpr double density_at_0 = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

/// exp(a) times the normal density at b.
auto exp_density(const auto& a, const auto& b) { return density_at_0 * exp(a - 0.5 * (b * b)); }
/// exp(a) * ndtr(b), where the first may overflow and the second underflow.
Array exp_ndtr(const Operand& a, const Operand& b) { return apply_operator(exp_ndtr_operator, {&a, &b}); }

/// What the formulas share. `deviation` is that of the spot's logarithm at expiry.
struct Market : Model<Array> {
  explicit Market(const Model<Array>& model) : Model<Array>(model) {}

  const Array discount = exp(-rate * expiry), asset = spot * exp(-yield * expiry);
  const Array inverse = rsqrt(variance()), deviation = variance() * inverse;
  const Array square = volatility * volatility, drift = carry() - 0.5 * square;
};

Array geometric_value(const Market& m) {
  const Array span = m.expiry - m.lead, thinning = m.dated / (6 * m.count);
  const Array mean = m.past + m.share * (log(m.spot) + m.drift * (m.lead + 0.5 * span));
  const Array variance = m.share * m.share * m.square * (m.lead + span * (1.0 / 3 - thinning));
  return m.discount * black(m.sign, exp(mean + 0.5 * variance), m.strike, variance);
}

/// The value of 1 paid when the barrier, `height` away in logarithms, is hit.
Array paid_at_hit(const Market& m, const Array& height) {
  const Array squared = m.drift * m.drift + 2 * m.rate * m.square, root = m.lean * squared * rsqrt(squared);
  const Array centre = height * m.inverse, apart = root * m.expiry * m.inverse;
  // The second exponent is (drift - root) / square, without the cancellation.
  return exp_ndtr((m.drift + root) / m.square * height, m.side * (centre + apart)) +
         exp_ndtr(-2 * m.rate / (m.drift + root) * height, m.side * (centre - apart));
}

/// The same where that root is near zero or imaginary, from the moments of a driftless hitting time.
Array paid_at_hit_by_series(const Market& m, const Array& height) {
  const Array decay = (0.5 * m.drift * m.drift / m.square + m.rate) * m.expiry;
  const Array tilt = m.drift / m.square * height, distance = -m.side * height * m.inverse;
  const Array edge = 2 * distance * exp_density(tilt, distance);
  Array moment = 2 * exp_ndtr(tilt, -distance), factor = -decay, total = moment;
  for (int order = 1; order <= 12; ++order) {
    moment = (edge - distance * distance * moment) * (1.0 / (2 * order - 1));
    total = total + factor * moment;
    factor = factor * decay * (-1.0 / (order + 1));
  }
  return total;
}

/// By the method of images: what ends on the live side, less the same for the spot's reflection in the
/// barrier.
Array barrier_value(const Market& m, bool by_series) {
  const Array height = log(m.level / m.spot);
  // The chance of ending past `edge` with no hit, under the measure in which the logarithm has `drift`.
  const auto survives = [&](const Array& edge, const Array& drift) {
    const Array ahead = log(m.spot / edge) + drift * m.expiry;
    return ndtr(m.side * ahead * m.inverse) -
           exp_ndtr(2 * drift / m.square * height, m.side * (ahead + 2 * height) * m.inverse);
  };
  const auto forward_past = [&](const Array& edge) {
    return m.asset * survives(edge, m.drift + m.square) - m.strike * m.discount * survives(edge, m.drift);
  };
  const Array out = m.side * forward_past(m.bound) + 0.5 * (m.sign - m.side) * forward_past(m.level);
  const Array hit = by_series ? paid_at_hit_by_series(m, height) : paid_at_hit(m, height);
  return (1 - m.other) * (out + m.rebate * hit) +
         m.other * (european_value<Array>(m) - out + m.rebate * m.discount * survives(m.level, m.drift));
}

/// Goldman, Sosin and Gatto's, and Conze and Viswanathan's. They divide by the carry, which the series does
/// not.
Array lookback_value(const Market& m, bool by_series) {
  const Array u = m.carry() * m.expiry * m.inverse, c = log(m.spot / m.bound) * m.inverse + 0.5 * m.deviation;
  Array excess;
  if (by_series) {
    const Array density = m.side * exp_density(0, c), first = c * ndtr(m.side * c) + density;
    const Array third = c * c * first - density, fifth = c * c * third + 3 * density;
    excess = exp(-u * c) * (first + u * u * (third / 6 + u * u * fifth / 120));
  } else {
    excess = (ndtr(m.side * (c + u)) - exp_ndtr(-2 * u * c, m.side * (c - u))) / (2 * u);
  }
  const Array given_up = m.other * m.asset + (1 - m.other) * m.strike * m.discount;
  return black(m.side, m.asset, m.bound * m.discount, m.variance()) +
         m.side * (m.asset * m.deviation * excess + m.bound * m.discount - given_up);
}

}  // namespace

Array ndtr(const Array& x, const Array& bell) {
  const Operand a(x), b(bell);
  return apply_operator(ndtr_operator, {&a, &b});
}

Array ndtr(const Array& x) { return ndtr(x, exp(-0.5 * (x * x))); }

Array rsqrt(const Array& x) {
  const Operand a(x);
  return apply_operator(rsqrt_operator, {&a});
}

std::span<const ir::ChainRule> own_chain_rules() {
  using ir::Call;
  static constexpr auto rules = std::to_array<ir::ChainRule>(
      {{&rsqrt_operator, [](const Call& c) { return -0.5 * (c.da * c.result * c.result) * c.result; }},
       {&ndtr_operator, [](const Call& c) { return density_at_0 * c.b * c.da; }},
       {&exp_ndtr_operator, [](const Call& c) { return c.result * c.da + exp_density(c.a, c.b) * c.db; }}});
  return rules;
}

Array closed_form(Route route, const Model<Array>& model) {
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
