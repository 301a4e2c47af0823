// The distributions that are a formula on those of `Draw`.
#include <numbers>

#include "ops/random/draw.hpp"

namespace kernlink::random {
namespace {

Array chisquare_of(const Draw& draw, const GammaOrder& freedom) {
  return 2 * draw.gamma({freedom.values / 2, freedom.least / 2, freedom.greatest / 2});
}

Array noncentral_chisquare_of(const Draw& draw, const GammaOrder& freedom, const Operand& nonc) {
  const Array noncentrality = draw.parameter(nonc, "nonc", countable);
  if (freedom.least > 1) {
    // One of the squared normals has all of the shift.
    const Array central = chisquare_of(draw, {freedom.values - 1, freedom.least - 1, freedom.greatest - 1});
    return central + square(draw.normal() + sqrt(noncentrality));
  }
  // A mixture, by Poisson's distribution, of central ones.
  const Array extra = 2 * draw.poisson(noncentrality / 2);
  return chisquare_of(draw, {freedom.values + extra, freedom.least, INFINITY});
}

/// `options` for vectors, whose entries lie along one more last axis.
Options with_last_axis(Options options, const Shape& batch, std::int64_t length) {
  options.size = options.size.value_or(batch);
  options.size->push_back(length);
  return options;
}

}  // namespace

// Each draw is a statement of its own, since C++ leaves the order of an operator's operands open.

Array Generator::exponential(const Operand& scale, const Options& options) const {
  const Draw draw(*this, options, {&scale}, "exponential");
  const Array mean = draw.parameter(scale, "scale", not_negative);
  return draw.exponential() * mean;
}

Array Generator::standard_exponential(const Options& options) const {
  return Draw(*this, options, {}, "standard_exponential").exponential();
}

Array Generator::gamma(const Operand& shape, const Operand& scale, const Options& options) const {
  const Draw draw(*this, options, {&shape, &scale}, "gamma");
  const Array factor = draw.parameter(scale, "scale", not_negative);
  return draw.gamma(draw.order(shape, "shape", not_negative)) * factor;
}

Array Generator::standard_gamma(const Operand& shape, const Options& options) const {
  return gamma(shape, 1.0, options);
}

Array Generator::beta(const Operand& a, const Operand& b, const Options& options) const {
  const Draw draw(*this, options, {&a, &b}, "beta");
  const GammaOrder first = draw.order(a, "a", above_zero), second = draw.order(b, "b", above_zero);
  if (std::min(first.least, second.least) >= 1) {
    const Array part = draw.gamma(first);
    return part / (part + draw.gamma(second));
  }
  const Array logarithm = draw.log_gamma(first);
  return 1 / (1 + exp(draw.log_gamma(second) - logarithm));
}

Array Generator::chisquare(const Operand& df, const Options& options) const {
  const Draw draw(*this, options, {&df}, "chisquare");
  return chisquare_of(draw, draw.order(df, "df", above_zero));
}

Array Generator::noncentral_chisquare(const Operand& df, const Operand& nonc, const Options& options) const {
  const Draw draw(*this, options, {&df, &nonc}, "noncentral_chisquare");
  return noncentral_chisquare_of(draw, draw.order(df, "df", above_zero), nonc);
}

Array Generator::f(const Operand& dfnum, const Operand& dfden, const Options& options) const {
  const Draw draw(*this, options, {&dfnum, &dfden}, "f");
  const GammaOrder above = draw.order(dfnum, "dfnum", above_zero),
                   below = draw.order(dfden, "dfden", above_zero);
  const Array numerator = chisquare_of(draw, above) / above.values;
  return numerator / (chisquare_of(draw, below) / below.values);
}

Array Generator::noncentral_f(const Operand& dfnum, const Operand& dfden, const Operand& nonc,
                              const Options& options) const {
  const Draw draw(*this, options, {&dfnum, &dfden, &nonc}, "noncentral_f");
  const GammaOrder above = draw.order(dfnum, "dfnum", above_zero),
                   below = draw.order(dfden, "dfden", above_zero);
  const Array numerator = noncentral_chisquare_of(draw, above, nonc) / above.values;
  return numerator / (chisquare_of(draw, below) / below.values);
}

Array Generator::standard_t(const Operand& df, const Options& options) const {
  const Draw draw(*this, options, {&df}, "standard_t");
  const GammaOrder freedom = draw.order(df, "df", above_zero);
  const Array numerator = draw.normal();
  return numerator * sqrt(freedom.values / chisquare_of(draw, freedom));
}

Array Generator::standard_cauchy(const Options& options) const {
  return tan(std::numbers::pi * (Draw(*this, options, {}, "standard_cauchy").open_unit() - 0.5));
}

Array Generator::lognormal(const Operand& mean, const Operand& sigma, const Options& options) const {
  const Draw draw(*this, options, {&mean, &sigma}, "lognormal");
  const Array deviation = draw.parameter(sigma, "sigma", not_negative);
  return exp(draw.normal() * deviation + draw.parameter(mean));
}

Array Generator::laplace(const Operand& loc, const Operand& scale, const Options& options) const {
  const Draw draw(*this, options, {&loc, &scale}, "laplace");
  const Array width = draw.parameter(scale, "scale", not_negative), u = draw.open_unit();
  return draw.parameter(loc) + width * copysign(log(2 * minimum(u, 1 - u)), u - 0.5);
}

Array Generator::logistic(const Operand& loc, const Operand& scale, const Options& options) const {
  const Draw draw(*this, options, {&loc, &scale}, "logistic");
  const Array width = draw.parameter(scale, "scale", not_negative), u = draw.open_unit();
  return draw.parameter(loc) + width * log(u / (1 - u));
}

Array Generator::gumbel(const Operand& loc, const Operand& scale, const Options& options) const {
  const Draw draw(*this, options, {&loc, &scale}, "gumbel");
  const Array width = draw.parameter(scale, "scale", not_negative);
  return draw.parameter(loc) - width * log(-log(draw.open_unit()));
}

Array Generator::rayleigh(const Operand& scale, const Options& options) const {
  const Draw draw(*this, options, {&scale}, "rayleigh");
  const Array width = draw.parameter(scale, "scale", not_negative);
  return width * sqrt(2 * draw.exponential());
}

Array Generator::weibull(const Operand& a, const Options& options) const {
  const Draw draw(*this, options, {&a}, "weibull");
  const Array order = draw.parameter(a, "a", not_negative);
  return where(order == 0, 0, pow(draw.exponential(), 1 / order));
}

Array Generator::pareto(const Operand& a, const Options& options) const {
  const Draw draw(*this, options, {&a}, "pareto");
  const Array order = draw.parameter(a, "a", above_zero);
  return expm1(draw.exponential() / order);
}

Array Generator::power(const Operand& a, const Options& options) const {
  const Draw draw(*this, options, {&a}, "power");
  const Array order = draw.parameter(a, "a", above_zero);
  return exp(-draw.exponential() / order);
}

Array Generator::triangular(const Operand& left, const Operand& mode, const Operand& right,
                            const Options& options) const {
  const Draw draw(*this, options, {&left, &mode, &right}, "triangular");
  const Array low = draw.parameter(left), peak = draw.parameter(mode), high = draw.parameter(right);
  if (!all(low <= peak && peak <= high && low < high).item<bool>())
    fail("triangular: `left` must be below `right`, and `mode` must lie from one to the other");
  const Array width = high - low, u = draw.unit();
  return where(u * width < peak - low, low + sqrt(u * width * (peak - low)),
               high - sqrt((1 - u) * width * (high - peak)));
}

Array Generator::wald(const Operand& mean, const Operand& scale, const Options& options) const {
  const Draw draw(*this, options, {&mean, &scale}, "wald");
  const Array centre = draw.parameter(mean, "mean", above_zero),
              order = draw.parameter(scale, "scale", above_zero);
  // Michael, Schucany and Haas (1976): the two roots are the mean times and over `ratio`.
  const Array w = centre * square(draw.normal()) / (2 * order), ratio = 1 + w + sqrt(w * (w + 2));
  return where(draw.unit() * (1 + ratio) <= ratio, centre / ratio, centre * ratio);
}

Array Generator::vonmises(const Operand& mu, const Operand& kappa, const Options& options) const {
  const Draw draw(*this, options, {&mu, &kappa}, "vonmises");
  const Array angles = draw.vonmises(draw.parameter(kappa, "kappa", not_negative)) + draw.parameter(mu);
  return angles - 2 * std::numbers::pi * round(angles / (2 * std::numbers::pi));
}

Array Generator::poisson(const Operand& lam, const Options& options) const {
  const Draw draw(*this, options, {&lam}, "poisson", Draw::Of::counts);
  return draw.as_counts(draw.poisson(draw.parameter(lam, "lam", countable)));
}

Array Generator::binomial(const Operand& n, const Operand& p, const Options& options) const {
  const Draw draw(*this, options, {&n, &p}, "binomial", Draw::Of::counts);
  return draw.as_counts(
      draw.binomial(floor(draw.parameter(n, "n", countable)), draw.parameter(p, "p", probability)));
}

Array Generator::negative_binomial(const Operand& n, const Operand& p, const Options& options) const {
  const Draw draw(*this, options, {&n, &p}, "negative_binomial", Draw::Of::counts);
  const Array chance = draw.parameter(p, "p", {above_zero.least, 1, "above 0 and at most 1"});
  return draw.as_counts(draw.poisson(draw.gamma(draw.order(n, "n", above_zero)) * (1 - chance) / chance));
}

Array Generator::geometric(const Operand& p, const Options& options) const {
  const Draw draw(*this, options, {&p}, "geometric", Draw::Of::counts);
  const Array chance = draw.parameter(p, "p", {above_zero.least, 1, "above 0 and at most 1"});
  return draw.as_counts(floor(draw.exponential() / -log1p(-chance)) + 1);
}

Array Generator::multinomial(const Operand& n, const Array& pvals, const Options& options) const {
  if (pvals.ndim() == 0 || pvals.shape().back() == 0) fail("multinomial: `pvals` has no outcomes");
  const Operand first_chances = along_last_axis(pvals, 0);
  Draw draw(*this, options, {&n, &first_chances}, "multinomial", Draw::Of::counts);
  const std::int64_t outcomes = pvals.shape().back();
  const Array given = part_along(draw.parameter(pvals, "pvals", probability), pvals.ndim() - 1, Slice{0, -1});
  const Array rest = 1 - sum(given, {-1, true});
  if (any(rest < -std::sqrt(epsilon_of(as_inexact(pvals).dtype()))).item<bool>())
    fail("multinomial: `pvals` sum to more than 1");

  // The outcomes are the leaves of a binary tree. Each node shares its trials between its two halves.
  const auto leaves = power_at_least(outcomes);
  const Array unused = zeros(with_extent(pvals.shape(), pvals.ndim() - 1, leaves - outcomes), {draw.type});
  const auto half = [](const Array& nodes, std::int64_t side) {
    return part_along(nodes, nodes.ndim() - 1, Slice{side, {}, 2});
  };
  std::vector levels{concat({given, maximum(rest, 0), unused}, {-1})};
  while (levels.back().shape().back() > 1) levels.push_back(half(levels.back(), 0) + half(levels.back(), 1));
  draw.shape.push_back(1);
  Array counts = broadcast_to(expand_dims(floor(draw.parameter(n, "n", countable)), {-1}), draw.shape);
  for (std::size_t level = levels.size() - 1; level > 0; --level) {
    const Array left =
        draw.binomial(counts, where(levels[level] > 0, half(levels[level - 1], 0) / levels[level], 0));
    draw.shape.back() *= 2;
    counts = stack({left, counts - left}, {-1}).reshape(draw.shape);
  }
  return draw.as_counts(part_along(counts, counts.ndim() - 1, Slice{0, outcomes}));
}

Array Generator::dirichlet(const Array& alpha, const Options& options) const {
  require_row(alpha, "alpha", "dirichlet");
  const Operand orders = alpha;
  const Draw draw(*this, with_last_axis(options, {}, alpha.size()), {&orders}, "dirichlet");
  const GammaOrder order = draw.order(alpha, "alpha", not_negative);
  // Small orders give values that underflow, so those are scaled by the greatest while they are logarithms.
  Array shares = order.least < 1 ? draw.log_gamma(order) : draw.gamma(order);
  evaluate(shares);
  if (order.least < 1) shares = exp(shares - max(shares, {-1, true, -INFINITY}));
  return shares / sum(shares, {-1, true});
}

Array Generator::multivariate_normal(const Array& mean, const Array& cov, const Options& options) const {
  if (mean.ndim() != 1 || cov.shape() != Shape{mean.size(), mean.size()}) {
    fail("multivariate_normal: shapes {} and {} are not of a vector and its covariance",
         shape_text(mean.shape()), shape_text(cov.shape()));
  }
  const Operand centre = mean, variances = diagonal(cov);
  const Draw draw(*this, with_last_axis(options, {}, mean.size()), {&centre, &variances},
                  "multivariate_normal");
  const auto [values, vectors] = linalg::eigh(cov);
  const Array slack = max(abs(values), {.initial = 0}) * std::sqrt(epsilon_of(values.dtype()));
  if (any(values < -slack).item<bool>())
    fail("multivariate_normal: the covariance is not positive semi-definite");
  // The symmetric root does not depend on the signs that a device gives the eigenvectors.
  const Array root = matmul(vectors * sqrt(maximum(values, 0)), transpose(vectors));
  return matmul(draw.normal(), as_type(root, draw.type)) + draw.parameter(mean);
}

}  // namespace kernlink::random
